/* What a blocked thread waits for, in Python's terms. */
#ifndef PYTHON_WAITS_H
#define PYTHON_WAITS_H

#include "python.h"

void py_report_wait(struct python *py, const struct pps_thread *thread);

#endif

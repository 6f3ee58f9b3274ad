/* Finds a CPython in the target, and its version, layout and variables. */
#ifndef PYTHON_DETECT_H
#define PYTHON_DETECT_H

#include "python.h"

enum pps_probe_result py_detect(struct pps_host *host, struct pps_runtime *runtime);

#endif

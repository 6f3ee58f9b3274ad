/* The variables of a frame. */
#ifndef PYTHON_LOCALS_H
#define PYTHON_LOCALS_H

#include "frame.h"

/* 0 when there is none of that name, or it is unbound. */
uint64_t py_local(struct python *py, const struct py_frame *frame, const char *name);

void py_report_locals(struct python *py, const struct py_frame *frame, struct pps_frame *report);

#endif

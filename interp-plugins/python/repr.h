/* Values as repr() would show them, within bounds and without running any code. */
#ifndef PYTHON_REPR_H
#define PYTHON_REPR_H

#include "python.h"

const char *py_repr(struct python *py, uint64_t object);

#endif

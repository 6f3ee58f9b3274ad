/* The hash that the target gives a string. */
#ifndef PYTHON_HASH_H
#define PYTHON_HASH_H

#include "python.h"

/* As a standard build of Python 3 has it. Any other gets a number that leads nowhere. */
uint64_t py_hash_of(const struct python *py, const char *ascii);

#endif

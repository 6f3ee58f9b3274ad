#ifndef ELF_DEMANGLE_H
#define ELF_DEMANGLE_H

#include "base/arena.h"

/* The C++ or Rust name that a symbol stands for; any other symbol is returned as it is. */
const char *demangle(struct arena *arena, const char *symbol);

#endif

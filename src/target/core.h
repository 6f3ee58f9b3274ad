/* A core file, from the kernel or from gcore, as a target. */
#ifndef TARGET_CORE_H
#define TARGET_CORE_H

#include "target/target.h"

/* The descriptor stays the caller's. sysroot stands in for the process's "/" and may be NULL. */
struct target *core_open(int fd, const char *sysroot, struct error *error);

#endif

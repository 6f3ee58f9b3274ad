#ifndef CAPTURE_ASSEMBLE_THREADS_H
#define CAPTURE_ASSEMBLE_THREADS_H

#include "capture/assembly.h"

/* Adds the selected threads, and the tasks. */
void assemble_threads(struct assembly *assembly);

#endif

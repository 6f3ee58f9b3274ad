/* A process's number in a parallel job, by which its user knows it. */
#ifndef TARGET_RANK_H
#define TARGET_RANK_H

#include "target/target.h"

/* As the launcher put it in the environment of a live process. False if there is none. */
bool rank_find(struct target *target, int *rank);

#endif

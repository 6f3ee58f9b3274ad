/*
 * Does many small, independent jobs on several CPUs. They are begun in the order of their numbers,
 * so the caller can use the first results while helpers work on the rest. Where there are few jobs,
 * one CPU or no thread to be had, the caller does them all itself, each when it asks for it.
 */
#ifndef BASE_PARALLEL_H
#define BASE_PARALLEL_H

#include <stddef.h>

typedef void parallel_job(void *context, size_t number);

/* Helpers leave so many CPUs to others. */
struct parallel_jobs *parallel_start(size_t count, size_t spared_cpus, parallel_job *job,
                                     void *context);
/* Lends a hand until that job is done. */
void parallel_await(struct parallel_jobs *jobs, size_t number);
/* Lends a hand until all are done, and frees the jobs. */
void parallel_finish(struct parallel_jobs *jobs);

#endif

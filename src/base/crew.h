/*
 * Does many small, independent jobs on several CPUs. They are begun in the order of their numbers,
 * so the caller can use the first results while helpers work on the rest. Where there are few jobs,
 * one CPU or no thread to be had, the caller does them all itself, each when it asks for it.
 */
#ifndef BASE_CREW_H
#define BASE_CREW_H

#include <stddef.h>

typedef void crew_job(void *context, size_t number);

struct crew *crew_start(size_t count, crew_job *job, void *context);
/* Lends a hand until that job is done. */
void crew_await(struct crew *crew, size_t number);
/* Lends a hand until all are done, and frees the crew. */
void crew_finish(struct crew *crew);

#endif

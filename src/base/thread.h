#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>

/* Runs a job to its end on a thread of its own, so that what the kernel keeps for each thread (its
 * tracees, its credentials) goes away with it. Failure sets errno. */
static inline bool run_on_disposable_thread(void *(*job)(void *), void *context)
{
    pthread_t thread;
    errno = pthread_create(&thread, NULL, job, context);
    return errno == 0 && pthread_join(thread, NULL) == 0;
}

#endif

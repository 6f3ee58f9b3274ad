/* What the native targets share. */
#ifndef TESTS_TARGET_H
#define TESTS_TARGET_H

#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, noclone))
/* Keeps the call before it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

static inline int own_tid(void)
{
    return (int)syscall(SYS_gettid);
}

/* Under one lock, so that a thread whose line is out has no more to wait for. */
static inline void announce(void)
{
    flockfile(stdout);
    printf("{\"tid\": %d}\n", own_tid());
    fflush(stdout);
    funlockfile(stdout);
}

static inline void start_thread_at(void *(*body)(void *), void *argument)
{
    enum { STACK_SIZE = 128 * 1024 };
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    if (pthread_create(&thread, &attributes, body, argument) != 0)
        abort();
    pthread_attr_destroy(&attributes);
}

#endif

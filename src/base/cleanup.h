/* Scope-bound cleanup: `AUTO_CLOSE int fd = open(...);` is closed on every way out. */
#ifndef BASE_CLEANUP_H
#define BASE_CLEANUP_H

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define CLEANUP(function) __attribute__((cleanup(function)))
#define AUTO_CLOSE CLEANUP(close_fd)
#define AUTO_FREE CLEANUP(free_indirect)

/* Keeps errno, so that a failing function can still report its cause. */
static inline void close_fd(int *fd)
{
    const int cause = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = cause;
}

static inline void free_indirect(void *pointer)
{
    free(*(void **)pointer);
}

/* Moves a descriptor out of its scope. */
static inline int take_fd(int *fd)
{
    const int taken = *fd;
    *fd = -1;
    return taken;
}

#endif

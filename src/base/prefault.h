#ifndef BASE_PREFAULT_H
#define BASE_PREFAULT_H

#include "base/macros.h"

#include <sys/mman.h>
#include <unistd.h>

/* Has the kernel supply memory that is about to be used, in one call rather than one fault for
 * each page. Before Linux 5.14 it does nothing. */
static inline void prefault(void *memory, size_t size)
{
#ifdef MADV_POPULATE_WRITE
    const size_t into_page = (uintptr_t)memory % (size_t)getpagesize();
    madvise((char *)memory - into_page, size + into_page, MADV_POPULATE_WRITE);
#else
    (void)memory, (void)size;
#endif
}

#endif

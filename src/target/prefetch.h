/*
 * One hold reads much the same pages as the one before, and a single call fetches them several
 * times faster than a call for each. They are read anew, so a wrong guess costs only time.
 */
#ifndef TARGET_PREFETCH_H
#define TARGET_PREFETCH_H

#include "target/page_cache.h"

#include <sys/types.h>

enum { MOST_PREFETCHED = 128 };

/* A zeroed one fetches nothing. */
struct prefetch {
    size_t count;
    uint64_t pages[MOST_PREFETCHED];
};

/* Notes the pages that the cache was asked for. */
void prefetch_learn(struct prefetch *prefetch, const struct page_cache *cache);
/* Puts them, as far as they can be had at once from that thread's memory, in place of all that the
 * cache holds. */
void prefetch_run(const struct prefetch *prefetch, struct page_cache *cache, pid_t tid);

#endif

/* The pages of a target that were read last, and those found to be missing. */
#ifndef TARGET_PAGE_CACHE_H
#define TARGET_PAGE_CACHE_H

#include "base/macros.h"

/* The smallest page of any supported CPU, so a page is there whole or not at all. */
#define CACHE_PAGE_SIZE (4 * KIB)

struct page_cache;
typedef bool page_reader(void *context, uint64_t address, void *buffer, size_t size);

struct page_cache *page_cache_create(page_reader *read, void *context);
void page_cache_destroy(struct page_cache *cache);

/* Succeeds whole or fails. */
bool page_cache_read(struct page_cache *cache, uint64_t address, void *buffer, size_t size);
void page_cache_forget(struct page_cache *cache);

/* How many of size bytes lie in the page of the address. */
static inline size_t bytes_in_page(uint64_t address, size_t size)
{
    return MIN(size, CACHE_PAGE_SIZE - address % CACHE_PAGE_SIZE);
}

#endif

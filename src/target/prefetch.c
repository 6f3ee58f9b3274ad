#include "target/prefetch.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

_Static_assert((int)MOST_PREFETCHED < (int)CACHE_MOST_SLOTS, "the cache must have room left");

static int compare_pages(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void prefetch_learn(struct prefetch *prefetch, const struct page_cache *cache)
{
    prefetch->count = page_cache_list_used(cache, prefetch->pages, MOST_PREFETCHED);
    qsort(prefetch->pages, prefetch->count, sizeof *prefetch->pages, compare_pages);
}

/* process_vm_readv() would wait for a page that userfaultfd owes. Given no nodes, move_pages()
 * moves nothing, and tells which pages are in memory; a device's never are. */
static size_t keep_resident(const struct prefetch *prefetch, pid_t tid, uint64_t *resident)
{
    int nodes[MOST_PREFETCHED];
    if (!prefetch->count ||
        syscall(SYS_move_pages, tid, prefetch->count, prefetch->pages, NULL, nodes, 0) != 0)
        return 0;
    size_t count = 0;
    for (size_t i = 0; i < prefetch->count; i++) {
        if (nodes[i] >= 0)
            resident[count++] = prefetch->pages[i];
    }
    return count;
}

void prefetch_run(const struct prefetch *prefetch, struct page_cache *cache, pid_t tid)
{
    uint64_t pages[MOST_PREFETCHED];
    struct iovec remote[MOST_PREFETCHED];
    const size_t count = keep_resident(prefetch, tid, pages);
    size_t runs = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || pages[i] != pages[i - 1] + CACHE_PAGE_SIZE)
            remote[runs++] = (struct iovec){(void *)pages[i], 0};
        remote[runs - 1].iov_len += CACHE_PAGE_SIZE;
    }
    const struct iovec local = {page_cache_make_room(cache), count * CACHE_PAGE_SIZE};
    const ssize_t size = count ? process_vm_readv(tid, &local, 1, remote, runs, 0) : 0;
    page_cache_adopt(cache, pages, (size_t)MAX(size, 0) / CACHE_PAGE_SIZE);
}

/*
 * One hold reads much the same pages as the one before. Reading them once more just ahead of the
 * stop warms the CPU's caches for it, and those that the target cannot write need no second read.
 */
#ifndef TARGET_REHEARSAL_H
#define TARGET_REHEARSAL_H

#include "target/mapping.h"
#include "target/page_cache.h"

enum { REHEARSED_PAGES = 64 };

/* A zeroed one is ready for use. */
struct rehearsal {
    bool in_hold;
    size_t wanted_count;
    uint64_t wanted[REHEARSED_PAGES];
    size_t kept_count;
    uint64_t kept[REHEARSED_PAGES];
    unsigned char (*contents)[CACHE_PAGE_SIZE]; /* of those that are kept */
};

void rehearsal_run(struct rehearsal *rehearsal, const mapping_array *mappings, page_reader *read,
                   void *context);
/* Between these two, reads are noted for the next rehearsal, and may be answered from the last. */
void rehearsal_begin_hold(struct rehearsal *rehearsal);
void rehearsal_end_hold(struct rehearsal *rehearsal);
/* False if the target has to be asked. */
bool rehearsal_read(struct rehearsal *rehearsal, uint64_t address, void *buffer, size_t size);
void rehearsal_free(struct rehearsal *rehearsal);

#endif

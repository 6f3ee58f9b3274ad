/* The pages of a target that were read last, and those found to be missing. */
#ifndef TARGET_PAGE_CACHE_H
#define TARGET_PAGE_CACHE_H

#include "base/table.h"

/* The smallest page of any supported CPU, so a page is there whole or not at all. */
#define CACHE_PAGE_SIZE (4 * KIB)

enum { CACHE_MOST_SLOTS = 256, CACHE_HINT_BITS = 11 };

typedef bool page_reader(void *context, uint64_t address, void *buffer, size_t size);

/* An earlier copy of some memory. It answers for all of [start, end), and the rest of that is
 * missing. */
struct cache_overlay {
    uint64_t start, end; /* multiples of CACHE_PAGE_SIZE */
    uint64_t address;
    const void *bytes;
    size_t size;
    bool was_overrun; /* something above the copy was asked for */
    struct cache_overlay *next;
};

/* It is shown only so that a hit can be inlined. */
struct page_cache {
    page_reader *read;
    void *context;
    struct page_log *log;          /* its own, or NULL */
    struct cache_overlay *overlay; /* or NULL */
    unsigned char *pages;
    size_t slots_in_use;
    size_t slots_allowed;
    size_t next_victim;
    uint8_t epoch;
    /* About the last page that had a given hash. */
    struct cache_hint {
        uint8_t slot;
        uint8_t stamp; /* other bits of the hash, which change when the cache forgets */
    } hints[1 << CACHE_HINT_BITS];
    struct cache_slot {
        uint64_t address;
        bool present;
        bool unasked;    /* it was adopted, and not missed */
        bool used_again; /* spares it one round of eviction */
    } slots[CACHE_MOST_SLOTS];
};

struct page_cache *page_cache_create(page_reader *read, void *context);
void page_cache_destroy(struct page_cache *cache);

/* From now on it keeps a copy of every page. */
void page_cache_start_log(struct page_cache *cache);
void page_cache_pause_log(struct page_cache *cache, bool is_paused);

/* NULL ends it. */
void page_cache_set_overlay(struct page_cache *cache, struct cache_overlay *overlay);

/* Succeeds whole or fails. */
bool page_cache_read(struct page_cache *cache, uint64_t address, void *buffer, size_t size);
void page_cache_forget(struct page_cache *cache);
/* Forgets, and frees the room for pages until it is needed again. */
void page_cache_shrink(struct page_cache *cache);

/* Up to limit pages that are present and have been asked for. Returns how many. */
size_t page_cache_list_used(const struct page_cache *cache, uint64_t *pages, size_t limit);
/* To fill it at once: this forgets all, and gives room for CACHE_MOST_SLOTS pages... */
void *page_cache_make_room(struct page_cache *cache);
/* ...and this says which have been put there. */
void page_cache_adopt(struct page_cache *cache, const uint64_t *pages, size_t count);

static inline uint64_t page_cache_hash(uint64_t address)
{
    return hash_mix(0, address / CACHE_PAGE_SIZE);
}

static inline struct cache_hint *page_cache_hint(struct page_cache *cache, uint64_t address)
{
    return &cache->hints[page_cache_hash(address) >> (sizeof address * NBBY - CACHE_HINT_BITS)];
}

/* The same as page_cache_read(), but only for a number that is at hand in one page. */
static inline bool page_cache_peek(struct page_cache *cache, uint64_t address, void *buffer,
                                   size_t size)
{
    const size_t offset = address % CACHE_PAGE_SIZE;
    const size_t index = page_cache_hint(cache, address)->slot;
    struct cache_slot *slot = &cache->slots[index];
    if (index >= cache->slots_in_use || slot->address != address - offset || !slot->present ||
        size > CACHE_PAGE_SIZE - offset)
        return false;
    slot->used_again = true;
    const unsigned char *bytes = cache->pages + index * CACHE_PAGE_SIZE + offset;
    /* A constant size makes each copy one instruction. */
    switch (size) {
    case sizeof(uint64_t):
        return memcpy(buffer, bytes, sizeof(uint64_t));
    case sizeof(uint32_t):
        return memcpy(buffer, bytes, sizeof(uint32_t));
    case sizeof(uint16_t):
        return memcpy(buffer, bytes, sizeof(uint16_t));
    case sizeof(uint8_t):
        return memcpy(buffer, bytes, sizeof(uint8_t));
    default:
        return false;
    }
}

/* How many of size bytes lie in the page of the address. */
static inline size_t bytes_in_page(uint64_t address, size_t size)
{
    return MIN(size, CACHE_PAGE_SIZE - address % CACHE_PAGE_SIZE);
}

#endif

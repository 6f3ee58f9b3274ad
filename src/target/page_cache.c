#include "target/page_cache.h"

#include "base/error.h"
#include "base/prefault.h"
#include "base/table.h"

/* Few slots, because touching fresh memory costs more than reading a page again. */
enum { SLOT_COUNT = 256, HINT_COUNT = 8192, PREFAULTED_TOGETHER = 32 };

#define UNCACHED_READ_SIZE (4 * CACHE_PAGE_SIZE)

struct slot {
    uint64_t address;
    bool present;
    bool used_again; /* spares it one round of eviction */
};

struct page_cache {
    page_reader *read;
    void *context;
    size_t slots_in_use;
    size_t slots_prefaulted;
    size_t next_victim;
    size_t last_used; /* most reads are of the same page as the one before */
    struct slot slots[SLOT_COUNT];
    uint8_t hints[HINT_COUNT]; /* by hash: the slot that last held such a page */
    unsigned char *pages;
};

_Static_assert(SLOT_COUNT - 1 <= UINT8_MAX, "a hint must hold any slot's index");

struct page_cache *page_cache_create(page_reader *read, void *context)
{
    struct page_cache *cache = allocate_or_die(sizeof *cache);
    cache->read = read;
    cache->context = context;
    cache->pages = aligned_alloc(CACHE_PAGE_SIZE, SLOT_COUNT * CACHE_PAGE_SIZE);
    if (!cache->pages)
        die_out_of_memory();
    return cache;
}

void page_cache_destroy(struct page_cache *cache)
{
    if (cache)
        free(cache->pages);
    free(cache);
}

void page_cache_forget(struct page_cache *cache)
{
    cache->slots_in_use = 0;
}

static size_t claim_slot(struct page_cache *cache)
{
    if (cache->slots_in_use == cache->slots_prefaulted && cache->slots_in_use < SLOT_COUNT) {
        prefault(cache->pages + cache->slots_in_use * CACHE_PAGE_SIZE,
                 PREFAULTED_TOGETHER * CACHE_PAGE_SIZE);
        cache->slots_prefaulted += PREFAULTED_TOGETHER;
    }
    if (cache->slots_in_use < SLOT_COUNT)
        return cache->slots_in_use++;
    for (;;) {
        const size_t index = cache->next_victim++ % SLOT_COUNT;
        if (!cache->slots[index].used_again)
            return index;
        cache->slots[index].used_again = false;
    }
}

static bool slot_holds(const struct page_cache *cache, size_t index, uint64_t address)
{
    return index < cache->slots_in_use && cache->slots[index].address == address;
}

static size_t find_slot(struct page_cache *cache, uint64_t address)
{
    uint8_t *hint = &cache->hints[hash_mix(0, address / CACHE_PAGE_SIZE) % HINT_COUNT];
    if (slot_holds(cache, *hint, address)) {
        cache->slots[*hint].used_again = true;
    } else {
        *hint = (uint8_t)claim_slot(cache);
        cache->slots[*hint] = (struct slot){
            .address = address,
            .present = cache->read(cache->context, address, cache->pages + *hint * CACHE_PAGE_SIZE,
                                   CACHE_PAGE_SIZE),
        };
    }
    return *hint;
}

static inline const unsigned char *page_at(struct page_cache *cache, uint64_t address)
{
    if (!slot_holds(cache, cache->last_used, address))
        cache->last_used = find_slot(cache, address);
    const size_t index = cache->last_used;
    return cache->slots[index].present ? cache->pages + index * CACHE_PAGE_SIZE : NULL;
}

bool page_cache_read(struct page_cache *cache, uint64_t address, void *buffer, size_t size)
{
    /* Most reads are of a word, which a constant size turns into one instruction. */
    if (size == sizeof(uint64_t) && address % sizeof(uint64_t) == 0) {
        const unsigned char *page = page_at(cache, address - address % CACHE_PAGE_SIZE);
        return page && memcpy(buffer, page + address % CACHE_PAGE_SIZE, sizeof(uint64_t));
    }
    if (!fits_within(address, size, UINT64_MAX))
        return false;
    if (size >= UNCACHED_READ_SIZE)
        return cache->read(cache->context, address, buffer, size);

    for (char *out = buffer; size > 0;) {
        const size_t offset = address % CACHE_PAGE_SIZE;
        const size_t part = bytes_in_page(address, size);
        const unsigned char *page = page_at(cache, address - offset);
        if (!page)
            return false;
        out = mempcpy(out, page + offset, part);
        address += part;
        size -= part;
    }
    return true;
}

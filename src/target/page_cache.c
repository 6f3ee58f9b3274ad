#include "target/page_cache.h"

#include "base/error.h"
#include "base/prefault.h"
#include "target/page_log.h"

/* Fresh memory costs more than reading a page again, so the cache starts small, and gains a slot
 * whenever a page that it has dropped is wanted again. */
enum { FIRST_SLOTS = 16 };

#define UNCACHED_READ_SIZE (4 * CACHE_PAGE_SIZE)

_Static_assert(CACHE_MOST_SLOTS - 1 <= UINT8_MAX, "a hint must hold any slot's index");

static unsigned char *room_for_pages(struct page_cache *cache)
{
    if (!cache->pages)
        cache->pages = aligned_alloc(CACHE_PAGE_SIZE, CACHE_MOST_SLOTS * CACHE_PAGE_SIZE);
    if (!cache->pages)
        die_out_of_memory();
    return cache->pages;
}

struct page_cache *page_cache_create(page_reader *read, void *context)
{
    struct page_cache *cache = allocate_or_die(sizeof *cache);
    cache->read = read;
    cache->context = context;
    cache->slots_allowed = FIRST_SLOTS;
    prefault(room_for_pages(cache), FIRST_SLOTS * CACHE_PAGE_SIZE);
    return cache;
}

void page_cache_destroy(struct page_cache *cache)
{
    if (!cache)
        return;
    page_log_destroy(cache->log);
    free(cache->pages);
    free(cache);
}

void page_cache_start_log(struct page_cache *cache)
{
    cache->log = page_log_create();
    page_cache_forget(cache);
}

void page_cache_pause_log(struct page_cache *cache, bool is_paused)
{
    if (!cache->log)
        return;
    cache->log->is_paused = is_paused;
    /* A page that is found in the cache does not get into the log. */
    page_cache_forget(cache);
}

static bool is_logging(const struct page_cache *cache)
{
    return cache->log && !cache->log->is_paused;
}

static void log_slot(struct page_cache *cache, size_t index)
{
    if (is_logging(cache) && cache->slots[index].present)
        page_log_add(cache->log, cache->slots[index].address,
                     cache->pages + index * CACHE_PAGE_SIZE);
}

void page_cache_forget(struct page_cache *cache)
{
    cache->slots_in_use = 0;
    cache->epoch++;
}

void page_cache_shrink(struct page_cache *cache)
{
    page_cache_forget(cache);
    free(cache->pages);
    cache->pages = NULL;
}

size_t page_cache_list_used(const struct page_cache *cache, uint64_t *pages, size_t limit)
{
    size_t count = 0;
    for (size_t i = 0; i < cache->slots_in_use && count < limit; i++) {
        const struct cache_slot *slot = &cache->slots[i];
        if (slot->present && (!slot->unasked || slot->used_again))
            pages[count++] = slot->address;
    }
    return count;
}

void *page_cache_make_room(struct page_cache *cache)
{
    page_cache_forget(cache);
    return room_for_pages(cache);
}

void page_cache_adopt(struct page_cache *cache, const uint64_t *pages, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        cache->slots[i] =
            (struct cache_slot){.address = pages[i], .present = true, .unasked = true};
        log_slot(cache, i);
    }
    cache->slots_in_use = count;
    cache->slots_allowed = MAX(cache->slots_allowed, MIN(count + FIRST_SLOTS, CACHE_MOST_SLOTS));
}

static size_t claim_slot(struct page_cache *cache, bool was_dropped)
{
    if (was_dropped && cache->slots_in_use == cache->slots_allowed)
        cache->slots_allowed = MIN(cache->slots_allowed + 1, CACHE_MOST_SLOTS);
    if (cache->slots_in_use < cache->slots_allowed)
        return cache->slots_in_use++;
    for (;;) {
        const size_t index = cache->next_victim++ % cache->slots_in_use;
        if (!cache->slots[index].used_again)
            return index;
        cache->slots[index].used_again = false;
    }
}

static size_t find_slot(struct page_cache *cache, uint64_t address, bool was_dropped)
{
    /* It may only have lost its hint to another page. */
    for (size_t index = 0; index < cache->slots_in_use; index++) {
        if (cache->slots[index].address == address)
            return index;
    }
    const size_t index = claim_slot(cache, was_dropped);
    cache->slots[index] = (struct cache_slot){
        .address = address,
        .present = cache->read(cache->context, address,
                               room_for_pages(cache) + index * CACHE_PAGE_SIZE, CACHE_PAGE_SIZE),
    };
    log_slot(cache, index);
    return index;
}

static const unsigned char *page_at(struct page_cache *cache, uint64_t address)
{
    struct cache_hint *hint = page_cache_hint(cache, address);
    const uint8_t stamp = (uint8_t)(page_cache_hash(address) + cache->epoch);
    if (hint->slot >= cache->slots_in_use || cache->slots[hint->slot].address != address)
        *hint =
            (struct cache_hint){(uint8_t)find_slot(cache, address, hint->stamp == stamp), stamp};
    cache->slots[hint->slot].unasked = false;
    return cache->slots[hint->slot].present ? cache->pages + hint->slot * CACHE_PAGE_SIZE : NULL;
}

void page_cache_set_overlay(struct page_cache *cache, struct cache_overlay *overlay)
{
    page_cache_forget(cache);
    cache->overlay = overlay;
}

static bool read_overlay(struct cache_overlay *overlay, uint64_t address, void *buffer, size_t size)
{
    if (address < overlay->address)
        return false;
    if (fits_within(address - overlay->address, size, overlay->size))
        return memcpy(buffer, (const char *)overlay->bytes + (address - overlay->address), size);
    overlay->was_overrun = true;
    return false;
}

bool page_cache_read(struct page_cache *cache, uint64_t address, void *buffer, size_t size)
{
    if (!fits_within(address, size, UINT64_MAX))
        return false;
    for (struct cache_overlay *overlay = cache->overlay; overlay; overlay = overlay->next) {
        if (address < overlay->end && address + size > overlay->start)
            return read_overlay(overlay, address, buffer, size);
    }
    if (size >= UNCACHED_READ_SIZE && !is_logging(cache))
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

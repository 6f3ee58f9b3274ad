#include "target/rehearsal.h"

#include "base/error.h"

/* Generated code is made writable from time to time, and a file's first page is what shows that
 * another file has taken its place. */
static bool is_constant(const struct mapping *mapping, uint64_t page)
{
    const struct pps_mapping *range = &mapping->range;
    if (!mapping_is_file(mapping))
        return range->access == PPS_MAP_READ;
    return range->module && !(range->access & PPS_MAP_WRITE) && page != range->module->start;
}

void rehearsal_run(struct rehearsal *rehearsal, const mapping_array *mappings, page_reader *read,
                   void *context)
{
    if (!rehearsal->contents && rehearsal->wanted_count &&
        !(rehearsal->contents = malloc(REHEARSED_PAGES * sizeof *rehearsal->contents)))
        die_out_of_memory();
    rehearsal->kept_count = 0;
    for (size_t i = 0; i < rehearsal->wanted_count; i++) {
        const uint64_t page = rehearsal->wanted[i];
        const struct mapping *mapping = mapping_at(mappings, page);
        if (mapping &&
            read(context, page, rehearsal->contents[rehearsal->kept_count], CACHE_PAGE_SIZE) &&
            is_constant(mapping, page))
            rehearsal->kept[rehearsal->kept_count++] = page;
    }
}

void rehearsal_begin_hold(struct rehearsal *rehearsal)
{
    rehearsal->in_hold = true;
    rehearsal->wanted_count = 0;
}

void rehearsal_end_hold(struct rehearsal *rehearsal)
{
    rehearsal->in_hold = false;
    rehearsal->kept_count = 0;
}

bool rehearsal_read(struct rehearsal *rehearsal, uint64_t address, void *buffer, size_t size)
{
    if (!rehearsal->in_hold || size != CACHE_PAGE_SIZE)
        return false;
    if (rehearsal->wanted_count < REHEARSED_PAGES)
        rehearsal->wanted[rehearsal->wanted_count++] = address;
    for (size_t i = 0; i < rehearsal->kept_count; i++) {
        if (rehearsal->kept[i] == address)
            return memcpy(buffer, rehearsal->contents[i], size);
    }
    return false;
}

void rehearsal_free(struct rehearsal *rehearsal)
{
    free(rehearsal->contents);
}

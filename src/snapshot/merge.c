#include "snapshot/merge.h"

#include "base/array.h"

struct owner {
    struct extent extent;
    size_t frame;
};

static int compare_owners(const void *left, const void *right)
{
    const struct owner *a = left;
    const struct owner *b = right;
    return COMPARE(a->extent.start, b->extent.start);
}

static int compare_address_with_owner(const void *key, const void *item)
{
    const uint64_t address = *(const uint64_t *)key;
    const struct owner *owner = item;
    return address < owner->extent.start ? -1 : address >= owner->extent.end;
}

static int compare_placements(const void *left, const void *right)
{
    const struct placement *a = left;
    const struct placement *b = right;
    if (a->frame != b->frame)
        return COMPARE(a->frame, b->frame);
    if (a->address != b->address)
        return COMPARE(a->address, b->address);
    return COMPARE(a->segment, b->segment);
}

void merge_segments(const struct extent *frames, size_t frame_count, const struct anchor *anchors,
                    size_t anchor_count, struct placement *placements)
{
    if (!anchor_count)
        return;
    /* Signal stacks and coroutines put frames out of address order. */
    AUTO_ARENA struct arena scratch = {0};
    ARRAY(struct owner) owners = {0};
    ARRAY_RESERVE(&scratch, &owners, frame_count);
    bool in_order = true;
    for (size_t i = 0; i < frame_count; i++) {
        in_order &= i == 0 || frames[i - 1].start <= frames[i].start;
        if (frames[i].start < frames[i].end)
            *ARRAY_ADD(&scratch, &owners) = (struct owner){frames[i], i};
    }
    if (!in_order)
        ARRAY_SORT(&owners, compare_owners);

    for (size_t i = 0; i < anchor_count; i++) {
        const struct anchor *anchor = &anchors[i];
        const struct owner *owner = anchor->kind == ANCHOR_ADDRESS
                                        ? bsearch(&anchor->value, owners.items, owners.count,
                                                  sizeof *owners.items, compare_address_with_owner)
                                        : NULL;
        placements[i] = (struct placement){.segment = i, .frame = MERGE_UNPLACED};
        if (owner) {
            placements[i].frame = owner->frame;
            placements[i].address = anchor->value;
        } else if (anchor->kind == ANCHOR_FRAME && anchor->value < frame_count) {
            placements[i].frame = anchor->value;
        }
    }
    qsort(placements, anchor_count, sizeof *placements, compare_placements);
}

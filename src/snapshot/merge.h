/* Putting the runtimes' frames in their places among the native ones. */
#ifndef SNAPSHOT_MERGE_H
#define SNAPSHOT_MERGE_H

#include "base/macros.h"

/* The part of the stack that one native frame owns: [start, end). */
struct extent {
    uint64_t start;
    uint64_t end;
};

enum anchor_kind { ANCHOR_NONE, ANCHOR_FRAME, ANCHOR_ADDRESS };

struct anchor {
    enum anchor_kind kind;
    uint64_t value; /* a frame's index, or an address on the stack */
};

#define MERGE_UNPLACED SIZE_MAX

struct placement {
    size_t segment; /* its index among the anchors */
    size_t frame;   /* it goes just inside this native frame, or is MERGE_UNPLACED */
    uint64_t address;
};

/* Fills in one placement for each anchor, innermost first; those with no place come last. */
void merge_segments(const struct extent *frames, size_t frame_count, const struct anchor *anchors,
                    size_t anchor_count, struct placement *placements);

#endif

#include "snapshot/copy.h"

#include "snapshot/values.h"
#include "snapshot/verdicts.h"

struct wait *wait_copy(struct arena *arena, const struct wait *wait)
{
    if (!wait)
        return NULL;
    struct wait *copy = ARENA_NEW(arena, struct wait);
    record_copy(&wait_type, arena, copy, wait);
    return copy;
}

string_array texts_copy(struct arena *arena, const string_array *texts)
{
    string_array copy = {0};
    ARRAY_EACH (text, texts)
        *ARRAY_ADD(arena, &copy) = arena_string(arena, *text);
    return copy;
}

frame_array frames_copy(struct frame_copier *copier, const frame_array *frames)
{
    frame_array copy = {0};
    ARRAY_RESERVE(copier->arena, &copy, frames->count);
    ARRAY_EACH (frame, frames) {
        void **cell = table_cell(&copier->copies, copier->scratch, 0, (uintptr_t)*frame);
        if (!*cell) {
            struct frame *added = *cell = ARENA_NEW(copier->arena, struct frame);
            /* Not all of its flags are fields. */
            *added = **frame;
            record_copy(&frame_type, copier->arena, added, *frame);
        }
        *ARRAY_ADD(copier->arena, &copy) = *cell;
    }
    return copy;
}

static bool findings_match(const struct finding *a, const struct finding *b)
{
    return same_text(a->verdict, b->verdict) && same_text(a->cause, b->cause) &&
           party_lists_match(&a->parties, &b->parties);
}

void findings_merge(struct arena *arena, finding_array *findings, const finding_array *more)
{
    ARRAY_EACH (finding, more) {
        bool is_known = false;
        ARRAY_EACH (known, findings)
            is_known |= findings_match(known, finding);
        if (!is_known)
            record_copy(&finding_type, arena, ARRAY_ADD(arena, findings), finding);
    }
    findings_sort(findings);
}

struct snapshot *snapshot_copy_outline(struct arena *arena, const struct snapshot *snapshot)
{
    struct snapshot *copy = ARENA_NEW(arena, struct snapshot);
    record_copy(&snapshot_type, arena, copy, snapshot);
    return copy;
}

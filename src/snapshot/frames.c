#include "snapshot/frames.h"

uint32_t frame_shown_column(const struct frame *frame)
{
    return (frame->flags & FRAME_BY_LINE) && !frame->source_line ? 0 : frame->place.column;
}

bool frames_match(const struct frame *a, const struct frame *b)
{
    return a == b ||
           (a->pc == b->pc && a->offset == b->offset && a->flags == b->flags &&
            a->place.line == b->place.line && frame_shown_column(a) == frame_shown_column(b) &&
            same_text(a->function, b->function) && same_text(a->qualified, b->qualified) &&
            same_text(a->place.file, b->place.file) && same_text(a->kind, b->kind) &&
            same_text(a->module, b->module) && same_text(a->interpreter, b->interpreter));
}

struct location frame_location(const struct frame *frame)
{
    const struct source_place *place = frame->original.file ? &frame->original : &frame->place;
    return (struct location){frame->function, {.file = place->file, .line = place->line}};
}

struct counted_stack stacks_total(const counted_stack_array *stacks)
{
    struct counted_stack total = {0};
    ARRAY_EACH (stack, stacks) {
        total.count += stack->count;
        total.on_cpu += stack->on_cpu;
    }
    return total;
}

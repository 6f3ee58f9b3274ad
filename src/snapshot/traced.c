#include "snapshot/traced.h"

frame_array calls_outline(struct arena *arena, const struct traced_calls *calls)
{
    frame_array outline = {0};
    ARRAY_EACH (each, &calls->frames) {
        const struct frame *frame = *each;
        if (!frame_is_script(frame) || !frame->place.file || (frame->flags & FRAME_INTERNAL))
            continue;
        const bool is_own = !(frame->flags & FRAME_LIBRARY);
        if (is_own && outline.count != 1)
            return (frame_array){0};
        if (is_own || !outline.count)
            *ARRAY_ADD(arena, &outline) = frame;
    }
    return outline.count > 1 ? outline : (frame_array){0};
}

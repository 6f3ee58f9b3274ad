#include "capture/kernel_frames.h"

#include "target/kernel_stack.h"

void kernel_frames_append(struct assembly *assembly, const struct target_thread *thread,
                          frame_array *frames)
{
    const kernel_call_array calls = kernel_stack_of(thread);
    ARRAY_EACH (call, &calls) {
        struct frame *frame = ARENA_NEW(assembly->arena, struct frame);
        *frame = (struct frame){
            .kind = KIND_KERNEL,
            .function = assembly_text(assembly, call->function),
            .module = assembly_text(assembly, call->module),
            .offset = call->offset,
            .flags = call->has_offset ? FRAME_HAS_OFFSET : 0,
        };
        *ARRAY_ADD(assembly->arena, frames) = frame;
    }
}

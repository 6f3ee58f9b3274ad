/* From one frame of generated code to its caller. A run is the frames between two of native code.
 */
#ifndef JVM_FRAMES_H
#define JVM_FRAMES_H

#include "jvm/code.h"
#include "jvm/stack.h"

/* Words from the frame pointer of an interpreted frame. The first two hold for most others too. */
enum {
    JVM_SLOT_RETURN = 1,
    JVM_SLOT_LINK = 0,
    JVM_SLOT_CALLER_SP = -1,
    JVM_SLOT_LAST_SP = -2, /* 0 unless it is in a call of a Java method */
    JVM_SLOT_METHOD = -3,
};

/* The state in which a frame goes on. */
struct jvm_link {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;
};

struct jvm_run {
    struct pps_range bounds; /* of the thread's stack */
    struct jvm_stack stack;
    bool is_whole;
    bool is_guessed;
    struct pps_registers caller; /* of the native code that began it */
    struct jvm_link next;        /* where the next outer run was left; sp is 0 if there is none */
};

static inline uint64_t jvm_slot(const struct jvm *jvm, uint64_t base, int index)
{
    return pps_word_at(jvm->host, base + (uint64_t)((int64_t)index * PPS_WORD));
}

/* A JavaFrameAnchor: where a thread has left Java. sp is 0 while it runs Java, or has none. */
struct jvm_link jvm_read_anchor(const struct jvm *jvm, uint64_t anchor);

/* The bytes below the frame pointer that every interpreted frame has. */
uint64_t jvm_fixed_frame_size(const struct jvm *jvm);

/* Adds the frames from there to the end of the run, and tells whether that was reached. */
bool jvm_walk_run(const struct jvm *jvm, struct jvm_run *run, struct jvm_link link);

/* The next frame of the one method that enters a continuation. sp is 0 if there is none. */
struct jvm_link jvm_find_carrier(const struct jvm *jvm, uint64_t sp, uint64_t most_words);

/* Adds a compiled frame that is not at a call. Without a scope, its position is a rough one. */
void jvm_add_running(const struct jvm *jvm, struct jvm_stack *stack, const struct jvm_code *code,
                     struct jvm_link link, const struct jvm_scope *scope);

void jvm_stack_append(const struct jvm *jvm, struct jvm_stack *stack,
                      const struct jvm_frame *frame);

#endif

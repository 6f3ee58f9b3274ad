/* A thread's Java frames as data, and their report. */
#ifndef JVM_STACK_H
#define JVM_STACK_H

#include "jvm/methods.h"

struct jvm_frame {
    const struct jvm_method *method; /* never NULL */
    int32_t bci;                     /* -1 at the entry of a compiled method */
    uint32_t line;                   /* 0 when unknown */
    uint32_t flags;                  /* PPS_FRAME_* */
    const char *tier;
    const char *detail;

    /* Of the machine's frame, which inlined ones share. */
    uint64_t pc; /* as it was before any deoptimization */
    uint64_t sp;
    uint64_t fp;
    uint64_t nmethod;     /* 0 in the interpreter */
    uint32_t scope;       /* the offset in the nmethod's scopes; 0 for none */
    bool is_frozen;       /* it lies in a chunk on the heap */
    bool follows_barrier; /* its callee is the outermost frame of a virtual thread */
    size_t native_index;  /* of the native frame that stands for its run, or PPS_NO_FRAME */
};

struct jvm_stack {
    struct jvm_frame *frames; /* innermost first */
    size_t count;
    size_t capacity;
    bool is_damaged; /* outer frames are missing */
    bool is_guessed; /* the innermost rest on a search */
};

/* The frames of a StackChunk: the addresses of its words `sp` and `bottom`, and its `pc`. */
struct jvm_chunk {
    uint64_t sp;
    uint64_t bottom;
    uint64_t pc;
};

struct jvm_thread;

/* Reads it once a snapshot, for selected threads and others alike. Never NULL. */
const struct jvm_stack *jvm_stack_of(const struct jvm *jvm, struct jvm_thread *thread);
/* Appends the frames of one chunk, and sets is_damaged if not all can be read. */
void jvm_stack_add_chunk(const struct jvm *jvm, struct jvm_stack *stack,
                         const struct jvm_chunk *chunk);

/* Adds the frames from first to before end to a task or a segment. False at the frame limit. */
bool jvm_stack_report(const struct jvm *jvm, const struct jvm_stack *stack, size_t first,
                      size_t end, struct pps_stack *output);

#endif

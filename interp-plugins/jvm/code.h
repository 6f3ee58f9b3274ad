/* The code cache: what an address in generated code belongs to, and which methods run there. */
#ifndef JVM_CODE_H
#define JVM_CODE_H

#include "jvm/methods.h"

enum jvm_code_kind {
    JVM_INTERPRETER,
    JVM_COMPILED,
    JVM_NATIVE_WRAPPER,
    JVM_UPCALL,       /* where a foreign function calls Java */
    JVM_CONTINUATION, /* a virtual thread returns into it when its callers are still on the heap */
    JVM_DISPATCHER,   /* it finds a method and jumps there, leaving the stack as it was */
    JVM_STUB,
};

struct jvm_code {
    uint64_t address; /* of the CodeBlob */
    struct pps_range range;
    enum jvm_code_kind kind;
    const char *name;
    uint64_t frame_size;             /* in bytes, with the return address; 0 if it varies */
    const struct jvm_method *method; /* of a compiled one or a wrapper */
    const char *tier;

    /* The rest is of a compiled method. */
    uint64_t start;
    uint64_t stubs; /* where its own code ends */
    uint64_t deoptimizers[2];
    struct pps_range safepoints; /* its PcDescs */
    struct pps_range scopes;
    uint64_t metadata;
};

/* One of the methods that run at a safepoint. */
struct jvm_scope {
    const struct jvm_method *method;
    int32_t bci;
    uint32_t line;
    uint32_t offset;
    const struct jvm_scope *caller; /* which it was inlined into */
};

/* All of these last for the snapshot, and are NULL if there is none. */

const struct jvm_code *jvm_code_at(const struct jvm *jvm, uint64_t pc);
/* The innermost at exactly that address. */
const struct jvm_scope *jvm_scope_at(const struct jvm *jvm, const struct jvm_code *code,
                                     uint64_t pc);
/* The outermost of the last safepoint before that address. */
const struct jvm_scope *jvm_scope_before(const struct jvm *jvm, const struct jvm_code *code,
                                         uint64_t pc);

/* Where a frame returns to whose code has been given up. */
static inline bool jvm_is_deoptimizer(const struct jvm_code *code, uint64_t pc)
{
    return pc == code->deoptimizers[0] || pc == code->deoptimizers[1];
}

/* Where Java returns to the JVM's own code that called it. */
static inline uint64_t jvm_call_stub_return(const struct jvm *jvm)
{
    return jvm_global(jvm, "StubRoutines::_call_stub_return_address");
}

/* Whether a Java method may return there, other than to the interpreter. */
bool jvm_is_call_site(const struct jvm *jvm, const struct jvm_code *code, uint64_t pc);

#endif

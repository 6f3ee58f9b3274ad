/* All that the plugin knows about the processor. */
#ifndef V8_CPU_H
#define V8_CPU_H

#include <pyperlstack/plugin.h>

#if defined(__x86_64__)
enum { V8_CPU_SUPPORTED = 1, V8_REG_BYTECODE_OFFSET = 9, V8_REG_BYTECODE = 12, V8_REG_ROOT = 13 };
#else
enum { V8_CPU_SUPPORTED = 0, V8_REG_BYTECODE_OFFSET = 0, V8_REG_BYTECODE = 0, V8_REG_ROOT = 0 };
#endif

/* What the next instruction shows about the stack. */
enum v8_stack_top {
    V8_TOP_UNKNOWN,
    V8_TOP_RETURN_ADDRESS,
    V8_TOP_SAVED_FRAME_POINTER, /* with the return address above it */
};

enum v8_stack_top v8_stack_top_at(struct pps_host *host, uint64_t pc);

/* Whether a call ends at the address. The target is 0 when the call is indirect. */
bool v8_follows_call(struct pps_host *host, uint64_t address, uint64_t *target);

#endif

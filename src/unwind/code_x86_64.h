/* Decoding the instructions of a target. */
#ifndef UNWIND_CODE_X86_64_H
#define UNWIND_CODE_X86_64_H

#include "elf/modules.h"

#include <kit/x86.h>

static inline bool instruction_at(const struct modules *modules, uint64_t pc,
                                  struct x86_instruction *decoded)
{
    unsigned char code[X86_LONGEST] = {0};
    size_t size = sizeof code;
    /* The last instructions of a segment have less after them. */
    while (size && !modules_read_constant(modules, pc, code, size))
        size--;
    return pps_x86_decode(code, decoded) && decoded->length <= size;
}

#endif

/* Taking one x86-64 instruction apart, as far as following the stack pointer needs it. */
#ifndef UNWIND_INSTRUCTION_X86_64_H
#define UNWIND_INSTRUCTION_X86_64_H

#include "base/macros.h"

enum { LONGEST_INSTRUCTION = 15, TWO_BYTE_OPCODE = 0x0f00, NO_REGISTER = -1 };

/* Registers go by their numbers in the encoding, which are not DWARF's. */
struct instruction {
    size_t length;
    unsigned opcode;
    bool is_wide;         /* it works on 64 bits */
    int opcode_register;  /* for the opcodes that name one in their low bits */
    int reg;              /* ModRM's register, or the extension of the opcode */
    int operand_register; /* ModRM's other operand, if that is a register */
    int base;             /* or else, if that is just a register plus the displacement */
    bool is_pc_relative;
    int64_t displacement;
    int64_t immediate;
};

/* False for what user code does not run on from (int3, hlt, ud2), and for AVX. */
bool instruction_decode(const unsigned char code[LONGEST_INSTRUCTION], struct instruction *decoded);

#endif

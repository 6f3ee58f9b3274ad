/* Taking apart the x86-64 instructions that HotSpot generates, vectors included. */
#ifndef JVM_INSTRUCTION_H
#define JVM_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

enum { X86_LONGEST = 15, X86_ESCAPE = 0x0f00, X86_NONE = -1 };

/* Registers go by their numbers in the encoding, which are not DWARF's. */
enum { X86_RAX, X86_RCX, X86_RDX, X86_RBX, X86_RSP, X86_RBP, X86_RSI, X86_RDI };
enum { X86_R8 = 8, X86_R11 = 11, X86_R12, X86_R13, X86_R14, X86_R15, X86_REGISTERS };

struct x86_instruction {
    unsigned length;
    unsigned opcode; /* with X86_ESCAPE for all maps but the first */
    bool is_wide;    /* it works on 64 bits */
    bool is_vector;
    int named;   /* the register in the opcode's low bits, for those that have one */
    int reg;     /* ModRM's register, or the extension of the opcode */
    int operand; /* ModRM's other operand, if that is a register */
    int base;    /* or else, if that is just a register plus the displacement */
    int64_t displacement;
    int64_t immediate;
};

/* False for what code does not run on from (hlt, int3, ud2), and for what is not known. */
bool x86_decode(const uint8_t bytes[X86_LONGEST], struct x86_instruction *decoded);

#endif

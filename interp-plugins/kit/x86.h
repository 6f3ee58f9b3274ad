/* Taking one x86-64 instruction apart, as far as following calls and the stack pointer needs it. */
#ifndef PPS_KIT_X86_H
#define PPS_KIT_X86_H

#include <stdbool.h>
#include <stdint.h>

enum { X86_LONGEST = 15, X86_NONE = -1 };

/* Registers go by their numbers in the encoding, which are not DWARF's. */
enum { X86_RAX, X86_RCX, X86_RDX, X86_RBX, X86_RSP, X86_RBP, X86_RSI, X86_RDI };
enum { X86_R8 = 8, X86_R11 = 11, X86_R12, X86_R13, X86_R14, X86_R15, X86_REGISTERS };

/* An opcode includes the bytes that choose its map, also where a vector prefix stands for them. */
enum {
    X86_SECOND_MAP = 0x0f00,
    X86_THIRD_MAP = 0x0f3800,
    X86_FOURTH_MAP = 0x0f3a00,

    X86_LAST_ARITHMETIC = 0x3f,
    X86_FIRST_COMPARE = 0x38,
    X86_PUSH = 0x50, /* like the other rows, the first of eight or sixteen */
    X86_POP = 0x58,
    X86_PUSH_WORD = 0x68,
    X86_PUSH_BYTE = 0x6a,
    X86_BRANCH_NEAR = 0x70,
    X86_ARITHMETIC_OF_BYTE = 0x80,
    X86_ARITHMETIC_WORD = 0x81,
    X86_ARITHMETIC_BYTE = 0x83,
    X86_TEST_OF_BYTE = 0x84,
    X86_TEST = 0x85,
    X86_STORE_BYTE = 0x88,
    X86_STORE = 0x89,
    X86_LOAD = 0x8b,
    X86_LOAD_ADDRESS = 0x8d,
    X86_POP_TO_MEMORY = 0x8f,
    X86_NO_OPERATION = 0x90,
    X86_PUSH_FLAGS = 0x9c,
    X86_POP_FLAGS = 0x9d,
    X86_LOAD_CONSTANT = 0xb8,
    X86_FIRST_GROUP = 0xc0, /* from here on, ModRM's register extends the opcode */
    X86_RETURN = 0xc3,
    X86_STORE_CONSTANT = 0xc7,
    X86_LEAVE = 0xc9,
    X86_CALL = 0xe8,
    X86_JUMP_FAR = 0xe9,
    X86_JUMP_NEAR = 0xeb,
    X86_UNARY_OF_BYTE = 0xf6,
    X86_UNARY = 0xf7,
    X86_INDIRECT = 0xff,
    X86_SYSTEM_CALL = X86_SECOND_MAP | 0x05,
    X86_PREFETCH = X86_SECOND_MAP | 0x0d,
    X86_VECTOR_LOAD = X86_SECOND_MAP | 0x10,
    X86_VECTOR_STORE = X86_SECOND_MAP | 0x11,
    X86_HINTS = X86_SECOND_MAP | 0x18,
    X86_BRANCH_FAR = X86_SECOND_MAP | 0x80,
    X86_SET_IF = X86_SECOND_MAP | 0x90,
    X86_SAVE_STATE = X86_SECOND_MAP | 0xae,
    X86_COMPARE_EXCHANGE = X86_SECOND_MAP | 0xb1,
    X86_TEST_BIT = X86_SECOND_MAP | 0xba,
};

/* Within an opcode. */
enum { X86_REGISTER_BITS = 7, X86_CONDITION_BITS = 15, X86_TO_REGISTER = 2 };

/* Extensions: of X86_ARITHMETIC_*, of X86_UNARY* and of X86_INDIRECT. */
enum { X86_ADD = 0, X86_AND = 4, X86_SUBTRACT = 5, X86_COMPARE = 7 };
enum { X86_LAST_TEST = 1, X86_FIRST_MULTIPLY = 4 };
enum { X86_INDIRECT_CALL = 2, X86_INDIRECT_JUMP = 4, X86_INDIRECT_PUSH = 6 };

struct x86_instruction {
    unsigned length;
    unsigned opcode;
    bool is_wide;   /* it works on 64 bits */
    bool is_vector; /* its numbers may be of other registers, and its displacement scaled */
    bool is_pc_relative;
    int named;   /* the register in the opcode's low bits, for those that have one */
    int reg;     /* ModRM's register, or the extension of the opcode */
    int operand; /* ModRM's other operand, if that is a register */
    int base;    /* or else, if that is just a register plus the displacement */
    int64_t displacement;
    int64_t immediate;
};

/* False for what code does not run on from (hlt, int3, ud2), and for what is rare or not known. */
bool pps_x86_decode(const uint8_t bytes[X86_LONGEST], struct x86_instruction *decoded);

static inline bool pps_x86_is_call(const struct x86_instruction *decoded)
{
    return decoded->opcode == X86_CALL ||
           (decoded->opcode == X86_INDIRECT && decoded->reg == X86_INDIRECT_CALL);
}

/* A conditional jump, by the immediate. */
static inline bool pps_x86_is_branch(const struct x86_instruction *decoded)
{
    const unsigned row = decoded->opcode & ~X86_CONDITION_BITS;
    return row == X86_BRANCH_NEAR || row == X86_BRANCH_FAR;
}

#endif

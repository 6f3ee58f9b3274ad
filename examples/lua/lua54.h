/* The leading members of Lua's private structures, as 5.4.3 and later have them on 64-bit CPUs. */
#ifndef LUA54_H
#define LUA54_H

#include <stdint.h>

typedef uint64_t pointer; /* an address in the target */

enum { TAG_THREAD = 8, TAG_SHORT_STRING = 0x44, TAG_LUA_FUNCTION = 0x46 };

struct state {
    pointer next;
    uint8_t tag, marked, status, allow_hook;
    uint16_t call_count;
    pointer top, global, call;
};

enum { CALL_IS_C = 1 << 1, CALL_IS_FRESH = 1 << 2, CALL_IS_HOOKED = 1 << 3, CALL_IS_TAIL = 1 << 5 };

struct call {
    pointer function, top, previous, next, saved_pc, more[2];
    int32_t transfer;
    int16_t result_count;
    uint16_t status;
};

struct value {
    pointer object;
    uint8_t tag;
};

struct closure {
    pointer header[3], prototype;
};

struct string {
    pointer header[3]; /* the text follows */
};

struct prototype {
    pointer header[2];
    int32_t upvalue_count, constant_count, code_size, line_step_count, child_count, local_count;
    int32_t line_mark_count, first_line, last_line;
    pointer constants, code, children, upvalues, line_steps, line_marks, locals, source;
};

struct upvalue {
    pointer name, where;
};

struct local {
    pointer name;
    int32_t from_pc, until_pc;
};

struct line_mark {
    int32_t pc, line;
};

struct instruction {
    uint32_t op : 7, a : 8, k : 1, b : 8, c : 8;
};

struct jump {
    uint32_t op : 7, biased_distance : 25;
};

enum { JUMP_BIAS = (1 << 24) - 1 };

enum {
    OP_MOVE = 0,
    OP_GETUPVAL = 9,
    OP_GETTABUP = 11,
    OP_GETFIELD = 14,
    OP_SELF = 20,
    OP_JMP = 56,
    OP_CALL = 68,
    OP_EXTRAARG = 82,
};

#endif

/* Ops, and the positions in the source that statement ops (COPs) record. */
#ifndef PERL_OP_H
#define PERL_OP_H

#include "perl/runtime.h"

struct perl_position {
    const char *file; /* NULL when unreadable */
    uint32_t line;
    uint32_t sequence; /* tells which lexical variables are in scope */
};

bool perl_op_is(const struct perl *perl, uint64_t op, enum perl_op kind);
bool perl_op_is_statement(const struct perl *perl, uint64_t op);
/* NULL for a null op, or what is no op. */
const char *perl_op_name(const struct perl *perl, uint64_t op);

/* The root of the sub that an op is in. NULL for an op in no sub or far from the end of its own,
 * and in releases whose ops do not point to their parents. */
uint64_t perl_op_sub_root(const struct perl *perl, uint64_t op);

/* Of a call made in the statement, as caller() has it. */
struct perl_position perl_call_position(const struct perl *perl, uint64_t cop, uint64_t return_op);
/* Of an op that runs in the statement, as warn() has it. */
struct perl_position perl_op_position(const struct perl *perl, uint64_t cop, uint64_t op);

#endif

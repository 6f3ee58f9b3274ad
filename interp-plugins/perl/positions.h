/* The statement that each frame of a stack is in. */
#ifndef PERL_POSITIONS_H
#define PERL_POSITIONS_H

#include "perl/contexts.h"

void perl_find_positions(const struct perl *perl, uint64_t interpreter, struct perl_stack *stack);

#endif

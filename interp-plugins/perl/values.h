/* Values written as Perl source, cut short in length and in depth. */
#ifndef PERL_VALUES_H
#define PERL_VALUES_H

#include "perl/runtime.h"

/* The sigil says what the value has to be: a scalar, an array or a hash. */
const char *perl_value_text(const struct perl *perl, char sigil, uint64_t value);

#endif

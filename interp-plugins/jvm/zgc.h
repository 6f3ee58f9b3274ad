/* ZGC's coloured pointers. One is only mended when it is next used, so most lead to where their
 * object was, and a table says where it has gone. */
#ifndef JVM_ZGC_H
#define JVM_ZGC_H

#include "jvm/tables.h"

enum { JVM_ZGC_GENERATIONS = 2 };

struct jvm_zgc;

/* NULL under any other collector. It lasts for the snapshot. */
const struct jvm_zgc *jvm_zgc_read(const struct jvm *jvm);

/* The present address of a pointer's object; 0 if that cannot be told. */
uint64_t jvm_zgc_resolve(const struct jvm_zgc *zgc, uint64_t pointer);
/* A stack holds bare addresses, which may be stale. This gives where that generation has moved
 * what was there, or 0. */
uint64_t jvm_zgc_moved_to(const struct jvm_zgc *zgc, unsigned generation, uint64_t address);

/* In bytes; 0 when unknown. */
uint64_t jvm_zgc_used(const struct jvm_zgc *zgc);

#endif

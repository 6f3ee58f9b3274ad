/* How full the heap is. */
#ifndef JVM_HEAP_SIZE_H
#define JVM_HEAP_SIZE_H

#include "jvm/tables.h"

/* Garbage counts as used until it is collected. */
void jvm_report_heap(const struct jvm *jvm);

/* Whether the heap is nearly full, and in a full collection that has closely followed another. */
bool jvm_is_short_of_heap(const struct jvm *jvm);

#endif

/* The performance counters that jstat reads. -XX:-UsePerfData leaves none. */
#ifndef JVM_COUNTERS_H
#define JVM_COUNTERS_H

#include "jvm/tables.h"

/* 0 if there is none such. */
uint64_t jvm_counter(const struct jvm *jvm, const char *name);
/* NULL if there is none such. */
const char *jvm_counter_text(const struct jvm *jvm, const char *name);

#endif

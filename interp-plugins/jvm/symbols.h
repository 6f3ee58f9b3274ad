/* Names, and the compressed numbers in which HotSpot keeps what it seldom needs. */
#ifndef JVM_SYMBOLS_H
#define JVM_SYMBOLS_H

#include "jvm/tables.h"

#include <kit/cursor.h>

/* These give NULL for what is unreadable. Their text lasts for the snapshot. */

const char *jvm_symbol(const struct jvm *jvm, uint64_t symbol);
/* The symbol at that index of a ConstantPool. */
const char *jvm_pool_symbol(const struct jvm *jvm, uint64_t pool, uint64_t index);
/* As Class.getName() has it: "java.util.Map$Entry". */
const char *jvm_class_name(const struct jvm *jvm, uint64_t klass);

/* HotSpot's UNSIGNED5. */
uint32_t jvm_next_number(const struct jvm *jvm, struct pps_cursor *cursor);
int32_t jvm_next_signed(const struct jvm *jvm, struct pps_cursor *cursor);

#endif

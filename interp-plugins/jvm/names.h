/* The names of threads. */
#ifndef JVM_NAMES_H
#define JVM_NAMES_H

#include "jvm/threads.h"

/* As its toString() begins: "VirtualThread[#31,fetch]". */
const char *jvm_virtual_thread_name(const struct jvm *jvm, uint64_t object);

/* The kernel has only the first 15 bytes of a name, and none of the main thread's. */
void jvm_name_threads(const struct jvm *jvm, const struct jvm_threads *threads);

#endif

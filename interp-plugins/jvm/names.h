/* The java.lang.Thread of a thread, and its name. */
#ifndef JVM_NAMES_H
#define JVM_NAMES_H

#include "jvm/threads.h"

/* Each is 0 if it cannot be read. */
uint64_t jvm_thread_object(const struct jvm *jvm, const struct jvm_thread *thread);
/* The virtual thread that it carries, if any. */
uint64_t jvm_mounted_object(const struct jvm *jvm, const struct jvm_thread *thread);

/* As its toString() begins: "VirtualThread[#31,fetch]". */
const char *jvm_virtual_thread_name(const struct jvm *jvm, uint64_t object);

/* The kernel has only the first 15 bytes of a name, and none of the main thread's. */
void jvm_name_threads(const struct jvm *jvm, const struct jvm_threads *threads);

#endif

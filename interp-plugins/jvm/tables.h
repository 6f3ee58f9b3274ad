/*
 * What libjvm.so says about its own structures, for the sake of debuggers. Everything goes by name,
 * and "|" divides the names that different releases use:
 *
 *     jvm_get(jvm, thread, "JavaThread::_osthread|Thread::_osthread")
 *
 * Names must be literals, since each lookup is remembered by the address of its text.
 */
#ifndef JVM_TABLES_H
#define JVM_TABLES_H

#include <kit/memory.h>

struct jvm {
    struct pps_host *host;
    const struct pps_module *module;
    unsigned release; /* 8, 11, 17, ...; 0 until the JVM has started */
};

struct jvm_field {
    bool exists;
    bool is_signed;
    bool is_handle; /* it points to where an object's address is */
    uint8_t width;  /* in bytes; that of a word for all but whole numbers */
    uint64_t place; /* the offset, or the address of a static one */
};

/* False if they are unreadable. */
bool jvm_read_tables(const struct jvm *jvm);

/* Never NULL. */
const struct jvm_field *jvm_field(const struct jvm *jvm, const char *names);

static inline bool jvm_has(const struct jvm *jvm, const char *names)
{
    return jvm_field(jvm, names)->exists;
}

/* These give 0 when the base is NULL, the release lacks the name, or the memory is unreadable. */

/* The address of a member, and its value. */
uint64_t jvm_member(const struct jvm *jvm, uint64_t base, const char *names);
uint64_t jvm_get(const struct jvm *jvm, uint64_t base, const char *names);
/* The address of a static member, and its value. */
uint64_t jvm_static(const struct jvm *jvm, const char *names);
uint64_t jvm_global(const struct jvm *jvm, const char *names);
uint64_t jvm_size(const struct jvm *jvm, const char *type_names);
/* The address of the value of a -XX option. */
uint64_t jvm_flag(const struct jvm *jvm, const char *names);

/* For where a 0 has to be told from a failure. */
bool jvm_read(const struct jvm *jvm, uint64_t base, const char *names, uint64_t *value);

int64_t jvm_constant(const struct jvm *jvm, const char *names, int64_t otherwise);

static inline bool jvm_flag_is_on(const struct jvm *jvm, const char *names)
{
    return pps_byte_at(jvm->host, jvm_flag(jvm, names)) != 0;
}

#endif

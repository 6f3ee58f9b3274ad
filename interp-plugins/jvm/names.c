#include "jvm/names.h"

#include "jvm/objects.h"

#include <inttypes.h>

uint64_t jvm_thread_object(const struct jvm *jvm, const struct jvm_thread *thread)
{
    const uint64_t object = jvm_root_in(jvm, thread->address, "JavaThread::_threadObj");
    return jvm_is_a(jvm, object, "java.lang.Thread") ? object : 0;
}

uint64_t jvm_mounted_object(const struct jvm *jvm, const struct jvm_thread *thread)
{
    const uint64_t object = jvm_root_in(jvm, thread->address, "JavaThread::_vthread");
    return jvm_is_a(jvm, object, "java.lang.VirtualThread") ? object : 0;
}

const char *jvm_virtual_thread_name(const struct jvm *jvm, uint64_t object)
{
    const char *name = jvm_string(jvm, jvm_ref(jvm, object, "name"));
    const bool has_name = name && *name;
    return pps_format(jvm->host, "VirtualThread[#%" PRId64 "%s%s]", jvm_number(jvm, object, "tid"),
                      has_name ? "," : "", has_name ? name : "");
}

void jvm_name_threads(const struct jvm *jvm, const struct jvm_threads *threads)
{
    struct pps_host *host = jvm->host;
    for (size_t i = 0; i < threads->count; i++) {
        const struct jvm_thread *thread = &threads->items[i];
        const uint64_t object = thread->native ? jvm_thread_object(jvm, thread) : 0;
        const char *name = jvm_string(jvm, jvm_ref(jvm, object, "name"));
        if (!name || !*name)
            continue;
        const uint64_t mounted = jvm_mounted_object(jvm, thread);
        if (mounted)
            name = pps_format(host, "%s@%s", jvm_virtual_thread_name(jvm, mounted), name);
        host->name_thread(host, thread->native, name);
    }
}

#include "jvm/names.h"

#include "jvm/objects.h"

#include <inttypes.h>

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
        const char *name = thread->name;
        if (!name || !*name)
            continue;
        if (thread->mounted)
            name = pps_format(host, "%s@%s", jvm_virtual_thread_name(jvm, thread->mounted), name);
        host->name_thread(host, thread->native, name);
    }
}

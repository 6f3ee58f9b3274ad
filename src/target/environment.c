#include "target/environment.h"

#include "base/file.h"
#include "target/live_private.h"

string_array environment_read(struct target *target, struct arena *arena)
{
    if (!target->is_live)
        return (string_array){0};
    const struct live *live = live_of(target);
    size_t size = 0;
    const char *text = file_read_all(arena, live->process,
                                     procfs_thread_path(live->member, "environ").text, &size);
    return text ? split_command(arena, text, size) : (string_array){0};
}

const char *environment_value(const string_array *environment, const char *prefix)
{
    ARRAY_EACH (entry, environment) {
        if (starts_with(*entry, prefix))
            return *entry + strlen(prefix);
    }
    return NULL;
}

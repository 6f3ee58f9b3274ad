#include "run/cores.h"

#include "base/utf8.h"
#include "run/saved_core.h"

#include <sys/stat.h>

bool cores_can_be_saved(const struct plan *plan, struct error *error)
{
    AUTO_ARENA struct arena arena = {0};
    struct destination trial;
    return !plan->core_path || (destination_open_private(&trial, &arena, plan->core_path, error) &&
                                destination_close(&trial, false, error));
}

/* NULL if there is none left. */
static const char *next_path(const struct report *report, struct arena *arena)
{
    const struct plan *plan = report->plan;
    for (size_t index = plan->watch ? 0 : report->cores_saved; index < plan->max_cores; index++) {
        const char *path =
            index ? arena_format(arena, "%s.%zu", plan->core_path, index + 1) : plan->core_path;
        if (!plan->watch || lstat(path, &(struct stat){0}) != 0)
            return path;
    }
    return NULL;
}

void cores_save(struct report *report, struct snapshot *snapshot, const struct image *image,
                struct arena *arena)
{
    if (!image)
        return;
    const struct plan *plan = report->plan;
    const char *path = next_path(report, arena);
    if (!path) {
        snapshot_remark(&snapshot->notes, arena, "core-not-saved",
                        "no core was saved, since --max-cores allows %zu", plan->max_cores);
        return;
    }
    struct destination file;
    struct error error;
    if (destination_open_private(&file, arena, path, &error)) {
        saved_core_write(file.stream, &plan->capture, snapshot, image);
        if (destination_close(&file, true, &error)) {
            report->cores_saved++;
            snapshot_remark(&snapshot->notes, arena, "core-saved", "its core is saved as %s",
                            utf8_repair(arena, path));
            return;
        }
    }
    report_failure(report, NULL, error.message);
}

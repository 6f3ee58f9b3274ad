#include "target/rank.h"

#include "base/file.h"
#include "target/live_private.h"
#include "target/procfs.h"

#include <limits.h>

enum { DECIMAL = 10 };

/* Slurm's comes last: under mpirun within an allocation it numbers the nodes. */
static const char *const variables[] = {
    "OMPI_COMM_WORLD_RANK=", "PMIX_RANK=", "PMI_RANK=", "SLURM_PROCID="};

bool rank_find(struct target *target, int *rank)
{
    if (!target->is_live)
        return false;
    const struct live *live = live_of(target);
    AUTO_ARENA struct arena arena = {0};
    size_t size = 0;
    const char *environment = file_read_all(
        &arena, live->process, procfs_thread_path(live->member, "environ").text, &size);
    for (size_t i = 0; environment && i < COUNT_OF(variables); i++) {
        for (const char *entry = environment; entry < environment + size;
             entry += strlen(entry) + 1) {
            if (!starts_with(entry, variables[i]))
                continue;
            const char *value = entry + strlen(variables[i]);
            char *end;
            const long number = strtol(value, &end, DECIMAL);
            if (end != value && !*end && number >= 0 && number <= INT_MAX) {
                *rank = (int)number;
                return true;
            }
        }
    }
    return false;
}

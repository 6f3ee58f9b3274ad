#include "target/rank.h"

#include <limits.h>

enum { DECIMAL = 10 };

/* Slurm's comes last: under mpirun within an allocation it numbers the nodes. */
static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                        "SLURM_PROCID"};

bool rank_find(struct target *target, int *rank)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = target_getenv(target, variables[i]);
        char *end;
        const long number = value ? strtol(value, &end, DECIMAL) : -1;
        if (number >= 0 && number <= INT_MAX && end != value && !*end) {
            *rank = (int)number;
            return true;
        }
    }
    return false;
}

/* The targets of a run: the operands and, for --tree, their descendants. */
#ifndef CLI_TARGETS_H
#define CLI_TARGETS_H

#include "base/error.h"
#include "cli/options.h"

struct listed_target {
    const char *text; /* as an operand */
    pid_t id;         /* 0 for a file */
    bool is_descendant;
};
typedef ARRAY(struct listed_target) target_list;

/* False for a usage error. */
bool targets_list(target_list *list, const struct options *options, struct arena *arena,
                  struct error *error);

/* A descendant that ends before its turn is no failure. */
bool target_is_missed(const struct listed_target *target);

#endif

/* Stacks as flame graphs want them: named paths from the outermost frame in, with counts. */
#ifndef FORMAT_FLAME_H
#define FORMAT_FLAME_H

#include "aggregate/stacks.h"

#include <stdio.h>

/* Zeroed but for the store's view, it is empty. */
struct flame {
    struct stack_store store;
    struct tally threads;
    struct tally tasks;
};

/* The name has no control characters. */
struct flame_box {
    const char *name;
    const char *kind; /* NULL for one that is no frame, such as "[truncated]" */
};

struct flame_path {
    ARRAY(struct flame_box) boxes;
    uint64_t count;
    uint64_t on_cpu;
};
typedef ARRAY(struct flame_path) flame_path_array;

void flame_add(struct flame *flame, const struct snapshot *snapshot);
/* Each once, in the order of their names. */
flame_path_array flame_paths(struct flame *flame);

/* How many boxes two paths start with in common. */
size_t flame_shared_depth(const struct flame_path *a, const struct flame_path *b);

/* One line for each path, as flamegraph.pl and speedscope read it. */
void flame_print_folded(FILE *stream, const flame_path_array *paths);

#endif

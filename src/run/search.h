/* Choosing the targets of a run: the operands, and the processes that the plan adds to them. */
#ifndef RUN_SEARCH_H
#define RUN_SEARCH_H

#include "capture/supervisor.h"
#include "run/plan.h"

struct found_target {
    const struct operand *operand; /* NULL if it was not named */
    pid_t id;                      /* 0 for a file */
    pid_t process;                 /* that the id is a thread of, where that matters */
    bool fits_criteria;
    /* For a watch. With the pid, the time tells one process from any other. */
    uint64_t start_time;
    bool has_ended;
};
typedef ARRAY(struct found_target) found_array;

/* In the order of the output. No worker may be busy. On failure the operands are still given. */
bool search_targets(found_array *targets, const struct plan *plan, struct supervisor *supervisor,
                    struct arena *arena, struct error *error);

/* Whether it can find more than the operands. */
bool search_is_open(const struct plan *plan);

/* False if the plan has criteria, and none of these has met them. */
bool search_has_matched(const found_array *targets, const struct plan *plan, struct error *error);

#endif

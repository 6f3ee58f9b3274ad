#include "run/search.h"

#include "base/table.h"
#include "proc/family.h"

struct search {
    const struct plan *plan;
    pid_t keeper; /* a worker's copy of the plan is older than that */
    found_array found;

    /* These are the worker's. */
    struct arena *shared;
    struct arena scratch;
    struct table seen;
};

static void add_descendants(struct search *search, pid_t root)
{
    const tid_array pids = family_descendants(&search->scratch, root);
    ARRAY_EACH (pid, &pids) {
        if (table_add(&search->seen, &search->scratch, 0, (uint64_t)*pid))
            *ARRAY_ADD(search->shared, &search->found) =
                (struct found_target){.id = *pid, .process = *pid};
    }
}

static void add_root(struct search *search, struct found_target root)
{
    *ARRAY_ADD(search->shared, &search->found) = root;
    if (root.process && search->plan->with_descendants)
        add_descendants(search, root.process);
}

static void add_matches(struct search *search)
{
    struct table matches = {0};
    const tid_array pids = criteria_find(&search->plan->criteria, &search->scratch);
    ARRAY_EACH (pid, &pids) {
        table_add(&matches, &search->scratch, 0, (uint64_t)*pid);
        if (table_add(&search->seen, &search->scratch, 0, (uint64_t)*pid))
            add_root(search, (struct found_target){.id = *pid, .process = *pid});
    }
    ARRAY_EACH (found, &search->found)
        found->fits_criteria = table_get(&matches, 0, (uint64_t)found->process);
}

static void identify(struct found_target *found)
{
    struct procfs_stat stat = {0};
    const bool is_alive =
        family_read_stat(found->process, &stat) && !procfs_state_is_dead(stat.state);
    found->start_time = stat.start_time;
    found->has_ended = !is_alive && family_has_ended(found->id);
}

/* This runs in a worker. */
static void search_processes(void *context, struct arena *shared)
{
    struct search *search = context;
    const struct plan *plan = search->plan;
    search->shared = shared;
    ARRAY_EACH (operand, &plan->operands)
        table_add(&search->seen, &search->scratch, 0, (uint64_t)operand->id);
    ARRAY_EACH (operand, &plan->operands) {
        const pid_t process = operand->id ? family_process_of(operand->id) : 0;
        add_root(search,
                 (struct found_target){.operand = operand, .id = operand->id, .process = process});
    }
    if (search->keeper)
        add_descendants(search, search->keeper);
    if (criteria_are_given(&plan->criteria))
        add_matches(search);
    for (size_t i = 0; plan->watch && i < search->found.count; i++)
        identify(&search->found.items[i]);
    arena_free(&search->scratch);
}

bool search_is_open(const struct plan *plan)
{
    return plan->with_descendants || criteria_are_given(&plan->criteria);
}

bool search_targets(found_array *targets, const struct plan *plan, struct supervisor *supervisor,
                    struct arena *arena, struct error *error)
{
    *targets = (found_array){0};
    bool any_process = plan->keeper || criteria_are_given(&plan->criteria);
    ARRAY_EACH (operand, &plan->operands) {
        any_process |= operand->id;
        *ARRAY_ADD(arena, targets) = (struct found_target){.operand = operand, .id = operand->id};
    }
    /* Among several workers, the threads of one process have to be told from other processes. */
    const bool is_needed = search_is_open(plan) || plan->watch;
    if (!any_process || (!is_needed && supervisor_worker_count(supervisor) == 1))
        return true;

    struct search *search = ARENA_NEW(supervisor_begin_errand(supervisor), struct search);
    search->plan = plan;
    search->keeper = plan->keeper;
    const bool done =
        supervisor_run_errand(supervisor, "listing the processes", search_processes, search, error);
    if (done) {
        targets->count = 0;
        ARRAY_EACH (found, &search->found)
            *ARRAY_ADD(arena, targets) = *found;
    }
    supervisor_end_errand(supervisor);
    return done || !is_needed;
}

bool search_has_matched(const found_array *targets, const struct plan *plan, struct error *error)
{
    AUTO_ARENA struct arena arena = {0};
    ARRAY_EACH (target, targets) {
        if (target->fits_criteria)
            return true;
    }
    return !criteria_are_given(&plan->criteria) ||
           FAIL(error, "%s", criteria_explain_absence(&plan->criteria, &arena));
}

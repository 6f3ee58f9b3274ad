#include "cli/settle.h"

#include "base/file.h"
#include "cli/operand.h"

#include <sys/stat.h>

/* A prime, so as not to keep step with a timer of the target's. */
#define DEFAULT_RATE 97.0
#define DEFAULT_WATCH_RATE 1.0

enum { DEFAULT_MAX_CORES = 10 };

struct conflict {
    bool is_given;
    const char *message;
};

static bool has_none_of(const struct conflict *conflicts, size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (conflicts[i].is_given)
            return FAIL(error, "%s", conflicts[i].message);
    }
    return true;
}

static bool settle_criteria(struct plan *plan, struct error *error)
{
    struct criteria *criteria = &plan->criteria;
    /* Beside a target, --all has always been short for --all-threads. */
    if (criteria->all && (plan->operands.count || plan->command)) {
        criteria->all = false;
        plan->all_threads = true;
    }
    if (criteria->all && plan->trace.is_wanted)
        return FAIL(error, "--all stops nothing, and tracing must; choose by --name or --cgroup");
    plan->capture.never_stop |= criteria->all;
    plan->capture.walks_samples = plan->watch || (criteria->all && plan->brief);
    return plan->operands.count || plan->command || criteria_are_given(criteria) ||
           FAIL(error, plan->after ? "--after needs --run and a command"
                                   : "name a process, a core file or a saved snapshot");
}

static bool settle_watching(struct plan *plan, struct error *error)
{
    if (!plan->watch)
        return true;
    ARRAY_EACH (operand, &plan->operands) {
        if (!operand->id || operand->selection.count)
            return FAIL(error, "only a whole process can be watched, and %s is none",
                        operand->text);
    }
    plan->rounds = plan->samples;
    plan->samples = 0;
    plan->rate = plan->rate ? plan->rate : DEFAULT_WATCH_RATE;
    const struct conflict conflicts[] = {
        {plan->trace.is_wanted, "watch or trace, one at a time; leave out --trace"},
        {plan->format->print_flame, "--watch prints text or JSON, and no flame graph"},
        {plan->group, "--watch reports each hang as it comes; leave out --group"},
        {plan->thread_patterns.count, "a hang can be in any thread; leave out --thread"},
        {plan->cpu != CPU_ON_OR_OFF,
         "a hang can be in any thread; leave out --on-cpu and --off-cpu"},
    };
    return has_none_of(conflicts, COUNT_OF(conflicts), error);
}

static bool settle_sampling(struct plan *plan, struct error *error)
{
    if (plan->watch)
        return true;
    if ((plan->rate || (plan->duration && !plan->trace.is_wanted)) && !plan->samples)
        plan->samples = SAMPLES_WITHOUT_END;
    if (!plan->rate)
        plan->rate = DEFAULT_RATE;
    if (plan->samples && plan->capture.locals)
        return FAIL(error, "samples are counted by stack, without variables; leave out --locals");
    if (plan->samples && plan->weight == WEIGHT_BYTES)
        return FAIL(error, "samples have no bytes; --weight bytes needs --trace");
    ARRAY_EACH (operand, &plan->operands) {
        if (plan->samples && !operand->id)
            return FAIL(error,
                        "only a process can be sampled, and %s is a file; --group counts the "
                        "stacks in files",
                        operand->text);
    }
    return true;
}

static bool suits_tracing(const struct plan *plan, struct error *error)
{
    const struct capture_options *capture = &plan->capture;
    const bool is_flame = plan->format->print_flame;
    const struct conflict conflicts[] = {
        {plan->samples, "sample or trace, one at a time; leave out --samples and --rate"},
        {capture->never_stop, "tracing stops a thread at every call; leave out --no-stop"},
        {capture->locals, "calls are counted by stack, without variables; leave out --locals"},
        {capture->tasks, "a suspended task makes no calls; leave out --tasks"},
        {capture->kernel, "a traced call is read as it ends; leave out --kernel"},
        {plan->core_path, "a core is of one moment; leave out --save-core"},
        {plan->check, "a trace has no findings; leave out --check"},
        {plan->thread_patterns.count, "choose the threads to trace by id, as in PID/TID"},
        {plan->trace.each && is_flame, "--each prints text or JSON, and no flame graph"},
        {plan->cpu != CPU_ON_OR_OFF && (!is_flame || plan->weight == WEIGHT_BYTES),
         "in a trace, --on-cpu and --off-cpu choose the time that a flame graph shows"},
    };
    return has_none_of(conflicts, COUNT_OF(conflicts), error);
}

static bool settle_tracing(struct plan *plan, struct error *error)
{
    if (!plan->trace.is_wanted)
        return !(plan->trace.filter || plan->trace.each) ||
               FAIL(error, "--failed, --slower and --each need --trace");
    if (!suits_tracing(plan, error))
        return false;
    ARRAY_EACH (operand, &plan->operands) {
        if (!operand->id)
            return FAIL(error, "only a process can be traced, and %s is %s", operand->text,
                        access(operand->path, F_OK) == 0
                            ? "a file; a saved trace is read without --trace"
                            : "none; a list of calls goes after an equals sign, --trace=CALLS");
    }
    /* Threads would wait for the download. */
    plan->capture.search.fetch_debug_files = false;
    return true;
}

static bool settle_command(struct plan *plan, struct error *error)
{
    if (!plan->command)
        return !plan->after || FAIL(error, "--after needs --run and a command");
    if (!*plan->command)
        return FAIL(error, "--run needs a command");
    if (plan->operands.count)
        return FAIL(error, "--run starts the only target; leave out %s",
                    plan->operands.items->text);
    const bool is_profiled = plan->samples || plan->trace.is_wanted;
    const struct conflict conflicts[] = {
        {criteria_are_given(&plan->criteria),
         "--run starts the only target; leave out --name and --cgroup"},
        {plan->after && is_profiled,
         "--after takes one snapshot; leave out --trace, --samples, --rate and --duration"},
        {!is_profiled && !plan_guards_command(plan),
         "--run needs --after, --watch, --trace, --samples, --rate or --duration before it"},
    };
    plan->with_descendants |= plan_guards_command(plan);
    return has_none_of(conflicts, COUNT_OF(conflicts), error);
}

static bool are_one_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool spares_inputs(const struct plan *plan, const char *option, const char *output_path,
                          struct error *error)
{
    struct stat output;
    if (!output_path || stat(output_path, &output) != 0 || !S_ISREG(output.st_mode))
        return true;
    ARRAY_EACH (operand, &plan->operands) {
        const char *path = operand->path;
        struct stat input;
        if (path &&
            (same_text(path, "-") ? fstat(STDIN_FILENO, &input) : stat(path, &input)) == 0 &&
            are_one_file(&input, &output))
            return FAIL(error, "%s %s would replace a file that is to be read", option,
                        output_path);
    }
    return true;
}

/* Whether writing to the path would meet the report, even if no file is there yet. */
static bool meets_report(const struct plan *plan, const char *path, struct arena *arena)
{
    const char *report = plan->output_path;
    struct stat ours;
    struct stat theirs;
    if (stat(path, &ours) == 0)
        return (report ? stat(report, &theirs) : fstat(STDOUT_FILENO, &theirs)) == 0 &&
               are_one_file(&ours, &theirs);
    return report && same_text(path_last_component(path), path_last_component(report)) &&
           stat(path_directory(arena, path), &ours) == 0 &&
           stat(path_directory(arena, report), &theirs) == 0 && are_one_file(&ours, &theirs);
}

static bool settle_several_cores(struct plan *plan, struct error *error)
{
    struct stat status;
    if (stat(plan->core_path, &status) == 0 && !S_ISREG(status.st_mode))
        return FAIL(error,
                    "several cores are named FILE, FILE.2 and so on, and %s is no regular file",
                    plan->core_path);
    ARRAY_EACH (operand, &plan->operands) {
        if (!operand->id)
            return FAIL(error, "the core of a file is saved alone; leave out %s", operand->text);
    }
    plan->max_cores = plan->max_cores ? plan->max_cores : DEFAULT_MAX_CORES;
    return true;
}

static bool settle_saving(struct plan *plan, struct arena *arena, struct error *error)
{
    if (!plan->core_path)
        return !plan->max_cores || FAIL(error, "--max-cores needs --save-core");
    const bool saves_several =
        plan->max_cores || plan->watch || plan->after || criteria_are_given(&plan->criteria);
    if (saves_several && !settle_several_cores(plan, error))
        return false;
    if (!saves_several && (plan->operands.count > 1 || plan->with_descendants))
        return FAIL(error, "a core is of one process; give --save-core one target, and no --tree");
    if (plan->samples)
        return FAIL(error, "a core is of one moment; leave out --samples and --rate");
    if (meets_report(plan, plan->core_path, arena))
        return FAIL(error, "the core and the report would go to the same file; see -o");
    return spares_inputs(plan, "--save-core", plan->core_path, error);
}

bool settle_plan(struct plan *plan, struct arena *arena, struct error *error)
{
    if (!settle_criteria(plan, error))
        return false;
    ARRAY_EACH (operand, &plan->operands) {
        if (!operand_parse(operand, arena, operand->text, error))
            return false;
    }
    if (plan->weight != WEIGHT_COUNT && !plan->format->print_flame)
        return FAIL(error,
                    "--weight is for flame graphs; give --format svg, folded, speedscope or pprof");
    if (plan->format->has_all_frames)
        plan->view = VIEW_ALL;
    return settle_watching(plan, error) && settle_sampling(plan, error) &&
           settle_tracing(plan, error) && settle_command(plan, error) &&
           settle_saving(plan, arena, error) && spares_inputs(plan, "-o", plan->output_path, error);
}

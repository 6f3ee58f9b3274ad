#include "cli/inspect.h"

#include "base/utf8.h"
#include "capture/supervisor.h"
#include "cli/operand.h"
#include "cli/report.h"
#include "cli/sample.h"
#include "cli/saved.h"
#include "input/scratch.h"

struct run {
    const struct options *options;
    struct supervisor *supervisor;
    struct report report;
};

static bool inspect_process(struct run *run, const struct operand *operand, struct error *error)
{
    const struct capture_request request = {.id = operand->id, .selection = operand->selection};
    const struct snapshot *snapshot = supervisor_take(run->supervisor, &request, error);
    if (snapshot)
        report_snapshot(&run->report, operand->text, snapshot);
    return snapshot;
}

static bool inspect_core(struct run *run, const struct operand *operand, struct input *input,
                         struct error *error)
{
    AUTO_CLOSE int stored = -1;
    if (!input->is_plain_file &&
        (stored = scratch_store(input, run->options->max_unpacked, error)) < 0)
        return false;
    const struct capture_request request = {.core_fd = stored >= 0 ? stored : input->fd,
                                            .selection = operand->selection};
    struct snapshot *snapshot = supervisor_take(run->supervisor, &request, error);
    if (!snapshot) {
        if (*input->damage.message)
            report_failure(&run->report, operand->text, input->damage.message);
        return false;
    }

    struct arena *arena = supervisor_arena(run->supervisor);
    snapshot->core_file = utf8_repair(arena, operand->path);
    if (*input->damage.message)
        snapshot_remark(&snapshot->warnings, arena, "input-damaged", "%s", input->damage.message);
    report_snapshot(&run->report, operand->text, snapshot);
    return true;
}

static bool inspect_file(struct run *run, const struct operand *operand, struct error *error)
{
    AUTO_INPUT struct input input = {0};
    if (!input_open(&input, operand->path, error))
        return false;
    if (!input_is_elf(&input))
        return saved_report(&run->report, operand, &input, error);
    return inspect_core(run, operand, &input, error);
}

static void inspect_each(struct run *run, struct arena *arena)
{
    run->supervisor = supervisor_create(&run->options->capture);
    ARRAY_EACH (text, &run->options->operands) {
        struct error error;
        struct operand operand;
        if (!operand_parse(&operand, arena, *text, &error) ||
            !(operand.id ? inspect_process : inspect_file)(run, &operand, &error))
            report_failure(&run->report, *text, error.message);
        supervisor_drop_snapshots(run->supervisor);
        if (!report_is_writable(&run->report))
            break;
    }
    supervisor_destroy(run->supervisor);
}

/* Checks them all, and keeps those that are to be sampled. */
static bool check_operands(operand_array *sampled, const struct options *options,
                           struct arena *arena, struct error *error)
{
    ARRAY_EACH (text, &options->operands) {
        struct operand operand;
        if (!operand_parse(&operand, arena, *text, error))
            return false;
        if (options->samples && !operand.id)
            return FAIL(error,
                        "only a process can be sampled, and %s is a file; --group counts the "
                        "stacks in files",
                        *text);
        if (options->samples)
            *ARRAY_ADD(arena, sampled) = operand;
    }
    return true;
}

enum exit_status inspect_targets(const struct options *options, struct arena *arena)
{
    struct error error;
    operand_array sampled = {0};
    if (!check_operands(&sampled, options, arena, &error)) {
        complain(NULL, error.message);
        return EXIT_USAGE;
    }
    struct run run = {.options = options};
    if (!report_open(&run.report, options, arena, &error)) {
        complain(NULL, error.message);
        return EXIT_NOTHING;
    }
    if (options->samples)
        sample_targets(&run.report, &sampled);
    else
        inspect_each(&run, arena);
    return report_close(&run.report);
}

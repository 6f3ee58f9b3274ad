#include "run/report.h"

#include "run/saved_core.h"
#include "run/selection.h"
#include "snapshot/verdicts.h"

void complain(const char *subject, const char *message)
{
    const struct pen pen = {.stream = stderr};
    pen_format(&pen, INK_PLAIN, "pyperlstack: %s%s%s", subject ? subject : "", subject ? ": " : "",
               message);
    pen_newline(&pen);
}

static bool wants_colour(enum colour_choice choice, FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    if (choice != COLOUR_AUTO)
        return choice == COLOUR_ALWAYS;
    return !(refusal && *refusal) && !same_text(getenv("TERM"), "dumb") && isatty(fileno(stream));
}

static bool suits_format(const struct report *report, struct error *error)
{
    const struct format *format = report->plan->format;
    return !format->is_binary || !isatty(fileno(report->destination.stream)) ||
           FAIL(error, "%s is a binary format, and is not written to a terminal; give -o FILE",
                format->name);
}

static bool open_output(struct report *report, struct arena *arena, struct error *error)
{
    const struct plan *plan = report->plan;
    if (plan->writes_to_stderr)
        return destination_open_stderr(&report->destination, error);
    if (plan->watch && plan->output_path)
        return destination_open_log(&report->destination, plan->output_path, error);
    return destination_open(&report->destination, arena, plan->output_path, error);
}

bool report_open(struct report *report, const struct plan *plan, struct arena *arena,
                 struct error *error)
{
    *report = (struct report){
        .plan = plan,
        .groups.store.view = plan->view,
        .flame = {.store = {.view = plan->view, .marks_collections = true},
                  .weight = plan->weight,
                  .cpu = plan->cpu},
        .progress = progress_begin(),
    };
    if (!open_output(report, arena, error))
        return false;
    if (!suits_format(report, error) ||
        (plan->core_path && !plan->max_cores &&
         !destination_open_private(&report->core, arena, plan->core_path, error))) {
        destination_close(&report->destination, false, &(struct error){0});
        return false;
    }
    FILE *stream = report->destination.stream;
    report->pen = (struct pen){stream,
                               wants_colour(plan->colour, stream),
                               plan->view,
                               plan->brief || plan->trace.each,
                               plan->all_threads,
                               plan->capture.tasks,
                               plan->watch};
    return true;
}

bool report_is_deferred(const struct report *report)
{
    return report->plan->group || report->plan->format->print_flame;
}

static void begin_item(struct report *report)
{
    progress_clear(&report->progress);
    if (report->printed && report->plan->format->between)
        fputs(report->plan->format->between, report->destination.stream);
    report->printed = true;
}

static void print_snapshot(struct report *report, const struct snapshot *snapshot)
{
    begin_item(report);
    report->plan->format->print_snapshot(&report->pen, snapshot);
    destination_flush(&report->destination);
}

/* JSON keeps everything, and whoever has selected threads wants to see them. */
static bool leaves_out_idlers(const struct plan *plan, const struct snapshot *snapshot,
                              bool is_grouped)
{
    /* The text of a trace or of one snapshot folds them itself. */
    const bool counts_stacks = plan->format->print_flame || snapshot->sampling.samples ||
                               (is_grouped && !snapshot->trace.processes);
    const bool has_selection =
        plan->thread_patterns.count || (snapshot->unselected.count && !snapshot->sampling.only);
    return counts_stacks && !has_selection && !plan->all_threads && !plan->format->has_all_frames;
}

static void pass_to_format(struct report *report, const struct snapshot *snapshot,
                           struct arena *arena)
{
    const struct plan *plan = report->plan;
    const bool is_grouped = plan->group || snapshot->was_grouped;
    struct idlers idlers = {0};
    struct snapshot shown = focus_on_cpu(arena, snapshot, plan->cpu);
    if (leaves_out_idlers(plan, snapshot, is_grouped))
        shown = focus_on_work(arena, &shown,
                              plan->format->print_flame ? &report->flame.idlers
                              : is_grouped              ? &report->groups.idlers
                                                        : &idlers);
    if (idlers.threads) {
        shown.notes.capacity = 0; /* it is not ours to grow in place */
        *ARRAY_ADD(arena, &shown.notes) = (struct remark){.message = idlers_words(arena, &idlers)};
    }
    if (plan->format->print_flame)
        flame_add(&report->flame, &shown);
    else if (is_grouped)
        groups_add(&report->groups, &shown);
    else
        print_snapshot(report, &shown);
}

void report_snapshot(struct report *report, const char *subject, const struct snapshot *snapshot)
{
    const struct plan *plan = report->plan;
    AUTO_ARENA struct arena arena = {0};
    const struct snapshot selected = select_by_name(&arena, snapshot, &plan->thread_patterns);
    if (snapshot->trace.processes && plan->thread_patterns.count) {
        report_failure(report, subject, "a trace does not tell threads apart; leave out --thread");
    } else if (!selected.threads.count && plan->thread_patterns.count) {
        report->any_without_match = true;
    } else if (plan->cpu != CPU_ON_OR_OFF && !focus_knows_cpu(&selected)) {
        report_failure(
            report, subject,
            "a core does not say which threads were on a CPU; leave out --on-cpu and --off-cpu");
    } else {
        pass_to_format(report, &selected, &arena);
        report->snapshots++;
        ARRAY_EACH (finding, &selected.findings)
            report->any_alarm |= finding_is_alarming(finding);
    }
    ARRAY_EACH (warning, &selected.warnings)
        report_failure(report, subject, warning->message);
}

void report_call(struct report *report, const struct one_call *call)
{
    report->plan->format->print_call(&report->pen, call);
    report->printed = true;
}

static void close_core(struct report *report, bool keep)
{
    struct error error;
    const bool is_written = destination_close(&report->core, keep, &error);
    report->core.stream = NULL;
    report->has_saved_core = keep && is_written;
    if (!is_written)
        report_failure(report, NULL, error.message);
}

void report_save_core(struct report *report, const struct snapshot *snapshot,
                      const struct image *image)
{
    if (!image || !report->core.stream)
        return;
    saved_core_write(report->core.stream, &report->plan->capture, snapshot, image);
    close_core(report, true);
}

void report_summary(struct report *report, const char *line)
{
    if (!report->plan->format->between || report_is_deferred(report)) {
        complain(NULL, line);
        return;
    }
    begin_item(report);
    pen_text(&report->pen, INK_PLAIN, line);
    pen_newline(&report->pen);
}

void report_if_unsampled(struct report *report, const struct snapshot *snapshot)
{
    AUTO_ARENA struct arena arena = {0};
    ARRAY_EACH (note, &snapshot->notes) {
        if (report->has_told_of_refusal || !same_text(note->code, "perf-refused"))
            continue;
        report->has_told_of_refusal = true;
        complain(NULL,
                 arena_format(&arena, "a hang that spins can be missed, since %s", note->message));
    }
}

void report_failure(struct report *report, const char *subject, const char *message)
{
    progress_clear(&report->progress);
    complain(subject, message);
    report->incomplete = true;
}

bool report_is_writable(const struct report *report)
{
    return !report->destination.cause;
}

/* Not every format has room for a remark, so standard error gets it too. */
static bool print_flame(struct report *report)
{
    struct flame_graph graph;
    struct error error;
    if (!flame_finish(&report->flame, &graph, &error) ||
        !report->plan->format->print_flame(report->destination.stream, &graph, &error)) {
        complain(NULL, error.message);
        return false;
    }
    if (graph.omission)
        complain(NULL, graph.omission);
    if (!flame_width(&graph.total, graph.weight))
        complain(NULL, "there is nothing to draw with these options");
    return true;
}

static void print_deferred(struct report *report)
{
    const struct format *format = report->plan->format;
    if (format->print_flame) {
        if (!print_flame(report))
            report->snapshots = 0;
    } else if (report->groups.origins.count) {
        groups_finish(&report->groups);
        begin_item(report);
        format->print_groups(&report->pen, &report->groups);
    }
}

enum exit_status report_close(struct report *report)
{
    progress_clear(&report->progress);
    if (report->snapshots)
        print_deferred(report);
    else if (report->any_without_match)
        complain(NULL, "no thread has a name that --thread matches; the pattern is a glob for the "
                       "whole name, such as 'worker*'");
    if (report->core.stream)
        close_core(report, false);
    groups_free(&report->groups);
    stack_store_free(&report->flame.store);

    const struct plan *plan = report->plan;
    const bool has_answer = report->snapshots || (report->has_answer && !plan->format->print_flame);
    struct error error;
    if (!destination_close(&report->destination, has_answer, &error)) {
        /* A reader that has seen enough, as head has, is no news. */
        if (report->destination.cause != EPIPE)
            complain(NULL, error.message);
        return EXIT_NOTHING;
    }
    if (!has_answer || (plan->core_path && !plan->max_cores && !report->has_saved_core))
        return EXIT_NOTHING;
    if (plan->check && report->any_alarm)
        return EXIT_ALARM;
    return report->incomplete ? EXIT_INCOMPLETE : EXIT_COMPLETE;
}

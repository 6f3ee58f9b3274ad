#include "run/run.h"

#include "base/progress.h"
#include "base/utf8.h"
#include "diagnose/diagnose.h"
#include "input/scratch.h"
#include "run/command.h"
#include "run/conclude.h"
#include "run/cores.h"
#include "run/follow.h"
#include "run/guard.h"
#include "run/interruption.h"
#include "run/saved.h"
#include "run/saved_core.h"
#include "run/search.h"
#include "run/selection.h"
#include "run/subject.h"
#include "run/survey.h"
#include "run/tracing.h"
#include "run/watch.h"

#include <inttypes.h>

#define TIME_BETWEEN_SEARCHES SECOND
/* After an interruption: for how long last samples are begun, and for how long they are awaited. */
#define TIME_TO_WIND_UP (500 * MILLISECOND)
#define TIME_TO_GIVE_UP (2 * SECOND)

typedef ARRAY(struct subject *) subject_list;

struct run {
    const struct plan *plan;
    struct arena *arena;
    struct supervisor *supervisor;
    struct report report;
    struct survey survey;

    subject_list subjects;
    struct table by_id;
    struct table by_process; /* the first subject of each */
    nanoseconds latest_search;

    /* With the workers, the oldest first. Answers are taken in this order, as output needs them. */
    struct subject *asked[MOST_WORKERS];
    size_t asked_count;
    bool must_read_alone; /* the last core was unpacked, and another might not fit on the disk */

    uint64_t rounds;
    nanoseconds end; /* of --duration, or 0 */
    struct schedule schedule;
    struct interruption interruption;
};

static void add_subject(struct run *run, const struct found_target *found)
{
    const bool is_new = table_add(&run->by_id, run->arena, 0, (uint64_t)found->id);
    if (run->rounds && !is_new)
        return;
    struct subject *subject = subject_create(run->arena, run->plan, found, run->rounds);
    *ARRAY_ADD(run->arena, &run->subjects) = subject;
    if (!found->id)
        return;
    /* A process stays with one worker, which keeps what it has learnt and alone stops it. */
    void **cell = table_cell(&run->by_process, run->arena, 0, (uint64_t)found->process);
    const struct subject *first = *cell;
    subject->worker = first ? first->worker : supervisor_next_worker(run->supervisor);
    *cell = subject;
}

static void choose_targets(struct run *run)
{
    AUTO_ARENA struct arena arena = {0};
    found_array targets;
    struct error error;
    if (!search_targets(&targets, run->plan, run->supervisor, &arena, &error) ||
        (!run->rounds && !search_has_matched(&targets, run->plan, &error)))
        report_failure(&run->report, NULL, error.message);
    supervisor_expect(run->supervisor, targets.count);
    ARRAY_EACH (target, &targets)
        add_subject(run, target);
    run->latest_search = clock_now();
}

static void label_core(const struct subject *subject, struct snapshot *snapshot,
                       struct arena *arena)
{
    snapshot->core_file = utf8_repair(arena, subject->operand->path);
    ARRAY_EACH (damage, &subject->damage)
        snapshot_remark(&snapshot->warnings, arena, "input-damaged", "%s", *damage);
}

static void report_core(struct run *run, struct subject *subject, const struct answer *answer)
{
    AUTO_ARENA struct arena arena = {0};
    struct snapshot *snapshot = answer->snapshot;
    close_fd(&subject->request.core_fd);
    if (!snapshot) {
        ARRAY_EACH (damage, &subject->damage)
            report_failure(&run->report, subject->name, *damage);
        report_failure(&run->report, subject->name, answer->error.message);
        return;
    }
    label_core(subject, snapshot, &arena);
    diagnose(&snapshot, 1, &arena);
    report_save_core(&run->report, snapshot, answer->image);
    report_snapshot(&run->report, subject->name, snapshot);
}

static void take_answer(struct run *run)
{
    struct subject *subject = run->asked[0];
    memmove(run->asked, run->asked + 1, --run->asked_count * sizeof(struct subject *));
    const struct answer *answer;
    while (!(answer = supervisor_await(run->supervisor, subject->worker))) {
        if (interruption_is_older(&run->interruption, TIME_TO_GIVE_UP)) {
            supervisor_abandon(run->supervisor, subject->worker);
            return;
        }
    }
    if (subject->request.id)
        subject_record(subject, answer);
    else
        report_core(run, subject, answer);
    if (!subject->last)
        supervisor_drop_answer(run->supervisor, subject->worker);
}

static void take_answers(struct run *run, size_t most_left)
{
    while (run->asked_count > most_left)
        take_answer(run);
}

static void ask(struct run *run, struct subject *subject)
{
    while (supervisor_is_busy(run->supervisor, subject->worker))
        take_answer(run);
    supervisor_ask(run->supervisor, subject->worker, &subject->request, &subject->setbacks);
    run->asked[run->asked_count++] = subject;
}

/* Returns whether another is called for. An interruption ends it, and calls for a last one, since
 * only the last sample finds out what the threads wait for. */
static bool take_round(struct run *run)
{
    const nanoseconds time = clock_now();
    const bool is_last = run->interruption.time || (run->end && time >= run->end);
    ARRAY_EACH (subject, &run->subjects) {
        if (interruption_is_older(&run->interruption, is_last ? TIME_TO_WIND_UP : 0))
            break;
        if (subject_prepare(*subject, time, is_last))
            ask(run, *subject);
    }
    take_answers(run, 0);
    run->rounds++;

    bool more = false;
    ARRAY_EACH (subject, &run->subjects)
        more |= subject_wants_more(*subject);
    return more && !is_last;
}

static void show_progress(const struct run *run, struct progress *progress)
{
    const uint64_t wanted = run->plan->samples;
    if (wanted == SAMPLES_WITHOUT_END)
        progress_show(progress, "%" PRIu64 " samples; Ctrl-C ends and reports", run->rounds);
    else
        progress_show(progress, "%" PRIu64 " of %" PRIu64 " samples; Ctrl-C ends and reports",
                      MIN(run->rounds, wanted), wanted);
}

static void take_rounds(struct run *run)
{
    const struct plan *plan = run->plan;
    bool more = take_round(run);
    run->schedule = (struct schedule){plan->rate, clock_now()};
    run->end = plan->duration ? run->schedule.origin + plan->duration : 0;
    AUTO_PROGRESS struct progress progress =
        more && !plan->command ? progress_begin() : (struct progress){0};
    for (; more; more = take_round(run)) {
        show_progress(run, &progress);
        if (search_is_open(plan) && run->rounds < plan->samples && !run->interruption.time &&
            clock_now() - run->latest_search >= TIME_BETWEEN_SEARCHES)
            choose_targets(run);
        const nanoseconds due = schedule_next(&run->schedule, clock_now());
        interruption_rest(&run->interruption, run->end ? MIN(due, run->end) : due);
    }
}

/* Together, since a deadlock can span them. */
static void diagnose_processes(struct run *run)
{
    ARRAY(struct snapshot *) snapshots = {0};
    ARRAY_EACH (subject, &run->subjects) {
        struct snapshot *last = (*subject)->last;
        if (last)
            *ARRAY_ADD(run->arena, &snapshots) = last;
        /* It serves only to suggest them. */
        if (last && (run->plan->with_descendants || run->plan->criteria.all))
            last->child_count = 0;
    }
    if (!run->plan->never_follow && !run->interruption.time)
        follow_waits(snapshots.items, snapshots.count, run->supervisor, run->arena);
    conclude_live(snapshots.items, snapshots.count, run->supervisor, run->plan->capture.timeout,
                  run->arena);
}

static bool report_record(struct run *run, struct subject *subject, struct snapshot *record,
                          struct arena *arena, struct error *error)
{
    take_answers(run, 0);
    close_fd(&subject->request.core_fd);
    if (run->plan->core_path)
        return FAIL(error, "this is a saved core already; copy it, or give --reread too");
    label_core(subject, record, arena);
    const struct snapshot selected = select_by_id(arena, record, &subject->request.selection);
    if (!selected.threads.count && subject->request.selection.count)
        return FAIL(error, NO_SUCH_THREAD);
    report_snapshot(&run->report, subject->name, &selected);
    return true;
}

static bool read_core(struct run *run, struct subject *subject, struct input *input,
                      struct error *error)
{
    AUTO_ARENA struct arena arena = {0};
    const struct plan *plan = run->plan;
    struct capture_request *request = &subject->request;
    request->core_fd = input->is_plain_file ? take_fd(&input->fd)
                                            : scratch_store(input, plan->max_unpacked, error);
    if (request->core_fd < 0)
        return false;
    if (*input->damage.message)
        *ARRAY_ADD(run->arena, &subject->damage) = arena_string(run->arena, input->damage.message);

    struct error fault = {0};
    struct snapshot *record =
        plan->reread ? NULL : saved_core_read(request->core_fd, &plan->capture, &arena, &fault);
    if (record)
        return report_record(run, subject, record, &arena, error);
    if (*fault.message)
        *ARRAY_ADD(run->arena, &subject->damage) =
            arena_format(run->arena, "%s, so it is read like any other core", fault.message);

    /* Root stores anybody's cores packed, and the user in one may be a container's root. */
    const bool owner_unknown = !input->is_plain_file && input->owner == 0;
    request->core_owner = owner_unknown ? NOBODY : input->owner;
    request->core_group = owner_unknown ? NOBODY : input->group;
    subject->worker = supervisor_next_worker(run->supervisor);
    ask(run, subject);
    run->must_read_alone = !input->is_plain_file && scratch_is_large(request->core_fd);
    return true;
}

static bool read_file(struct run *run, struct subject *subject, struct error *error)
{
    AUTO_INPUT struct input input = {0};
    take_answers(run, run->must_read_alone ? 0 : supervisor_worker_count(run->supervisor) - 1);
    const bool is_open = input_open(&input, subject->operand->path, error);
    if (is_open && input_is_elf(&input))
        return read_core(run, subject, &input, error);
    take_answers(run, 0);
    if (is_open && run->plan->core_path)
        return FAIL(error, "only a process or a core has memory to save, and this is neither");
    return is_open && saved_report(&run->report, subject->operand, &input, error);
}

/* A stable sort, the most telling first. */
static subject_list order_by_concern(const struct run *run)
{
    subject_list ordered = {0};
    for (enum concern concern = 0; concern < CONCERNS; concern++) {
        ARRAY_EACH (subject, &run->subjects) {
            if (((*subject)->last ? concern_of((*subject)->last) : CONCERN_NONE) == concern)
                *ARRAY_ADD(run->arena, &ordered) = *subject;
        }
    }
    return ordered;
}

static void save_cores(struct run *run)
{
    const subject_list ordered = order_by_concern(run);
    ARRAY_EACH (subject, &ordered) {
        if ((*subject)->last && survey_admits(&(struct survey){0}, *subject))
            cores_save(&run->report, (*subject)->last, (*subject)->image, run->arena);
    }
}

static void report_in_turn(struct run *run)
{
    size_t files = 0;
    size_t files_read = 0;
    ARRAY_EACH (subject, &run->subjects)
        files += !(*subject)->request.id;
    if (!files)
        supervisor_dismiss_workers(run->supervisor);

    ARRAY_EACH (subject, &run->subjects) {
        struct error error;
        if (!report_is_writable(&run->report))
            break;
        if ((*subject)->request.id) {
            take_answers(run, 0);
            if (survey_admits(&run->survey, *subject))
                subject_report(*subject, &run->schedule, run->interruption.time, &run->report);
            else if ((*subject)->last)
                report_if_unsampled(&run->report, (*subject)->last);
            continue;
        }
        if (files > 1)
            progress_show_share(&run->report.progress, files_read++, files, "files");
        if (!read_file(run, *subject, &error)) {
            take_answers(run, 0);
            report_failure(&run->report, (*subject)->name, error.message);
        }
    }
    take_answers(run, 0);
    supervisor_dismiss_workers(run->supervisor);
}

/* Whoever reads the log of a job is not to search a whole tree for the cause. */
static bool puts_hangs_first(const struct plan *plan)
{
    return (plan->criteria.all && plan->brief) || (plan->after && plan->format == formats);
}

static void inspect(struct run *run)
{
    choose_targets(run);
    take_rounds(run);
    if (run->interruption.time)
        command_forward(&run->interruption.cause);
    diagnose_processes(run);
    if (run->plan->max_cores)
        save_cores(run);
    if (puts_hangs_first(run->plan))
        run->subjects = order_by_concern(run);
    report_in_turn(run);
    if (run->subjects.count)
        survey_report(&run->survey, &run->report);
    ARRAY_EACH (subject, &run->subjects)
        subject_free(*subject);
}

static bool open_report(struct run *run)
{
    struct error error;
    const struct plan *plan = run->plan;
    if ((!plan->max_cores || plan->keeper || cores_can_be_saved(plan, &error)) &&
        report_open(&run->report, plan, run->arena, &error))
        return true;
    complain(NULL, error.message);
    return false;
}

/* Only now, since the command may have made the directory. The stacks are not to be lost for it. */
static bool open_last_report(struct run *run, struct plan *plan)
{
    if (open_report(run))
        return true;
    plan->writes_to_stderr = true;
    plan->format = plan->format->is_binary ? formats : plan->format;
    return open_report(run);
}

static void report_overdue(struct run *run)
{
    const struct plan *plan = run->plan;
    /* Another format than text is for a program to read. */
    if (!plan->writes_to_stderr || plan->format == formats)
        complain(*plan->command,
                 arena_format(run->arena,
                              "still running after %g s, so it and its descendants are killed",
                              (double)plan->after / SECOND));
    /* The worker may have been killed while it slept, which is not to cost the report. */
    supervisor_forget(run->supervisor);
    inspect(run);
}

static int run_guarded(struct run *run, struct plan *plan)
{
    struct guard guard;
    struct error error;
    bool has_report = plan->watch && open_report(run);
    if (plan->watch && !has_report)
        return EXIT_NOTHING;
    run->supervisor = supervisor_create(&plan->capture, 1);
    if (!guard_start(&guard, plan, run->supervisor, &error)) {
        complain(NULL, error.message);
        supervisor_destroy(run->supervisor);
        return EXIT_NOTHING;
    }
    plan->keeper = guard.news.keeper;
    if (plan->watch) {
        guard_insure_deadline(&guard);
        watch_run(plan, run->supervisor, &guard, &run->report);
    }
    guard_rest(&guard, 0);
    if (guard.is_overdue) {
        guard_doom(&guard);
        has_report = has_report || open_last_report(run, plan);
        if (has_report)
            report_overdue(run);
    }
    const bool is_alarmed = has_report && report_close(&run->report) == EXIT_ALARM;
    const int status = guard_finish(&guard, run->supervisor);
    return status == EXIT_COMPLETE && is_alarmed ? EXIT_ALARM : status;
}

/* The tracer takes only operands, and needs a worker that is new. */
static void turn_matches_into_operands(struct run *run, struct plan *plan)
{
    struct plan roots = *plan;
    roots.with_descendants = false;
    struct supervisor *supervisor = supervisor_create(&roots.capture, 1);
    found_array targets;
    struct error error;
    if (!search_targets(&targets, &roots, supervisor, run->arena, &error) ||
        !search_has_matched(&targets, &roots, &error))
        report_failure(&run->report, NULL, error.message);
    supervisor_destroy(supervisor);
    ARRAY_EACH (target, &targets) {
        if (!target->operand)
            *ARRAY_ADD(run->arena, &plan->operands) = (struct operand){
                .text = arena_format(run->arena, "%d", target->id), .id = target->id};
    }
}

int run_plan(const struct plan *given)
{
    AUTO_ARENA struct arena arena = {0};
    struct plan plan = *given;
    struct run run = {.plan = &plan, .arena = &arena};
    if (plan_guards_command(&plan))
        return run_guarded(&run, &plan);
    struct command command = {.gate = -1};
    struct error error;
    if (!open_report(&run))
        return EXIT_NOTHING;
    if (plan.command && !command_start(&command, plan.command, &error))
        report_failure(&run.report, NULL, error.message);
    /* A file size limit is an error like a full disk. The command is not to inherit that. */
    signal(SIGXFSZ, SIG_IGN);
    if (plan.samples)
        interruption_listen(&run.interruption);
    if (command.pid && (plan.trace.is_wanted || command_open_gate(&command)))
        *ARRAY_ADD(&arena, &plan.operands) =
            (struct operand){.text = *plan.command, .id = command.pid};

    const bool has_criteria = criteria_are_given(&plan.criteria);
    if (plan.trace.is_wanted && has_criteria)
        turn_matches_into_operands(&run, &plan);

    const size_t most_targets = search_is_open(&plan) ? SIZE_MAX : plan.operands.count;
    run.supervisor = supervisor_create(&plan.capture, plan.watch ? 1 : most_targets);
    if (plan.watch)
        watch_run(&plan, run.supervisor, NULL, &run.report);
    else if (plan.trace.is_wanted && plan.operands.count)
        tracing_run(&plan, &command, run.supervisor, &run.report);
    else if (!plan.trace.is_wanted && (plan.operands.count || has_criteria))
        inspect(&run);
    supervisor_destroy(run.supervisor);
    interruption_stop_listening(&run.interruption);
    const enum exit_status status = report_close(&run.report);
    return command.pid ? command_await(&command) : (int)status;
}

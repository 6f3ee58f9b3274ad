/*
 * To trace a thread takes one stop, which it may notice like a signal. So each is left alone, and
 * not even seized, until it is seen to compute or to sleep in a call that will go on as it was.
 */
#include "proc/family.h"
#include "proc/procfs_process.h"
#include "proc/procfs_thread.h"
#include "proc/rest.h"
#include "target/cpu.h"
#include "trace/seizure.h"
#include "trace/tracer.h"

#include <sys/ptrace.h>

static bool is_given_up(struct tracer *tracer, pid_t id)
{
    return table_get(&tracer->given_up, 0, (uint64_t)id);
}

static void give_up(struct tracer *tracer, pid_t id)
{
    table_add(&tracer->given_up, &tracer->arena, 0, (uint64_t)id);
}

static pid_t tracer_of(struct tracer *tracer, pid_t tid)
{
    return (pid_t)procfs_status_last_number(family_status(&tracer->scratch, tid), "TracerPid");
}

static pid_t inner_tid_in(const char *status, pid_t tid)
{
    const pid_t inner = (pid_t)procfs_status_last_number(status, "NSpid");
    return inner ? inner : tid;
}

static void add_threads(struct tracer *tracer, struct process *process)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_CLOSE int directory = procfs_open(process->pid);
    const tid_array tids = procfs_list_threads(&arena, directory);
    ARRAY_EACH (tid, &tids) {
        struct procfs_stat stat;
        if (tracee_find(tracer, *tid) || is_given_up(tracer, *tid) ||
            !procfs_read_stat(directory, *tid, &stat) || !procfs_has_user_stack(&stat))
            continue;
        const pid_t inner_tid = inner_tid_in(family_status(&arena, *tid), *tid);
        if (selection_holds(&process->selection, *tid, inner_tid))
            tracee_add(tracer, process, *tid, TRACEE_WAITING)->inner_tid = inner_tid;
    }
}

static bool is_free(struct tracer *tracer, pid_t id, struct error *error)
{
    const pid_t pid = family_process_of(id);
    const pid_t other = tracer_of(tracer, id);
    struct procfs_stat stat = {.name = "another program"};
    if (pid == getpid() || pid == getppid())
        return FAIL(error, "this is pyperlstack itself");
    if (!other || other == tracer->tid)
        return true;
    family_read_stat(other, &stat);
    return FAIL(error,
                "%s (%d) is tracing it, and a process can have only one tracer; --samples reads it "
                "all the same",
                stat.name, other);
}

static bool admit_process(struct tracer *tracer, pid_t id, const struct process *parent,
                          struct thread_selection selection, struct error *error)
{
    struct process *process =
        is_free(tracer, id, error) ? process_add(tracer, id, parent, error) : NULL;
    if (!process)
        return false;
    process->selection = selection;
    process->awaits_exec = !parent && tracer->job->gate >= 0;
    add_threads(tracer, process);
    const bool has_threads = process->threads;
    process_remove_if_empty(tracer, process);
    return has_threads || FAIL(error, NO_SUCH_THREAD);
}

/* The ranges of both, or none if either stands for every thread. */
static struct thread_selection join(struct arena *arena, struct thread_selection a,
                                    struct thread_selection b)
{
    if (!a.count || !b.count)
        return (struct thread_selection){0};
    struct thread_range *ranges = ARENA_NEW_ARRAY(arena, struct thread_range, a.count + b.count);
    memcpy(mempcpy(ranges, a.ranges, a.count * sizeof *ranges), b.ranges, b.count * sizeof *ranges);
    return (struct thread_selection){a.count + b.count, ranges};
}

void admit_target(struct tracer *tracer, struct trace_target *target)
{
    const pid_t pid = family_process_of(target->id);
    struct thread_selection selection = target->selection;
    if (pid && pid != target->id && !selection.count) {
        const struct thread_range named = {target->id, target->id};
        selection = (struct thread_selection){
            1, (const void *)arena_copy(&tracer->arena, &named, sizeof named)};
    }
    struct process *known = process_find(tracer, pid);
    struct error error;
    if (known)
        known->selection = join(&tracer->arena, known->selection, selection);
    else if (!admit_process(tracer, target->id, NULL, selection, &error))
        target->failure = arena_string(&tracer->job->store.arena, error.message);
    tracer->must_search = true;
}

static void report_child(struct tracer *tracer, const struct process *parent, pid_t pid,
                         const struct error *error)
{
    if (family_has_ended(pid))
        return;
    give_up(tracer, pid);
    account_warn(parent->account, "child-untraced", "its child %d is not traced: %s", pid,
                 error->message);
}

static void add_children(struct tracer *tracer, const struct process *process)
{
    AUTO_ARENA struct arena arena = {0};
    const tid_array children = family_children(&arena, process->pid, 0);
    ARRAY_EACH (pid, &children) {
        struct error error;
        if (*pid != getppid() && !process_find(tracer, *pid) && !is_given_up(tracer, *pid) &&
            !admit_process(tracer, *pid, process, (struct thread_selection){0}, &error))
            report_child(tracer, process, *pid, &error);
    }
}

/* What a traced thread starts is attached by the kernel, so this is needed only around the others.
 */
void admission_search(struct tracer *tracer)
{
    tracer->must_search = false;
    /* Its first thread stands for a process: processes change places as they are read. */
    struct tracee *tracee;
    AUTO_ARENA struct arena arena = {0};
    struct table seen = {0};
    TAILQ_FOREACH (tracee, &tracer->tracees, in_tracer) {
        if (!table_add(&seen, &arena, 0, (uint64_t)tracee->process->pid))
            continue;
        add_threads(tracer, tracee->process);
        if (tracer->job->with_descendants)
            add_children(tracer, tracee->process);
    }
}

struct tracee *admit_newborn(struct tracer *tracer, pid_t tid)
{
    const char *status = family_status(&tracer->scratch, tid);
    const pid_t pid = (pid_t)procfs_status_last_number(status, "Tgid");
    const pid_t inner_tid = inner_tid_in(status, tid);
    struct process *process = process_find(tracer, pid);
    if (!process && pid && tracer->job->with_descendants) {
        const struct process *parent =
            process_find(tracer, (pid_t)procfs_status_last_number(status, "PPid"));
        /* A daemon's parent may be gone already. */
        parent = parent ? parent : TAILQ_FIRST(&tracer->processes);
        struct error error;
        process = process_add(tracer, pid, parent, &error);
        if (!process && parent)
            report_child(tracer, parent, pid, &error);
    }
    if (!process || !selection_holds(&process->selection, tid, inner_tid))
        return NULL;
    struct tracee *tracee = tracee_add(tracer, process, tid, TRACEE_SEIZED);
    tracee->inner_tid = inner_tid;
    return tracee;
}

/* A timeout may start over if it has only just begun, or if it can be shortened to what was left.
 */
static bool is_ripe(struct target *target, struct tracee *tracee)
{
    const struct outlook *outlook = &tracee->outlook;
    if (outlook->effect != STOP_RESTARTS_TIMEOUT || outlook->has_woken)
        return outlook->effect <= STOP_RESTARTS_TIMEOUT;
    if (tracee->was_looked_at || !amends_can_shorten(tracee->process, &outlook->thread))
        return false;
    AUTO_ARENA struct arena arena = {0};
    return thread_rest(&(struct cpu_clocks){.arena = &arena}, target->process, tracee->tid,
                       &tracee->slept);
}

static bool sleeps_on(const struct target *target, const struct tracee *tracee)
{
    uint64_t activity;
    return procfs_read_activity(target->process, tracee->tid, &activity) &&
           activity == tracee->outlook.activity;
}

static void seize(struct tracer *tracer, struct tracee *tracee)
{
    const pid_t tid = tracee->tid;
    const int cause = seizure_attempt(tid);
    if (cause == ETIMEDOUT)
        return;
    tracer->must_search = true;
    /* It is ours already if a traced thread has just started it. */
    if (!cause ||
        (tracer_of(tracer, tid) == tracer->tid && ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0)) {
        tracee_set_state(tracer, tracee, TRACEE_SEIZED);
        return;
    }
    if (!family_has_ended(tid)) {
        give_up(tracer, tid);
        account_warn(tracee->process->account, "thread-untraced", "thread %d cannot be traced: %s",
                     tid, tracer_of(tracer, tid) ? "it has another tracer" : strerror(cause));
    }
    tracee_remove(tracer, tracee);
}

void admission_report_left_out(const struct tracee *tracee)
{
    const struct call *call = syscall_find(tracee->outlook.thread.syscall);
    const char *name = call && tracee->outlook.thread.tid ? call->name : NULL;
    struct account *account = tracee->process->account;
    if (!tracee->has_run_unseen && tracee->outlook.is_asleep)
        account_note(account, "thread-asleep",
                     "thread %d slept all the while in %s, which a stop could disturb, so that "
                     "call is not listed",
                     tracee->tid, name ? name : "the kernel");
    else
        account_warn(account, "thread-untraced",
                     "thread %d was not traced: it is busy in calls that a stop would cut "
                     "short%s%s; --run traces a program from its start",
                     tracee->tid, name ? ", such as " : "", name ? name : "");
}

/* A thread that calls execve() takes the first one's id. If it was not traced, nobody tells us. */
static void notice_exec(struct tracer *tracer, struct process *process)
{
    struct tracee *first = tracee_find(tracer, process->pid);
    if (!first || first->state == TRACEE_WAITING || first->is_queued ||
        tracer_of(tracer, first->tid) == tracer->tid || family_has_ended(first->tid))
        return;
    const pid_t inner_tid = first->inner_tid;
    tracee_remove(tracer, first);
    tracee_add(tracer, process, process->pid, TRACEE_WAITING)->inner_tid = inner_tid;
    process->needs_survey = process->needs_probe = true;
    ledger_add_event(&process->account->ledger, EVENT_EXECUTED, "(unknown)");
}

void admission_try(struct tracer *tracer, struct tracee *tracee)
{
    if (tracee->state != TRACEE_WAITING)
        return;
    struct process *process = tracee->process;
    struct target *target = callers_target(tracer, process);
    if (target)
        live_look_ahead(target, tracee->tid, &tracee->outlook);
    /* A process cannot be read for a moment while it executes a program. */
    if (target ? tracee->outlook.has_ended : family_has_ended(tracee->tid)) {
        if (tracee->has_run_unseen)
            admission_report_left_out(tracee);
        notice_exec(tracer, process);
        tracee_remove(tracer, tracee);
        return;
    }
    tracee->has_run_unseen |= tracee->outlook.has_woken || !target;
    tracee->slept = 0;
    const bool is_due = target && is_ripe(target, tracee) &&
                        (!tracee->outlook.is_asleep || sleeps_on(target, tracee));
    tracee->was_looked_at = true;
    if (is_due || process->awaits_exec)
        seize(tracer, tracee);
}

void admission_complete(struct tracer *tracer, struct tracee *tracee)
{
    /* To tell whether a thread computes takes a few ticks of the kernel's clock. */
    const nanoseconds usual_wait = 50 * MILLISECOND;
    struct trace_job *job = tracer->job;
    const nanoseconds waited = tracee->stop.time - tracee->since;
    if (tracee->has_run_unseen && waited > usual_wait)
        account_note(tracee->process->account, "thread-late",
                     "thread %d was traced only after %lld ms, when a stop could no longer disturb "
                     "its calls; those until then are not counted",
                     tracee->tid, (long long)(waited / MILLISECOND));
    tracee_set_state(tracer, tracee, TRACEE_TRACED);
    tracee->since = tracee->stop.time;

    struct target_thread thread;
    if (tracee->stop.kind == STOPPED_ON_REQUEST && tracee_read(tracee, &thread))
        calls_inherit(tracer, tracee, &thread, amends_after_stop(tracer, tracee, &thread));
    if (tracee->process->awaits_exec && write(job->gate, "", 1) == 1)
        close_fd(&job->gate);
}

void admission_release(struct tracer *tracer, struct tracee *tracee, int signal)
{
    ptrace(PTRACE_DETACH, tracee->tid, NULL, (long)signal);
    give_up(tracer, tracee->tid);
    give_up(tracer, tracee->process->pid);
    tracee_remove(tracer, tracee);
}

/* What the tracer does at each kind of stop. */
#include "proc/family.h"
#include "target/cpu.h"
#include "target/signals.h"
#include "trace/tracer.h"

#include <elf.h>
#include <sched.h>
#include <sys/ptrace.h>

static pid_t event_message(const struct tracee *tracee)
{
    unsigned long message = 0;
    ptrace(PTRACE_GETEVENTMSG, tracee->tid, NULL, &message);
    return (pid_t)message;
}

/* The newborn may have ended already, so only the call can tell what it was. */
static bool has_started_thread(struct tracer *tracer, const struct tracee *tracee)
{
    struct target_thread thread;
    if (!tracee_read(tracee, &thread) || !cpu_take_entered_call(&thread))
        return false;
    uint64_t flags = thread.syscall == SYSCALL_clone ? thread.syscall_arguments[0] : 0;
    struct target *target =
        thread.syscall == SYSCALL_clone3 ? callers_target(tracer, tracee->process) : NULL;
    if (target)
        target_read(target, thread.syscall_arguments[0], &flags, sizeof flags);
    return flags & CLONE_THREAD;
}

/* Whichever thread has called execve(), it goes on as the first. False if it was let go. */
static bool note_exec(struct tracer *tracer, struct tracee *tracee)
{
    struct process *process = tracee->process;
    struct tracee *former = tracee_find(tracer, event_message(tracee));
    if (former && former != tracee) {
        calls_count_unfinished(tracer, tracee);
        tracee->interrupted.is_open = false;
        tracee->call = former->call;
        tracee->call.cpu_at_start = 0;
        former->call.is_open = false;
        tracee_remove(tracer, former);
    }
    process->awaits_exec = false;
    tracer->job->has_executed = true;
    process->needs_survey = process->needs_probe = true;
    account_forget_runtimes(process->account);

    struct error error;
    if (!callers_prepare(tracer, process, &error)) {
        if (!family_has_ended(process->pid))
            account_warn(process->account, "trace-ended",
                         "process %d was let go after it had executed a program: %s", process->pid,
                         error.message);
        admission_release(tracer, tracee, 0);
        return false;
    }
    struct target *target = process->capture->target;
    const char *path = objects_read_path(target, &tracer->scratch,
                                         auxv_value(target->auxv, target->auxv_size, AT_EXECFN));
    ledger_add_event(&process->account->ledger, EVENT_EXECUTED, path ? path : "(unknown)");
    return true;
}

static void note_end(struct tracer *tracer, struct tracee *tracee)
{
    const struct stop *stop = &tracee->stop;
    struct account *account = tracee->process->account;
    const char *end = stop->kind == STOPPED_BY_EXIT
                          ? arena_format(&tracer->scratch, "exit %d", stop->number)
                          : signal_name(&tracer->scratch, stop->number);
    if (tracee->tid == tracee->process->pid)
        ledger_add_event(&account->ledger, EVENT_ENDED, end);
    if (tracee->tid == tracee->process->pid && stop->kind == STOPPED_BY_DEATH)
        account_note(account, "killed", "process %d was killed by %s", tracee->tid, end);
    tracee_remove(tracer, tracee);
}

void events_handle(struct tracer *tracer, struct tracee *tracee)
{
    if (stop_is_end(&tracee->stop)) {
        note_end(tracer, tracee);
        return;
    }
    if (tracee->state != TRACEE_TRACED)
        admission_complete(tracer, tracee);
    if (tracee->is_due_repeat &&
        (tracee->stop.kind == STOPPED_ON_REQUEST || tracee->stop.kind == STOPPED_BY_JOB_CONTROL))
        cpu_repeat_syscall(tracee->tid);
    tracee_set_due_repeat(tracer, tracee, false);

    switch (tracee->stop.kind) {
    case STOPPED_IN_CALL:
        calls_pass_stop(tracer, tracee);
        return;
    case STOPPED_BY_JOB_CONTROL:
        account_note(tracee->process->account, "job-stopped",
                     "process %d was stopped, by %s, for all or part of the trace",
                     tracee->process->pid, signal_name(&tracer->scratch, tracee->stop.number));
        ptrace(PTRACE_LISTEN, tracee->tid, NULL, NULL);
        return;
    case STOPPED_AT_BIRTH:
        tracee->is_in_call = true;
        tracee->process->account->ledger.overall.forks += !has_started_thread(tracer, tracee);
        break;
    case STOPPED_AT_EXEC:
        tracee->is_in_call = true;
        if (!note_exec(tracer, tracee))
            return;
        break;
    default:
        break;
    }
    tracee_resume(tracer, tracee, 0);
}

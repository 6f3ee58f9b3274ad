/*
 * Deciding which threads to stop. A thread that sleeps through the whole snapshot is as still as a
 * stopped one, and cannot notice, so it is read through procfs and checked afterwards.
 */
#include "target/cpu.h"
#include "target/live_private.h"
#include "target/registers.h"

/* How often to look at a running thread that must not be stopped, in the hope that it blocks. */
enum { GLANCES = 50 };

struct habit *live_habit(struct live *live, pid_t tid)
{
    void **cell = table_cell(&live->habits, &live->habit_arena, 0, (uint64_t)tid);
    if (!*cell)
        *cell = ARENA_NEW(&live->habit_arena, struct habit);
    return *cell;
}

static void recall_sleep(struct live_thread *subject, const struct sleep *sleep)
{
    struct target_thread *thread = &subject->thread;
    subject->sight = PROCFS_BLOCKED;
    thread->sleep_id = sleep->id;
    thread->registers = sleep->registers;
    thread->thread_pointer = sleep->thread_pointer;
    thread->syscall = sleep->syscall;
    memcpy(thread->syscall_arguments, sleep->syscall_arguments, sizeof thread->syscall_arguments);
}

/* The activity is read first, so that it vouches for all that follows. */
void live_observe_since(const struct live *live, struct live_thread *subject,
                        const struct sleep *earlier)
{
    struct target_thread *thread = &subject->thread;
    if (!procfs_read_kept_activity(live->target.process, thread->tid, subject->activity_file,
                                   &thread->activity)) {
        thread->gone = procfs_has_ended(errno);
        thread->registers.known = 0;
        subject->sight = PROCFS_HIDDEN;
    } else if (earlier && earlier->activity == thread->activity) {
        recall_sleep(subject, earlier);
    } else {
        subject->sight = registers_from_procfs(live->target.process, thread);
    }
    thread->seen_blocked = subject->sight == PROCFS_BLOCKED ? clock_now() : 0;
}

void live_observe(const struct live *live, struct live_thread *subject)
{
    live_observe_since(live, subject, NULL);
}

static void find_thread_pointer(struct live *live, struct target_thread *thread)
{
    if (!thread->thread_pointer)
        thread->thread_pointer = registers_find_thread_pointer(&live->target, thread->tid);
}

/* The state of a thread whose call is hidden. The file that shows calls also goes as it ends. */
static char state_of_hidden(struct live *live, struct target_thread *thread)
{
    struct procfs_stat stat = {.state = 'S'};
    thread->gone = procfs_read_stat(live->target.process, thread->tid, &stat)
                       ? procfs_state_is_dead(stat.state)
                       : procfs_has_ended(errno);
    if (stat.state != 'R')
        live_habit(live, thread->tid)->hidden_sleeps++;
    return stat.state;
}

static void settle_for_procfs(struct live *live, struct live_thread *subject, const char *reason)
{
    struct target_thread *thread = &subject->thread;
    thread->will_stop = thread->may_stop = false;
    /* It has run since those pages were read. */
    if (subject->sight == PROCFS_RUNNING)
        page_cache_forget(live->target.cache);
    for (int i = 0; i < GLANCES && subject->sight == PROCFS_RUNNING; i++)
        live_observe(live, subject);
    const bool sleeps_hidden =
        subject->sight == PROCFS_HIDDEN && state_of_hidden(live, thread) != 'R';
    thread->no_registers = subject->sight == PROCFS_BLOCKED ? NULL
                           : sleeps_hidden                  ? REASON_HIDDEN
                                                            : reason;
    thread->moved = thread->no_registers && !sleeps_hidden;
    find_thread_pointer(live, thread);
}

void live_leave_alone(struct live *live, struct live_thread *subject, const char *reason)
{
    subject->sight = PROCFS_RUNNING;
    settle_for_procfs(live, subject, reason);
}

/* A thread that is seen for the first time, asleep, is not stopped on a close call anyway. */
static enum stop_effect learn_effect(struct live *live, const struct live_thread *subject,
                                     struct habit *habit)
{
    if (habit->effect_activity && habit->effect_activity == subject->thread.activity)
        return habit->effect;
    const bool look_closely = habit->seen_blocked || subject->thread.will_stop;
    habit->effect = stop_effect_on(&live->target, &subject->thread, look_closely);
    habit->effect_activity = look_closely ? subject->thread.activity : 0;
    habit->seen_blocked = true;
    if (habit->effect >= STOP_UNKNOWN) {
        const bool cuts = habit->effect == STOP_CUTS_SHORT;
        habit->delicacy = MAX(habit->delicacy, cuts ? SEEN_IN_CUTTABLE_CALL : SEEN_IN_UNKNOWN_CALL);
        habit->harmless_runs = 0;
    }
    return habit->effect;
}

/* Whatever it sleeps in now, it may wake and be in its delicate call by the time of the stop. */
static bool may_stop_blocked(struct live *live, const struct live_thread *subject, bool has_woken)
{
    struct habit *habit = live_habit(live, subject->thread.tid);
    const enum stop_effect effect = learn_effect(live, subject, habit);
    /* The timeout of one that has woken has only just begun. */
    return habit->delicacy < SEEN_IN_CUTTABLE_CALL &&
           (effect == STOP_UNNOTICED || (effect == STOP_RESTARTS_TIMEOUT && has_woken));
}

static void plan_for_blocked(struct live *live, struct live_thread *subject, char state,
                             enum insistence insistence)
{
    struct target_thread *thread = &subject->thread;
    const bool has_woken = live_habit(live, thread->tid)->moved_in == live->snapshot_number;
    /* In uninterruptible sleep a stop would not arrive; in a job stop nothing is under way. */
    thread->may_stop = state == 'T' || (state != 'D' && may_stop_blocked(live, subject, has_woken));
    find_thread_pointer(live, thread);
    thread->will_stop = thread->may_stop &&
                        (insistence == STOP_SLEEPERS || (insistence == STOP_MOVERS && has_woken));
    thread->restless = !thread->may_stop && has_woken;
}

void live_plan(struct live *live, struct live_thread *subject, const struct procfs_stat *stat,
               enum insistence insistence)
{
    struct target_thread *thread = &subject->thread;
    const bool is_hidden = subject->sight == PROCFS_HIDDEN;
    if (!procfs_has_user_stack(stat) || thread->gone) {
        thread->no_registers = "";
    } else if (live->cannot_stop) {
        settle_for_procfs(live, subject, "it is running, and was not stopped");
    } else if (subject->sight == PROCFS_BLOCKED) {
        plan_for_blocked(live, subject, stat->state, insistence);
    } else if (is_hidden && stat->state == 'T') {
        thread->will_stop = thread->may_stop = true;
    } else if ((is_hidden && stat->state != 'R') ||
               seems_to_be_in_long_transfer(live->target.process, thread->tid, stat)) {
        settle_for_procfs(live, subject, REASON_DELICATE);
    } else {
        thread->will_stop = thread->may_stop = subject->needs_vetting = true;
    }
}

void live_note_sleep(struct live *live, struct live_thread *subject, const struct procfs_stat *stat)
{
    struct target_thread *thread = &subject->thread;
    if (thread->sleep_id || subject->sight != PROCFS_BLOCKED || thread->no_registers)
        return;
    struct sleep *sleep = &live_habit(live, thread->tid)->sleep;
    *sleep = (struct sleep){
        .id = thread->sleep_id = ++live->last_sleep_id,
        .start_time = stat->start_time,
        .activity = thread->activity,
        .registers = thread->registers,
        .thread_pointer = thread->thread_pointer,
        .syscall = thread->syscall,
    };
    memcpy(sleep->syscall_arguments, thread->syscall_arguments, sizeof sleep->syscall_arguments);
}

bool live_reconsider(struct live *live, struct live_thread *subject)
{
    struct target_thread *thread = &subject->thread;
    const bool was_blocked = subject->sight == PROCFS_BLOCKED;
    live_observe(live, subject);
    if (thread->gone || same_text(thread->state, procfs_state_name('T')))
        return subject->sight == PROCFS_BLOCKED;

    bool is_blocked = subject->sight == PROCFS_BLOCKED;
    bool may_stop;
    if (is_blocked) {
        /* It has run since those pages were read. */
        page_cache_forget(live->target.cache);
        may_stop = may_stop_blocked(live, subject, true);
    } else if (subject->sight == PROCFS_HIDDEN) {
        is_blocked = state_of_hidden(live, thread) != 'R';
        may_stop = !is_blocked;
    } else {
        may_stop = !was_blocked || live_habit(live, thread->tid)->delicacy == SEEMS_ROBUST;
    }
    if (!may_stop) {
        thread->will_stop = thread->may_stop = false;
        thread->restless = true;
        find_thread_pointer(live, thread);
    }
    return is_blocked;
}

/* A sleeper that we woke seems to run until it has had a CPU, which on a busy machine may be
 * several samples later. */
static bool is_on_its_way_back(const struct live *live, struct target_thread *thread,
                               const struct habit *habit)
{
    if (!habit->woken_in || habit->woken_sp != thread->registers.value[PPS_REG_SP] ||
        !same_text(thread->state, procfs_state_name('R')))
        return false;
    if (habit->woken_in == live->snapshot_number)
        return true;
    return live_thread_of(thread)->attachment == STOPPED
               ? cpu_is_still_in_call(thread, habit->woken_pc)
               : live_thread_of(thread)->sight == PROCFS_BLOCKED;
}

void live_account_for_stops(struct live *live)
{
    const char *sleeping = procfs_state_name('S');
    ARRAY_EACH (each, &live->target.threads) {
        struct target_thread *thread = *each;
        struct habit *habit = live_habit(live, thread->tid);
        if (is_on_its_way_back(live, thread, habit)) {
            thread->state = sleeping;
        } else {
            habit->woken_in = 0;
            habit->woken_sp = thread->registers.value[PPS_REG_SP];
            habit->woken_pc = thread->registers.value[PPS_REG_PC];
        }
        if (live_thread_of(thread)->attachment != STOPPED)
            continue;
        habit->stops++;
        habit->woken_in = same_text(thread->state, sleeping) ? live->snapshot_number : 0;
    }
}

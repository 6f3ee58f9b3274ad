#include "target/live_traced.h"

#include "target/live_private.h"

void live_show_traced(struct target *target, const struct target_thread *thread)
{
    struct live *live = live_of(target);
    if (!target->threads.count)
        *ARRAY_ADD(&target->arena, &target->threads) =
            &ARENA_NEW(&target->arena, struct live_thread)->thread;
    *target->threads.items[0] = *thread;
    prefetch_run(&live->prefetch, target->cache, thread->tid);
}

void live_remember_pages(struct target *target)
{
    prefetch_learn(&live_of(target)->prefetch, target->cache);
}

static enum stop_effect effect_on_sleeper(struct live *live, const struct target_thread *thread,
                                          char state)
{
    if (state == 'T')
        return STOP_UNNOTICED;
    page_cache_forget(live->target.cache);
    const enum stop_effect effect = stop_effect_in_full(&live->target, thread);
    struct habit *habit = live_habit(live, thread->tid);
    if (effect >= STOP_UNKNOWN)
        habit->delicacy = MAX(habit->delicacy, effect == STOP_CUTS_SHORT ? SEEN_IN_CUTTABLE_CALL
                                                                         : SEEN_IN_UNKNOWN_CALL);
    return effect;
}

void live_look_ahead(struct target *target, pid_t tid, struct outlook *outlook)
{
    struct live *live = live_of(target);
    struct live_thread subject = {.thread.tid = tid};
    outlook->has_woken = false;
    if (outlook->is_asleep &&
        procfs_read_activity(target->process, tid, &subject.thread.activity) &&
        subject.thread.activity == outlook->activity)
        return;

    struct procfs_stat stat;
    outlook->is_asleep = false;
    outlook->effect = STOP_UNKNOWN;
    if (!procfs_read_stat(target->process, tid, &stat)) {
        outlook->has_ended = procfs_has_ended(errno);
        return;
    }
    outlook->has_ended = !procfs_has_user_stack(&stat);
    live_observe(live, &subject);
    outlook->has_woken = outlook->activity && subject.thread.activity != outlook->activity;
    outlook->activity = subject.thread.activity;
    if (subject.sight == PROCFS_BLOCKED) {
        outlook->is_asleep = true;
        outlook->thread = subject.thread;
        outlook->effect = effect_on_sleeper(live, &subject.thread, stat.state);
    } else if (subject.sight == PROCFS_RUNNING && live_is_computing(live, &subject) &&
               !seems_to_be_in_long_transfer(target->process, tid, &stat)) {
        outlook->effect = STOP_UNNOTICED;
    }
}

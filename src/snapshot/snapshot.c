#include "snapshot/snapshot.h"

#include "base/clock.h"
#include "base/table.h"
#include "base/utf8.h"

bool party_lists_match(const party_array *a, const party_array *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = parties_match(&a->items[i], &b->items[i]);
    return same;
}

uint64_t party_hash(const struct party *party)
{
    const uint64_t thread = hash_mix(hash_mix(0, (uint64_t)party->pid), (uint64_t)party->tid);
    return hash_mix(hash_mix(thread, party->task), party->resource);
}

bool thread_has_flag(const struct thread *thread, const char *flag)
{
    return texts_hold(&thread->flags, flag);
}

bool thread_is_idle_helper(const struct snapshot *snapshot, const struct thread *thread)
{
    return thread_has_flag(thread, THREAD_FLAG_HELPER) && thread->tid != snapshot->signal.tid &&
           !(thread->wait && thread->wait->stuck) && !thread->truncated;
}

bool thread_was_at_work(const struct thread *thread)
{
    enum { SAMPLES_FOR_EACH_STIR = 10 };
    const struct counted_stack kept = stacks_total(&thread->stacks);
    return kept.on_cpu > (kept.count + thread->left_out) / SAMPLES_FOR_EACH_STIR;
}

bool thread_is_spinning(const struct thread *thread)
{
    enum { SAMPLES_FOR_EACH_PAUSE = 20 };
    const struct counted_stack kept = stacks_total(&thread->stacks);
    const uint64_t samples = kept.count + thread->left_out;
    return samples > 1 && samples - kept.on_cpu <= samples / SAMPLES_FOR_EACH_PAUSE;
}

bool thread_is_stuck(const struct thread *thread)
{
    if (thread->stacks.count != 1 || thread->stacks.items->count < 2 || thread->left_out)
        return false;
    /* Some waits wake only to look again, as that for the GIL does 200 times a second. */
    const struct wait *wait = thread->wait;
    return !(thread->wakeups || thread_was_at_work(thread)) || thread_is_spinning(thread) ||
           (wait && (wait->stuck || same_text(wait->kind, WAIT_GIL)));
}

struct thread thread_without_frames(const struct thread *thread)
{
    struct thread bare = *thread;
    bare.frames = (frame_array){0};
    bare.stacks = (counted_stack_array){0};
    bare.truncated = NULL;
    return bare;
}

snapshot_list snapshots_with_followed(struct arena *arena, struct snapshot *const *snapshots,
                                      size_t count)
{
    AUTO_ARENA struct arena scratch = {0};
    struct table pids = {0};
    snapshot_list all = {0};
    for (size_t i = 0; i < count; i++) {
        table_add(&pids, &scratch, 0, (uint64_t)snapshots[i]->pid);
        *ARRAY_ADD(arena, &all) = snapshots[i];
    }
    for (size_t i = 0; i < count; i++) {
        ARRAY_EACH (other, &snapshots[i]->followed) {
            if (table_add(&pids, &scratch, 0, (uint64_t)(*other)->pid))
                *ARRAY_ADD(arena, &all) = *other;
        }
    }
    return all;
}

struct thread *snapshot_thread(const struct snapshot *snapshot, pid_t tid)
{
    ARRAY_EACH (thread, &snapshot->threads) {
        if (thread->tid == tid)
            return thread;
    }
    ARRAY_EACH (thread, &snapshot->unselected) {
        if (thread->tid == tid)
            return thread;
    }
    return NULL;
}

const struct loop *snapshot_loop(const struct snapshot *snapshot, pid_t tid)
{
    ARRAY_EACH (loop, &snapshot->loops) {
        if (loop->tid == tid)
            return loop;
    }
    return NULL;
}

const struct peer *snapshot_peer(const struct snapshot *snapshot, pid_t pid)
{
    ARRAY_EACH (peer, &snapshot->peers) {
        if (peer->pid == pid)
            return peer;
    }
    return NULL;
}

double sampling_achieved_rate(const struct sampling *sampling)
{
    const double seconds = (double)sampling->duration_us * MICROSECOND / SECOND;
    return seconds > 0 ? (double)(sampling->samples - 1) / seconds : 0;
}

void snapshot_remark(remark_array *remarks, struct arena *arena, const char *code,
                     const char *format, ...)
{
    AUTO_ARENA struct arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(&scratch, format, arguments);
    va_end(arguments);
    const struct remark remark = {utf8_repair(arena, code), utf8_repair(arena, message)};
    *ARRAY_ADD(arena, remarks) = remark;
}

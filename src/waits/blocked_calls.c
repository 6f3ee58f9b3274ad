#include "waits/blocked_calls.h"

void waits_forget(struct wait_reader *reader)
{
    arena_free(&reader->open_files.arena);
    arena_free(&reader->sockets.arena);
    arena_free(&reader->arena_for_run);
    arena_free(&reader->file_locks_arena);
    arena_free(&reader->arena);
    *reader = (struct wait_reader){0};
}

void waits_begin(struct wait_reader *reader, const struct modules *modules)
{
    arena_reset(&reader->arena);
    reader->modules = modules;
    reader->began = clock_now();
    reader->clocks = (struct process_clocks){.pid = modules->target->pid};
    reader->blocked_calls = reader->stacks = (struct table){0};
    reader->accepting_pools = (__typeof__(reader->accepting_pools)){0};
    reader->futexes = (struct futex_reader){.modules = modules, .arena = &reader->arena};
}

struct blocked_call *blocked_call_of(const struct wait_reader *reader, pid_t tid)
{
    return table_get(&reader->blocked_calls, 0, (uint64_t)tid);
}

static struct blocked_call *note_call(struct wait_reader *reader,
                                      const struct target_thread *thread)
{
    if (thread->syscall == PPS_NO_SYSCALL || thread->gone)
        return NULL;
    const int64_t number = call_number(reader->modules->target, thread);
    const struct call *call = syscall_find(number);
    if (call && call->shape == CALL_FUTEX && !futex_is_wait(thread->syscall_arguments))
        return NULL;
    struct blocked_call *blocked = ARENA_NEW(&reader->arena, struct blocked_call);
    *blocked = (struct blocked_call){.thread = thread, .number = number, .call = call};
    *table_cell(&reader->blocked_calls, &reader->arena, 0, (uint64_t)thread->tid) = blocked;
    return blocked;
}

struct timeout blocked_call_timeout(struct wait_reader *reader, const struct blocked_call *blocked)
{
    struct timeout timeout = blocked->timeout;
    if (!blocked->knows_timeout)
        timeout.exists = call_timeout(reader->modules, &reader->clocks, blocked->call,
                                      blocked->thread->syscall_arguments, &timeout.longest);
    return timeout;
}

void waits_observe_sleeper(struct wait_reader *reader, const struct target_thread *thread)
{
    struct blocked_call *blocked = note_call(reader, thread);
    if (blocked && blocked->call) {
        blocked->timeout = blocked_call_timeout(reader, blocked);
        blocked->knows_timeout = true;
    }
}

void waits_observe(struct wait_reader *reader)
{
    ARRAY_EACH (each, &reader->modules->target->threads) {
        const struct target_thread *thread = *each;
        struct blocked_call *blocked = blocked_call_of(reader, thread->tid);
        if (!blocked)
            blocked = note_call(reader, thread);
        if (blocked && blocked->call && blocked->call->shape == CALL_FUTEX)
            blocked->futex = futex_read(&reader->futexes, thread);
    }
}

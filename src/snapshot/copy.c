#include "snapshot/copy.h"

static struct descriptor copy_descriptor(struct arena *arena, const struct descriptor *descriptor)
{
    return (struct descriptor){
        .fd = descriptor->fd,
        .type = arena_string(arena, descriptor->type),
        .awaited = arena_string(arena, descriptor->awaited),
        .path = arena_string(arena, descriptor->path),
        .local = arena_string(arena, descriptor->local),
        .remote = arena_string(arena, descriptor->remote),
        .state = arena_string(arena, descriptor->state),
        .has_queues = descriptor->has_queues,
        .receive_queue = descriptor->receive_queue,
        .send_queue = descriptor->send_queue,
    };
}

static struct party copy_party(struct arena *arena, const struct party *party)
{
    return (struct party){party->pid, party->tid, arena_string(arena, party->name)};
}

struct wait *wait_copy(struct arena *arena, const struct wait *wait)
{
    if (!wait)
        return NULL;
    struct wait *copy = ARENA_NEW(arena, struct wait);
    *copy = (struct wait){
        .syscall = arena_string(arena, wait->syscall),
        .kind = arena_string(arena, wait->kind),
        .object = arena_string(arena, wait->object),
        .address = wait->address,
        .more_descriptors = wait->more_descriptors,
        .relation = arena_string(arena, wait->relation),
        .others = arena_string(arena, wait->others),
        .owner_state = arena_string(arena, wait->owner_state),
        .taken = {arena_string(arena, wait->taken.file), wait->taken.line, wait->taken.column},
        .caveat = arena_string(arena, wait->caveat),
        .timeout_ms = wait->timeout_ms,
        .inferred = wait->inferred,
        .timed = wait->timed,
        .stuck = wait->stuck,
    };
    ARRAY_EACH (descriptor, &wait->descriptors)
        *ARRAY_ADD(arena, &copy->descriptors) = copy_descriptor(arena, descriptor);
    ARRAY_EACH (party, &wait->on)
        *ARRAY_ADD(arena, &copy->on) = copy_party(arena, party);
    return copy;
}

string_array texts_copy(struct arena *arena, const string_array *texts)
{
    string_array copy = {0};
    ARRAY_EACH (text, texts)
        *ARRAY_ADD(arena, &copy) = arena_string(arena, *text);
    return copy;
}

static remark_array copy_remarks(struct arena *arena, const remark_array *remarks)
{
    remark_array copy = {0};
    ARRAY_EACH (remark, remarks) {
        *ARRAY_ADD(arena, &copy) = (struct remark){arena_string(arena, remark->code),
                                                   arena_string(arena, remark->message)};
    }
    return copy;
}

static deadlock copy_deadlock(struct arena *arena, const deadlock *cycle)
{
    deadlock copy = {0};
    ARRAY_EACH (link, cycle)
        *ARRAY_ADD(arena, &copy) =
            (struct deadlock_link){copy_party(arena, &link->party), wait_copy(arena, link->wait)};
    return copy;
}

struct snapshot *snapshot_copy_outline(struct arena *arena, const struct snapshot *snapshot)
{
    struct snapshot *copy = ARENA_NEW(arena, struct snapshot);
    *copy = (struct snapshot){
        .pid = snapshot->pid,
        .host = arena_string(arena, snapshot->host),
        .label = arena_string(arena, snapshot->label),
        .has_rank = snapshot->has_rank,
        .rank = snapshot->rank,
        .time = arena_string(arena, snapshot->time),
        .from_core = snapshot->from_core,
        .core_file = arena_string(arena, snapshot->core_file),
        .command = texts_copy(arena, &snapshot->command),
        .signal = snapshot->signal,
        .pause_us = snapshot->pause_us,
        .sampling = snapshot->sampling,
        .warnings = copy_remarks(arena, &snapshot->warnings),
        .notes = copy_remarks(arena, &snapshot->notes),
    };
    copy->signal.name = arena_string(arena, snapshot->signal.name);
    copy->signal.cause = arena_string(arena, snapshot->signal.cause);
    copy->sampling.task_stacks = (counted_stack_array){0};
    ARRAY_EACH (runtime, &snapshot->runtimes) {
        *ARRAY_ADD(arena, &copy->runtimes) = (struct runtime){
            arena_string(arena, runtime->name), arena_string(arena, runtime->version)};
    }
    ARRAY_EACH (cycle, &snapshot->deadlocks)
        *ARRAY_ADD(arena, &copy->deadlocks) = copy_deadlock(arena, cycle);
    ARRAY_EACH (peer, &snapshot->peers) {
        *ARRAY_ADD(arena, &copy->peers) =
            (struct peer){peer->pid, arena_string(arena, peer->name),
                          arena_string(arena, peer->state), peer->is_descendant, peer->inspected};
    }
    return copy;
}

#include "format/json.h"

#include "format/json_parts.h"

const struct frame_flag_key frame_flag_keys[] = {
    {"internal", FRAME_INTERNAL},
    {"inlined", FRAME_INLINED},
    {"approximate", FRAME_APPROXIMATE},
    {"undecoded", FRAME_UNDECODED},
    {"unplaced", FRAME_UNPLACED},
    {"signal", FRAME_SIGNAL},
    {"by_frame_pointer", FRAME_BY_FRAME_POINTER},
    {"guessed", FRAME_GUESSED},
    {NULL, 0},
};

static void write_place(struct json_writer *json, const struct source_place *place)
{
    json_text(json, "file", place->file);
    json_number_if_set(json, "line", place->line);
    json_number_if_set(json, "column", place->column);
}

static void write_place_object(struct json_writer *json, const char *key,
                               const struct source_place *place)
{
    if (!place->file)
        return;
    json_open(json, key, '{');
    write_place(json, place);
    json_close(json, '}');
}

void json_write_texts(struct json_writer *json, const char *key, const string_array *texts)
{
    json_open(json, key, '[');
    ARRAY_EACH (text, texts)
        json_text(json, NULL, *text);
    json_close(json, ']');
}

static void write_locals(struct json_writer *json, const local_array *locals)
{
    json_open(json, "locals", '[');
    ARRAY_EACH (local, locals) {
        json_open(json, NULL, '{');
        json_text(json, "name", local->name);
        json_text(json, "value", local->value);
        json_boolean(json, "argument", local->is_argument);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_frame(struct json_writer *json, const struct frame *frame)
{
    json_open(json, NULL, '{');
    json_text(json, "kind", frame->kind);
    json_text(json, "function", frame->function);
    write_place(json, &frame->place);
    json_text(json, "module", frame->module);
    if (frame->flags & FRAME_HAS_PC)
        json_address(json, "pc", frame->pc);
    if (frame->flags & FRAME_HAS_OFFSET)
        json_address(json, "offset", frame->offset);
    for (const struct frame_flag_key *flag = frame_flag_keys; flag->key; flag++)
        json_flag(json, flag->key, frame->flags & flag->flag);
    json_text(json, "tier", frame->tier);
    json_text(json, "detail", frame->detail);
    json_text(json, "interpreter", frame->interpreter);
    json_text(json, "source_line", frame->source_line);
    write_place_object(json, "original", &frame->original);
    if (frame->locals.count)
        write_locals(json, &frame->locals);
    json_close(json, '}');
}

static void write_frames(struct json_writer *json, const frame_array *frames)
{
    json_open(json, "frames", '[');
    ARRAY_EACH (frame, frames)
        write_frame(json, *frame);
    json_close(json, ']');
}

void json_write_counted_stack(struct json_writer *json, const struct counted_stack *stack)
{
    json_number(json, "count", (int64_t)stack->count);
    json_number(json, "on_cpu", (int64_t)stack->on_cpu);
    write_frames(json, &stack->frames);
    json_text(json, "truncated", stack->truncated);
}

static void write_counted_stacks(struct json_writer *json, const char *key,
                                 const counted_stack_array *stacks)
{
    if (!stacks->count)
        return;
    json_open(json, key, '[');
    ARRAY_EACH (stack, stacks) {
        json_open(json, NULL, '{');
        json_write_counted_stack(json, stack);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_party(struct json_writer *json, const struct party *party)
{
    json_number(json, "pid", party->pid);
    json_number_if_set(json, "tid", party->tid);
    json_text(json, "name", party->name);
}

static void write_descriptor(struct json_writer *json, const struct descriptor *descriptor)
{
    json_open(json, NULL, '{');
    json_number(json, "fd", descriptor->fd);
    json_text(json, "type", descriptor->type);
    json_text(json, "awaited", descriptor->awaited);
    json_text(json, "path", descriptor->path);
    json_text(json, "local", descriptor->local);
    json_text(json, "remote", descriptor->remote);
    json_text(json, "state", descriptor->state);
    if (descriptor->has_queues) {
        json_number(json, "receive_queue", descriptor->receive_queue);
        json_number(json, "send_queue", descriptor->send_queue);
    }
    json_close(json, '}');
}

void json_write_wait(struct json_writer *json, const struct wait *wait)
{
    json_open(json, "wait", '{');
    json_text(json, "syscall", wait->syscall);
    json_text(json, "kind", wait->kind);
    json_text(json, "object", wait->object);
    if (wait->address)
        json_address(json, "address", wait->address);
    if (wait->descriptors.count) {
        json_open(json, "descriptors", '[');
        ARRAY_EACH (descriptor, &wait->descriptors)
            write_descriptor(json, descriptor);
        json_close(json, ']');
    }
    json_number_if_set(json, "more_descriptors", wait->more_descriptors);
    if (wait->on.count) {
        json_open(json, "on", '[');
        ARRAY_EACH (party, &wait->on) {
            json_open(json, NULL, '{');
            write_party(json, party);
            json_close(json, '}');
        }
        json_close(json, ']');
    }
    if (wait->on.count || wait->owner_state || wait->inferred)
        json_boolean(json, "inferred", wait->inferred);
    json_text(json, "relation", wait->relation);
    json_text(json, "others", wait->others);
    json_text(json, "owner_state", wait->owner_state);
    write_place_object(json, "taken", &wait->taken);
    json_text(json, "caveat", wait->caveat);
    json_flag(json, "timed", wait->timed);
    json_number_if_set(json, "timeout_ms", (int64_t)wait->timeout_ms);
    json_flag(json, "stuck", wait->stuck);
    json_close(json, '}');
}

static void write_deadlocks(struct json_writer *json, const struct snapshot *snapshot)
{
    if (!snapshot->deadlocks.count)
        return;
    json_open(json, "deadlocks", '[');
    ARRAY_EACH (cycle, &snapshot->deadlocks) {
        json_open(json, NULL, '[');
        ARRAY_EACH (link, cycle) {
            json_open(json, NULL, '{');
            write_party(json, &link->party);
            if (link->wait)
                json_write_wait(json, link->wait);
            json_close(json, '}');
        }
        json_close(json, ']');
    }
    json_close(json, ']');
}

static void write_peers(struct json_writer *json, const struct snapshot *snapshot)
{
    if (!snapshot->peers.count)
        return;
    json_open(json, "peers", '[');
    ARRAY_EACH (peer, &snapshot->peers) {
        json_open(json, NULL, '{');
        json_number(json, "pid", peer->pid);
        json_text(json, "name", peer->name);
        json_text(json, "state", peer->state);
        json_flag(json, "descendant", peer->is_descendant);
        json_flag(json, "inspected", peer->inspected);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_thread(struct json_writer *json, const struct thread *thread)
{
    json_open(json, NULL, '{');
    json_number(json, "tid", thread->tid);
    json_number_if_set(json, "inner_tid", thread->inner_tid);
    json_text(json, "name", thread->name);
    json_text(json, "state", thread->state);
    if (thread->flags.count)
        json_write_texts(json, "flags", &thread->flags);
    if (thread->wait)
        json_write_wait(json, thread->wait);
    write_frames(json, &thread->frames);
    json_text(json, "truncated", thread->truncated);
    if (thread->stacks.count) {
        const struct counted_stack total = stacks_total(&thread->stacks);
        json_number(json, "samples", (int64_t)total.count);
        json_number(json, "on_cpu", (int64_t)total.on_cpu);
        json_flag(json, "stuck", thread_is_stuck(thread));
        write_counted_stacks(json, "stacks", &thread->stacks);
    }
    json_close(json, '}');
}

static void write_task(struct json_writer *json, const struct task *task)
{
    json_open(json, NULL, '{');
    json_address(json, "id", task->id);
    json_text(json, "name", task->name);
    write_frames(json, &task->frames);
    if (task->awaited_by.count) {
        json_open(json, "awaited_by", '[');
        ARRAY_EACH (id, &task->awaited_by)
            json_address(json, NULL, *id);
        json_close(json, ']');
    }
    json_text(json, "truncated", task->truncated);
    json_close(json, '}');
}

static void write_signal(struct json_writer *json, const struct fatal_signal *signal)
{
    json_open(json, "signal", '{');
    json_text(json, "name", signal->name);
    json_number(json, "tid", signal->tid);
    json_text(json, "cause", signal->cause);
    if (signal->has_address)
        json_address(json, "address", signal->address);
    if (signal->has_sender) {
        json_open(json, "sender", '{');
        json_number(json, "pid", signal->sender_pid);
        json_number(json, "uid", signal->sender_uid);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void write_remarks(struct json_writer *json, const char *key, const remark_array *remarks)
{
    if (!remarks->count)
        return;
    json_open(json, key, '[');
    ARRAY_EACH (remark, remarks) {
        json_open(json, NULL, '{');
        json_text(json, "code", remark->code);
        json_text(json, "message", remark->message);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_inventory(struct json_writer *json, const struct snapshot *snapshot)
{
    json_open(json, "runtimes", '[');
    ARRAY_EACH (runtime, &snapshot->runtimes) {
        json_open(json, NULL, '{');
        json_text(json, "name", runtime->name);
        json_text(json, "version", runtime->version);
        json_close(json, '}');
    }
    json_close(json, ']');

    json_open(json, "modules", '[');
    ARRAY_EACH (module, &snapshot->modules) {
        json_open(json, NULL, '{');
        json_text(json, "path", module->path);
        json_address(json, "base", module->base);
        json_text(json, "build_id", module->build_id);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_sampling(struct json_writer *json, const struct sampling *sampling)
{
    json_open(json, "sampling", '{');
    json_number(json, "samples", (int64_t)sampling->samples);
    json_number(json, "missed", (int64_t)sampling->missed);
    json_number(json, "failed", (int64_t)sampling->failed);
    json_decimal(json, "rate", sampling->rate);
    if (sampling->samples > 1)
        json_decimal(json, "achieved_rate", sampling_achieved_rate(sampling));
    json_number(json, "duration_us", (int64_t)sampling->duration_us);
    json_close(json, '}');
}

void json_write_outline(struct json_writer *json, const struct snapshot *snapshot)
{
    json_number(json, "pid", snapshot->pid);
    json_text(json, "host", snapshot->host);
    if (snapshot->has_rank)
        json_number(json, "rank", snapshot->rank);
    json_text(json, "source", snapshot->from_core ? "core" : "process");
    json_text(json, "core_file", snapshot->core_file);
    json_write_texts(json, "command", &snapshot->command);
    if (snapshot->signal.name)
        write_signal(json, &snapshot->signal);
    if (snapshot->sampling.samples)
        write_sampling(json, &snapshot->sampling);
    write_remarks(json, "warnings", &snapshot->warnings);
    write_remarks(json, "notes", &snapshot->notes);
    write_deadlocks(json, snapshot);
    write_peers(json, snapshot);
}

void json_print_snapshot(FILE *stream, const struct snapshot *snapshot)
{
    struct json_writer *json = &(struct json_writer){.stream = stream};
    json_open(json, NULL, '{');
    json_number(json, "schema", SNAPSHOT_SCHEMA);
    json_write_outline(json, snapshot);
    json_text(json, "time", snapshot->time);
    if (!snapshot->from_core)
        json_number(json, "pause_us", (int64_t)snapshot->pause_us);
    write_inventory(json, snapshot);

    json_open(json, "threads", '[');
    ARRAY_EACH (thread, &snapshot->threads)
        write_thread(json, thread);
    json_close(json, ']');
    if (snapshot->tasks.count) {
        json_open(json, "tasks", '[');
        ARRAY_EACH (task, &snapshot->tasks)
            write_task(json, task);
        json_close(json, ']');
    }
    write_counted_stacks(json, "task_stacks", &snapshot->sampling.task_stacks);
    json_close(json, '}');
    putc_unlocked('\n', stream);
}

#include "format/json_read.h"

#include "format/json.h"
#include "format/json_fields.h"

#include <limits.h>

/* Far beyond any run, and small enough for millions of them to be added up. */
#define LARGEST_COUNT (UINT64_C(1) << 40)
/* The largest whole number that survives every JSON tool. */
#define LARGEST_NUMBER (UINT64_C(1) << 53)

/* Fills an array with what `read` makes of each item under the key. */
#define READ_ITEMS(in, object, key, type, array, read)                                             \
    do {                                                                                           \
        const json_items all = field_items(in, object, key, type);                                 \
        if (all.count)                                                                             \
            ARRAY_RESERVE((in)->arena, array, all.count);                                          \
        ARRAY_EACH (item, &all)                                                                    \
            *ARRAY_ADD((in)->arena, array) = read(in, *item);                                      \
    } while (0)

static int read_int(struct json_fields *in, const json_t *object, const char *key)
{
    return (int)field_number(in, object, key, INT_MAX);
}

static uint32_t read_u32(struct json_fields *in, const json_t *object, const char *key)
{
    return (uint32_t)field_number(in, object, key, UINT32_MAX);
}

static int required_int(struct json_fields *in, const json_t *object, const char *key)
{
    fields_require(in, object, key);
    return read_int(in, object, key);
}

static const char *required_text(struct json_fields *in, const json_t *object, const char *key)
{
    fields_require(in, object, key);
    return field_text(in, object, key);
}

static const char *read_text(struct json_fields *in, const json_t *value)
{
    return field_text(in, value, NULL);
}

static uint64_t read_address(struct json_fields *in, const json_t *value)
{
    return field_address(in, value, NULL);
}

static struct source_place read_place(struct json_fields *in, const json_t *object)
{
    return (struct source_place){field_text(in, object, "file"), read_u32(in, object, "line"),
                                 read_u32(in, object, "column")};
}

static struct local read_local(struct json_fields *in, const json_t *object)
{
    return (struct local){required_text(in, object, "name"), required_text(in, object, "value"),
                          field_flag(in, object, "argument")};
}

static const struct frame *read_frame(struct json_fields *in, const json_t *object)
{
    struct frame *frame = ARENA_NEW(in->arena, struct frame);
    *frame = (struct frame){
        .kind = required_text(in, object, "kind"),
        .function = field_text(in, object, "function"),
        .place = read_place(in, object),
        .flags = (field_exists(in, object, "pc") ? FRAME_HAS_PC : 0) |
                 (field_exists(in, object, "offset") ? FRAME_HAS_OFFSET : 0),
        .module = field_text(in, object, "module"),
        .pc = field_address(in, object, "pc"),
        .offset = field_address(in, object, "offset"),
        .tier = field_text(in, object, "tier"),
        .detail = field_text(in, object, "detail"),
        .interpreter = field_text(in, object, "interpreter"),
        .source_line = field_text(in, object, "source_line"),
        .original = read_place(in, field_object(in, object, "original")),
    };
    for (const struct frame_flag_key *flag = frame_flag_keys; flag->key; flag++)
        frame->flags |= field_flag(in, object, flag->key) ? flag->flag : 0;
    READ_ITEMS(in, object, "locals", JSON_OBJECT, &frame->locals, read_local);
    return frame;
}

static frame_array read_frames(struct json_fields *in, const json_t *object)
{
    frame_array frames = {0};
    fields_require(in, object, "frames");
    READ_ITEMS(in, object, "frames", JSON_OBJECT, &frames, read_frame);
    return frames;
}

static void read_counts(struct json_fields *in, const json_t *object, struct counted_stack *stack)
{
    stack->count = field_number(in, object, "count", LARGEST_COUNT);
    stack->on_cpu = field_number(in, object, "on_cpu", stack->count);
    if (!stack->count)
        fields_reject(in, "count", "is not above 0");
}

static struct counted_stack read_counted_stack(struct json_fields *in, const json_t *object)
{
    struct counted_stack stack = {.frames = read_frames(in, object),
                                  .truncated = field_text(in, object, "truncated")};
    read_counts(in, object, &stack);
    return stack;
}

static struct party read_party(struct json_fields *in, const json_t *object)
{
    return (struct party){required_int(in, object, "pid"), read_int(in, object, "tid"),
                          field_text(in, object, "name")};
}

static struct descriptor read_descriptor(struct json_fields *in, const json_t *object)
{
    return (struct descriptor){
        .fd = required_int(in, object, "fd"),
        .type = field_text(in, object, "type"),
        .awaited = field_text(in, object, "awaited"),
        .path = field_text(in, object, "path"),
        .local = field_text(in, object, "local"),
        .remote = field_text(in, object, "remote"),
        .state = field_text(in, object, "state"),
        .has_queues = field_exists(in, object, "receive_queue"),
        .receive_queue = read_u32(in, object, "receive_queue"),
        .send_queue = read_u32(in, object, "send_queue"),
    };
}

static struct wait *read_wait_of(struct json_fields *in, const json_t *owner)
{
    const json_t *object = field_object(in, owner, "wait");
    if (!object)
        return NULL;
    struct wait *wait = ARENA_NEW(in->arena, struct wait);
    *wait = (struct wait){
        .syscall = field_text(in, object, "syscall"),
        .kind = field_text(in, object, "kind"),
        .object = field_text(in, object, "object"),
        .address = field_address(in, object, "address"),
        .more_descriptors = read_u32(in, object, "more_descriptors"),
        .relation = field_text(in, object, "relation"),
        .others = field_text(in, object, "others"),
        .owner_state = field_text(in, object, "owner_state"),
        .taken = read_place(in, field_object(in, object, "taken")),
        .caveat = field_text(in, object, "caveat"),
        .timeout_ms = field_number(in, object, "timeout_ms", LARGEST_NUMBER),
        .inferred = field_flag(in, object, "inferred"),
        .timed = field_flag(in, object, "timed"),
        .stuck = field_flag(in, object, "stuck"),
    };
    READ_ITEMS(in, object, "descriptors", JSON_OBJECT, &wait->descriptors, read_descriptor);
    READ_ITEMS(in, object, "on", JSON_OBJECT, &wait->on, read_party);
    return wait;
}

static deadlock read_deadlock(struct json_fields *in, const json_t *array)
{
    deadlock cycle = {0};
    const json_items links = field_items(in, array, NULL, JSON_OBJECT);
    if (!links.count)
        fields_reject(in, "deadlocks", "has an empty cycle");
    ARRAY_EACH (link, &links) {
        *ARRAY_ADD(in->arena, &cycle) =
            (struct deadlock_link){read_party(in, *link), read_wait_of(in, *link)};
    }
    return cycle;
}

static struct peer read_peer(struct json_fields *in, const json_t *object)
{
    return (struct peer){
        .pid = required_int(in, object, "pid"),
        .name = field_text(in, object, "name"),
        .state = field_text(in, object, "state"),
        .is_descendant = field_flag(in, object, "descendant"),
        .inspected = field_flag(in, object, "inspected"),
    };
}

static struct thread read_thread(struct json_fields *in, const json_t *object)
{
    struct thread thread = {
        .tid = required_int(in, object, "tid"),
        .inner_tid = read_int(in, object, "inner_tid"),
        .name = field_text(in, object, "name"),
        .state = field_text(in, object, "state"),
        .wait = read_wait_of(in, object),
        .frames = read_frames(in, object),
        .truncated = field_text(in, object, "truncated"),
    };
    READ_ITEMS(in, object, "flags", JSON_STRING, &thread.flags, read_text);
    READ_ITEMS(in, object, "stacks", JSON_OBJECT, &thread.stacks, read_counted_stack);
    return thread;
}

static struct task read_task(struct json_fields *in, const json_t *object)
{
    struct task task = {
        .id = field_address(in, object, "id"),
        .name = field_text(in, object, "name"),
        .frames = read_frames(in, object),
        .truncated = field_text(in, object, "truncated"),
    };
    READ_ITEMS(in, object, "awaited_by", JSON_STRING, &task.awaited_by, read_address);
    return task;
}

static struct fatal_signal read_signal(struct json_fields *in, const json_t *object)
{
    if (!object)
        return (struct fatal_signal){0};
    const json_t *sender = field_object(in, object, "sender");
    return (struct fatal_signal){
        .name = required_text(in, object, "name"),
        .cause = field_text(in, object, "cause"),
        .tid = read_int(in, object, "tid"),
        .has_address = field_exists(in, object, "address"),
        .address = field_address(in, object, "address"),
        .has_sender = sender,
        .sender_pid = read_int(in, sender, "pid"),
        .sender_uid = read_u32(in, sender, "uid"),
    };
}

static struct sampling read_sampling(struct json_fields *in, const json_t *object)
{
    return (struct sampling){
        .samples = field_number(in, object, "samples", LARGEST_COUNT),
        .missed = field_number(in, object, "missed", LARGEST_NUMBER),
        .failed = field_number(in, object, "failed", LARGEST_NUMBER),
        .rate = field_real(in, object, "rate"),
        .duration_us = field_number(in, object, "duration_us", LARGEST_NUMBER),
    };
}

static struct remark read_remark(struct json_fields *in, const json_t *object)
{
    return (struct remark){required_text(in, object, "code"), required_text(in, object, "message")};
}

static struct runtime read_runtime(struct json_fields *in, const json_t *object)
{
    return (struct runtime){required_text(in, object, "name"), field_text(in, object, "version")};
}

static struct loaded_module read_module(struct json_fields *in, const json_t *object)
{
    return (struct loaded_module){field_text(in, object, "path"), field_address(in, object, "base"),
                                  field_text(in, object, "build_id")};
}

static struct snapshot read_process(struct json_fields *in, const json_t *object)
{
    struct snapshot snapshot = {
        .pid = required_int(in, object, "pid"),
        .host = field_text(in, object, "host"),
        .label = field_text(in, object, "label"),
        .has_rank = field_exists(in, object, "rank"),
        .rank = read_int(in, object, "rank"),
        .time = field_text(in, object, "time"),
        .from_core = same_text(field_text(in, object, "source"), "core"),
        .core_file = field_text(in, object, "core_file"),
        .signal = read_signal(in, field_object(in, object, "signal")),
        .pause_us = field_number(in, object, "pause_us", LARGEST_NUMBER),
        .sampling = read_sampling(in, field_object(in, object, "sampling")),
    };
    READ_ITEMS(in, object, "command", JSON_STRING, &snapshot.command, read_text);
    READ_ITEMS(in, object, "warnings", JSON_OBJECT, &snapshot.warnings, read_remark);
    READ_ITEMS(in, object, "notes", JSON_OBJECT, &snapshot.notes, read_remark);
    READ_ITEMS(in, object, "deadlocks", JSON_ARRAY, &snapshot.deadlocks, read_deadlock);
    READ_ITEMS(in, object, "peers", JSON_OBJECT, &snapshot.peers, read_peer);
    READ_ITEMS(in, object, "runtimes", JSON_OBJECT, &snapshot.runtimes, read_runtime);
    READ_ITEMS(in, object, "modules", JSON_OBJECT, &snapshot.modules, read_module);
    READ_ITEMS(in, object, "threads", JSON_OBJECT, &snapshot.threads, read_thread);
    READ_ITEMS(in, object, "tasks", JSON_OBJECT, &snapshot.tasks, read_task);
    READ_ITEMS(in, object, "task_stacks", JSON_OBJECT, &snapshot.sampling.task_stacks,
               read_counted_stack);
    return snapshot;
}

static struct snapshot *process_of(struct json_fields *in, struct json_reading *reading,
                                   const json_t *member)
{
    const size_t index = (size_t)required_int(in, member, "process");
    if (index < reading->snapshots.count)
        return &reading->snapshots.items[index];
    fields_reject(in, "process", "is not an index of \"processes\"");
    return NULL;
}

/* Gives each member of a group back to its process. */
static void read_group(struct json_fields *in, struct json_reading *reading, const json_t *group)
{
    struct counted_stack stack = read_counted_stack(in, group);
    struct thread alike = {.wait = read_wait_of(in, group)};
    READ_ITEMS(in, group, "flags", JSON_STRING, &alike.flags, read_text);

    const json_items threads = field_items(in, group, "threads", JSON_OBJECT);
    ARRAY_EACH (member, &threads) {
        struct snapshot *process = process_of(in, reading, *member);
        struct thread thread = alike;
        thread.tid = required_int(in, *member, "tid");
        thread.name = field_text(in, *member, "name");
        thread.state = field_text(in, *member, "state");
        read_counts(in, *member, &stack);
        *ARRAY_ADD(in->arena, &thread.stacks) = stack;
        if (process)
            *ARRAY_ADD(in->arena, &process->threads) = thread;
    }

    const json_items tasks = field_items(in, group, "tasks", JSON_OBJECT);
    ARRAY_EACH (member, &tasks) {
        struct snapshot *process = process_of(in, reading, *member);
        read_counts(in, *member, &stack);
        const struct task task = {.id = field_address(in, *member, "id"),
                                  .name = field_text(in, *member, "name"),
                                  .frames = stack.frames,
                                  .truncated = stack.truncated,
                                  .repeats = stack.count - 1};
        if (process)
            *ARRAY_ADD(in->arena, &process->tasks) = task;
    }
}

static void read_groups(struct json_fields *in, struct json_reading *reading, const json_t *object)
{
    fields_require(in, object, "processes");
    READ_ITEMS(in, object, "processes", JSON_OBJECT, &reading->snapshots, read_process);
    ARRAY_EACH (snapshot, &reading->snapshots)
        snapshot->was_grouped = true;
    const json_items groups = field_items(in, object, "groups", JSON_OBJECT);
    ARRAY_EACH (group, &groups)
        read_group(in, reading, *group);
}

bool json_can_read(struct error *error)
{
    return fields_are_available(error);
}

bool json_read(struct json_reading *reading, struct arena *arena, const char *text, size_t size,
               struct error *error)
{
    struct json_fields *in = &(struct json_fields){.arena = arena, .error = error};
    *reading = (struct json_reading){0};
    const json_t *object = fields_parse(in, text, size, &reading->faulty_line);
    if (!object)
        return false;
    const int schema = required_int(in, object, "schema");
    if (!in->failed && schema != SNAPSHOT_SCHEMA)
        return FAIL(error, "this snapshot has schema %d, and this pyperlstack reads schema %d%s",
                    schema, SNAPSHOT_SCHEMA, schema > SNAPSHOT_SCHEMA ? "; use a newer one" : "");

    if (field_exists(in, object, "groups") && !field_exists(in, object, "threads")) {
        read_groups(in, reading, object);
    } else {
        fields_require(in, object, "threads");
        *ARRAY_ADD(arena, &reading->snapshots) = read_process(in, object);
    }
    return !in->failed;
}

#include "snapshot/field_rows.h"

#define FRAMES LIST("frames", frames, OF(FIELD_POINTER, .record = &frame_type)), REQUIRED

// clang-format off
#define OWNER struct source_place
static const struct record_type place_type = {TABLE("place",
    {PLAIN(file)},
    {PLAIN(line)},
    {PLAIN(column)}
)};
#undef OWNER

#define OWNER struct local
static const struct record_type local_type = {TABLE("local",
    {PLAIN(name), REQUIRED},
    {PLAIN(value), REQUIRED},
    {VALUE("argument", is_argument), ALWAYS}
)};
#undef OWNER

#define OWNER struct frame
const struct record_type frame_type = {TABLE("frame",
    {PLAIN(kind), REQUIRED},
    {PLAIN(function)},
    {PLAIN(qualified)},
    {MEMBERS(place, place_type)},
    {PLAIN(module)},
    {ADDRESS(pc), IF(BIT(NULL, FRAME_HAS_PC))},
    {ADDRESS(offset), IF(BIT(NULL, FRAME_HAS_OFFSET))},
    {BIT("internal", FRAME_INTERNAL)},
    {BIT("library", FRAME_LIBRARY)},
    {BIT("inlined", FRAME_INLINED)},
    {BIT("approximate", FRAME_APPROXIMATE)},
    {BIT("by_line", FRAME_BY_LINE)},
    {BIT("undecoded", FRAME_UNDECODED)},
    {BIT("unplaced", FRAME_UNPLACED)},
    {BIT("signal", FRAME_SIGNAL)},
    {BIT("by_frame_pointer", FRAME_BY_FRAME_POINTER)},
    {BIT("guessed", FRAME_GUESSED)},
    {PLAIN(tier)},
    {PLAIN(detail)},
    {PLAIN(interpreter)},
    {PLAIN(source_line)},
    {RECORD(original, place_type)},
    {PLAIN(original_source_line)},
    {LIST("locals", locals, OF_RECORDS(local_type))}
)};
#undef OWNER

static const char *fault_of_counts(const void *record)
{
    const struct counted_stack *stack = record;
    return stack->on_cpu > stack->count ? "on_cpu" : NULL;
}

#define OWNER struct counted_stack
const struct record_type counted_stack_type = {.find_fault = fault_of_counts, TABLE("stack",
    {PLAIN(count), NONZERO, .largest = LARGEST_COUNT},
    {PLAIN(on_cpu), ALWAYS, .largest = LARGEST_COUNT},
    {PLAIN(idle)},
    {FRAMES},
    {PLAIN(truncated)}
)};
#undef OWNER

#define OWNER struct party
static const struct record_type party_type = {TABLE("party",
    {PLAIN(pid), REQUIRED},
    {PLAIN(tid)},
    {ADDRESS(task)},
    {ADDRESS(resource)},
    {PLAIN(name)},
    {PLAIN(fd), IF(PLAIN(has_fd))}
)};
#undef OWNER

#define OWNER struct descriptor
static const struct record_type descriptor_type = {TABLE("descriptor",
    {PLAIN(fd), REQUIRED},
    {PLAIN(type)},
    {PLAIN(awaited)},
    {PLAIN(path)},
    {PLAIN(local)},
    {PLAIN(remote)},
    {PLAIN(state)},
    {PLAIN(receive_queue), IF(PLAIN(has_queues))},
    {PLAIN(send_queue), IF(PLAIN(has_queues))}
)};
#undef OWNER

static bool has_owner(const void *record)
{
    const struct wait *wait = record;
    return wait->on.count || wait->owner_state || wait->inferred;
}

#define OWNER struct wait
const struct record_type wait_type = {TABLE("wait",
    {PLAIN(syscall)},
    {PLAIN(kind)},
    {PLAIN(object)},
    {PLAIN(contents)},
    {ADDRESS(address)},
    {LIST("descriptors", descriptors, OF_RECORDS(descriptor_type))},
    {PLAIN(more_descriptors)},
    {LIST("on", on, OF_RECORDS(party_type))},
    {PLAIN(more_parties)},
    {RECORD(listed_by, party_type)},
    {PLAIN(needs_all)},
    {PLAIN(shared)},
    {PLAIN(inferred), .applies = has_owner},
    {PLAIN(unguarded)},
    {PLAIN(relation)},
    {PLAIN(others)},
    {PLAIN(owner_state)},
    {RECORD(taken, place_type)},
    {PLAIN(caveat)},
    {LIST("hints", hints, OF_TEXTS)},
    {PLAIN(idle)},
    {PLAIN(owed)},
    {PLAIN(momentary)},
    {PLAIN(second_look)},
    {PLAIN(timed)},
    {PLAIN(timeout_ms)},
    {PLAIN(stuck)}
)};
#undef OWNER

#define OWNER struct resource
static const struct record_type resource_type = {TABLE("resource",
    {ADDRESS(id), REQUIRED},
    {PLAIN(kind)},
    {PLAIN(name)},
    {PLAIN(size)},
    {PLAIN(queued)},
    {POINTER(wait, wait_type)}
)};
#undef OWNER

#define OWNER struct spell
static const struct record_type spell_type = {TABLE("spell",
    {PLAIN(what)},
    {PLAIN(lasted_ms)},
    {PLAIN(second_look)}
)};
#undef OWNER

#define OWNER struct handle
static const struct record_type handle_type = {TABLE("handle",
    {PLAIN(type), REQUIRED},
    {PLAIN(keeps_alive), ALWAYS},
    {PLAIN(fd), IF(PLAIN(has_fd))},
    {PLAIN(local)},
    {PLAIN(remote)},
    {PLAIN(pid)},
    {PLAIN(callback)},
    {PLAIN(due_ms), IF(PLAIN(has_due))},
    {PLAIN(interval_ms)},
    {MEMBERS(place, place_type)},
    {PLAIN(library)},
    {PLAIN(what)},
    {PLAIN(path)},
    {PLAIN(operation)},
    {PLAIN(queued)},
    {PLAIN(listening)},
    {PLAIN(accepted)},
    {PLAIN(unwritten)},
    {PLAIN(unread)},
    {PLAIN(unanswered_ms)},
    {POINTER(stall, spell_type)},
    {LIST("hints", hints, OF_TEXTS)}
)};
#undef OWNER

#define OWNER struct heap
static const struct record_type heap_type = {TABLE("heap",
    {PLAIN(used)},
    {PLAIN(limit)},
    {PLAIN(old_used)},
    {PLAIN(old_limit)}
)};
#undef OWNER

#define OWNER struct loop
static const struct record_type loop_type = {TABLE("loop",
    {PLAIN(tid), REQUIRED},
    {PLAIN(name)},
    {POINTER(turn, spell_type)},
    {PLAIN(task)},
    {PLAIN(held_up)},
    {PLAIN(queued), ALWAYS},
    {LIST("handles", handles, OF_RECORDS(handle_type)), ALWAYS},
    {PLAIN(more_handles)},
    {LIST("requests", requests, OF_RECORDS(handle_type))},
    {RECORD(heap, heap_type)},
    {PLAIN(may_block)},
    {PLAIN(hides_tasks)}
)};
#undef OWNER

#define OWNER struct location
static const struct record_type location_type = {TABLE("location",
    {PLAIN(function)},
    {MEMBERS(place, place_type)}
)};
#undef OWNER

#define OWNER struct deadlock_link
static const struct record_type link_type = {TABLE("link",
    {MEMBERS(party, party_type)},
    {POINTER(wait, wait_type)},
    {RECORD(at, location_type)}
)};
#undef OWNER

#define OWNER struct finding
const struct record_type finding_type = {TABLE("finding",
    {PLAIN(verdict), REQUIRED},
    {PLAIN(probable)},
    {PLAIN(cause), REQUIRED},
    {PLAIN(message), REQUIRED},
    {LIST("details", details, OF_TEXTS)},
    {LIST("parties", parties, OF_RECORDS(party_type)), ALWAYS},
    {RECORD(at, location_type)}
)};
#undef OWNER

#define OWNER struct peer
static const struct record_type peer_type = {TABLE("peer",
    {PLAIN(pid), REQUIRED},
    {PLAIN(name)},
    {PLAIN(state)},
    {VALUE("descendant", is_descendant)},
    {PLAIN(inspected)}
)};
#undef OWNER

static bool was_sampled(const void *thread)
{
    return ((const struct thread *)thread)->stacks.count;
}

static double count_samples(const void *thread)
{
    return (double)stacks_total(&((const struct thread *)thread)->stacks).count;
}

static double count_on_cpu(const void *thread)
{
    return (double)stacks_total(&((const struct thread *)thread)->stacks).on_cpu;
}

static double kept_one_stack(const void *thread)
{
    return thread_is_stuck(thread);
}

static double kept_running(const void *thread)
{
    return thread_is_spinning(thread);
}

#define OWNER struct thread
static const struct record_type thread_type = {TABLE("thread",
    {PLAIN(tid), REQUIRED},
    {PLAIN(inner_tid)},
    {PLAIN(name)},
    {PLAIN(state)},
    {LIST("flags", flags, OF_TEXTS)},
    {PLAIN(still_ms)},
    {POINTER(busy, spell_type)},
    {POINTER(wait, wait_type)},
    {POINTER(last_wait, wait_type)},
    {FRAMES},
    {PLAIN(truncated)},
    {DERIVED("samples", FIELD_U64, count_samples)},
    {DERIVED("on_cpu", FIELD_U64, count_on_cpu), .applies = was_sampled},
    {PLAIN(left_out), .largest = LARGEST_COUNT},
    {PLAIN(wakeups)},
    {DERIVED("stuck", FIELD_FLAG, kept_one_stack)},
    {DERIVED("spinning", FIELD_FLAG, kept_running)},
    {LIST("stacks", stacks, OF_RECORDS(counted_stack_type))}
)};
#undef OWNER

#define OWNER struct task
static const struct record_type task_type = {TABLE("task",
    {ADDRESS(id), ALWAYS},
    {PLAIN(name)},
    {POINTER(wait, wait_type)},
    {FRAMES},
    {LIST("awaited_by", awaited_by, OF(FIELD_ADDRESS))},
    {PLAIN(truncated)}
)};
#undef OWNER

#define OWNER struct runtime
static const struct record_type runtime_type = {TABLE("runtime",
    {PLAIN(name), REQUIRED},
    {PLAIN(version)},
    {RECORD(heap, heap_type)}
)};
#undef OWNER

#define OWNER struct loaded_module
static const struct record_type module_type = {TABLE("module",
    {PLAIN(path)},
    {ADDRESS(base), ALWAYS},
    {PLAIN(build_id)}
)};
#undef OWNER

#define OWNER struct fatal_signal
static const struct record_type sender_type = {TABLE("sender",
    {VALUE("pid", sender_pid), ALWAYS},
    {VALUE("uid", sender_uid), ALWAYS}
)};

static const struct record_type signal_type = {TABLE("signal",
    {PLAIN(name), REQUIRED},
    {PLAIN(tid), ALWAYS},
    {PLAIN(cause)},
    {ADDRESS(address), IF(PLAIN(has_address))},
    {.key = "sender", .type = FIELD_RECORD, .record = &sender_type, IF(PLAIN(has_sender))}
)};
#undef OWNER

#define OWNER struct death
static const struct record_type death_type = {TABLE("death",
    {PLAIN(kind), REQUIRED},
    {PLAIN(message)},
    {PLAIN(signature)},
    {LIST("details", details, OF_TEXTS)},
    {RECORD(at, location_type)},
    {RECORD(first_signal, signal_type)}
)};
#undef OWNER

#define OWNER struct remark
static const struct record_type remark_type = {TABLE("remark",
    {PLAIN(code), REQUIRED},
    {PLAIN(message), REQUIRED}
)};
#undef OWNER

static bool has_several_samples(const void *sampling)
{
    return ((const struct sampling *)sampling)->samples > 1;
}

static double achieved_rate(const void *sampling)
{
    return sampling_achieved_rate(sampling);
}

#define OWNER struct sampling
static const struct record_type sampling_type = {TABLE("sampling",
    {PLAIN(samples), ALWAYS, .largest = LARGEST_COUNT},
    {PLAIN(missed), ALWAYS},
    {PLAIN(failed), ALWAYS},
    {PLAIN(rate), ALWAYS},
    {DERIVED("achieved_rate", FIELD_REAL, achieved_rate), .applies = has_several_samples},
    {PLAIN(duration_us), ALWAYS},
    {PLAIN(only)}
)};
#undef OWNER

static const char *fault_of_objects(const void *record)
{
    const struct traced_calls *calls = record;
    return calls->object_counts.count != calls->objects.count ? "object_counts" : NULL;
}

#define OWNER struct traced_calls
const struct record_type traced_calls_type = {.find_fault = fault_of_objects, TABLE("calls",
    {PLAIN(syscall), REQUIRED},
    {PLAIN(error)},
    {PLAIN(socket_error)},
    {PLAIN(unfinished)},
    {PLAIN(helper)},
    {PLAIN(count), NONZERO},
    {PLAIN(time_us), ALWAYS},
    {PLAIN(cpu_us), ALWAYS},
    {PLAIN(bytes), ALWAYS},
    {LIST("objects", objects, OF_TEXTS), ALWAYS},
    {LIST("object_counts", object_counts, OF(FIELD_U64))},
    {RECORD(at, location_type)},
    {FRAMES},
    {PLAIN(truncated)}
)};
#undef OWNER

#define OWNER struct bucket
static const struct record_type bucket_type = {TABLE("bucket",
    {PLAIN(from), REQUIRED},
    {PLAIN(count), REQUIRED}
)};
#undef OWNER

#define OWNER struct call_summary
static const struct record_type call_summary_type = {TABLE("syscall",
    {PLAIN(syscall), REQUIRED},
    {PLAIN(count), ALWAYS},
    {PLAIN(errors), ALWAYS},
    {PLAIN(time_us), ALWAYS},
    {PLAIN(cpu_us), ALWAYS},
    {PLAIN(bytes), ALWAYS},
    {LIST("latencies_us", latencies_us, OF_RECORDS(bucket_type))},
    {LIST("sizes", sizes, OF_RECORDS(bucket_type))}
)};
#undef OWNER

#define OWNER struct counted_name
static const struct record_type counted_name_type = {TABLE("name",
    {PLAIN(name), REQUIRED},
    {PLAIN(count), REQUIRED}
)};
#undef OWNER

#define OWNER struct name_counts
static const struct record_type name_counts_type = {TABLE("events",
    {PLAIN(total), REQUIRED},
    {LIST("names", names, OF_RECORDS(counted_name_type)), ALWAYS}
)};
#undef OWNER

#define OWNER struct trace
#define EVENTS(name, kind) AT(name, events[kind]), .type = FIELD_RECORD, .record = &name_counts_type
static const struct record_type trace_type = {TABLE("trace",
    {PLAIN(processes), NONZERO},
    {PLAIN(duration_us), ALWAYS},
    {PLAIN(filter)},
    {PLAIN(stops), ALWAYS},
    {PLAIN(stopped_us), ALWAYS},
    {PLAIN(lost_permille), ALWAYS},
    {PLAIN(dropped)},
    {EVENTS("opened", EVENT_OPENED)},
    {EVENTS("accepted", EVENT_ACCEPTED)},
    {EVENTS("connected", EVENT_CONNECTED)},
    {EVENTS("not_connected", EVENT_NOT_CONNECTED)},
    {PLAIN(forks)},
    {EVENTS("executed", EVENT_EXECUTED)},
    {EVENTS("ended", EVENT_ENDED)},
    {EVENTS("signals", EVENT_SIGNALLED)},
    {LIST("syscalls", summaries, OF_RECORDS(call_summary_type))}
)};
#undef OWNER

static bool has_trace(const void *record)
{
    const struct trace *trace = record;
    return trace->processes || trace->calls.count;
}

#define OWNER struct trace
const struct record_type traced_type = {TABLE("traced",
    {.key = "trace", .type = FIELD_RECORD, .record = &trace_type},
    {LIST("calls", calls, OF_RECORDS(traced_calls_type)), .applies = has_trace}
)};
#undef OWNER

static bool was_running(const void *snapshot)
{
    return !((const struct snapshot *)snapshot)->from_core;
}

#define OWNER struct snapshot
const struct record_type outline_type = {TABLE("outline",
    {PLAIN(pid), REQUIRED},
    {PLAIN(host)},
    {PLAIN(label)},
    {PLAIN(rank), IF(PLAIN(has_rank))},
    {AT("source", from_core), .type = FIELD_CHOICE, .words = {"process", "core"}, ALWAYS},
    {PLAIN(core_file)},
    {LIST("command", command, OF_TEXTS), ALWAYS},
    {PLAIN(time)},
    {LIST("findings", findings, OF_RECORDS(finding_type))},
    {RECORD(signal, signal_type)},
    {RECORD(death, death_type)},
    {RECORD(sampling, sampling_type)},
    {LIST("warnings", warnings, OF_RECORDS(remark_type))},
    {LIST("notes", notes, OF_RECORDS(remark_type))},
    {LIST("deadlocks", deadlocks, OF(FIELD_LIST, NONZERO, .item = OF_RECORDS(link_type)))},
    {LIST("peers", peers, OF_RECORDS(peer_type))}
)};

static const struct record_type followed_type = {TABLE("followed",
    {.type = FIELD_MEMBERS, .record = &outline_type},
    {PLAIN(run)},
    {PLAIN(pause_us), .applies = was_running},
    {LIST("runtimes", runtimes, OF_RECORDS(runtime_type)), ALWAYS},
    {LIST("modules", modules, OF_RECORDS(module_type)), ALWAYS | FIELD_BULKY},
    {LIST("handled_signals", handled_signals, OF_TEXTS)},
    {PLAIN(forked)},
    {PLAIN(child_count)},
    {PLAIN(thread_count)},
    {LIST("threads", threads, OF_RECORDS(thread_type)), REQUIRED | FIELD_BULKY},
    {LIST("other_threads", unselected, OF_RECORDS(thread_type)), BULKY},
    {LIST("tasks", tasks, OF_RECORDS(task_type)), BULKY},
    {LIST("resources", resources, OF_RECORDS(resource_type)), BULKY},
    {LIST("loops", loops, OF_RECORDS(loop_type)), BULKY},
    {LIST("task_stacks", sampling.task_stacks, OF_RECORDS(counted_stack_type)), BULKY}
)};

const struct record_type snapshot_type = {TABLE("process",
    {.type = FIELD_MEMBERS, .record = &followed_type},
    {MEMBERS(trace, traced_type), BULKY},
    {LIST("followed", followed, OF(FIELD_POINTER, .record = &followed_type)), BULKY}
)};
#undef OWNER
// clang-format on

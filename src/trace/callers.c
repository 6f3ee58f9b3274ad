/* The stack that makes a call. One that has been seen before is walked, but not named again. */
#include "capture/build_snapshot.h"
#include "capture/native_frames.h"
#include "diagnose/location.h"
#include "trace/tracer.h"

#include <sys/mman.h>

enum { MOST_OPEN_PROCESSES = 64, MOST_KNOWN_CALLERS = 1 << 16, TIME_FOR_TIME_PROBING = 20 };

/* For how long the mappings are trusted while threads that are not traced can change them. */
#define UNWATCHED_TRUST (10 * MILLISECOND)

static void make_room(struct tracer *tracer)
{
    struct process *process;
    TAILQ_FOREACH_REVERSE (process, &tracer->processes, process_list, in_tracer) {
        if (tracer->open_count <= MOST_OPEN_PROCESSES)
            return;
        if (!process->is_open)
            continue;
        capture_set_aside(process->capture);
        process->is_open = false;
        process->needs_survey = true;
        tracer->open_count--;
    }
}

static void open_process(struct tracer *tracer, struct process *process)
{
    TAILQ_REMOVE(&tracer->processes, process, in_tracer);
    TAILQ_INSERT_HEAD(&tracer->processes, process, in_tracer);
    tracer->open_count += !process->is_open;
    process->is_open = true;
    make_room(tracer);
}

static void forget_callers(struct process *process)
{
    arena_reset(&process->arena);
    process->callers = (struct table){0};
}

bool callers_prepare(struct tracer *tracer, struct process *process, struct error *error)
{
    struct capture *capture = process->capture;
    const nanoseconds now = clock_now();
    const bool is_unwatched = process->threads_waiting || process->selection.count;
    open_process(tracer, process);
    process->needs_probe |=
        plugin_host_has_unreadable(&capture->plugins) && now >= process->next_probe;
    if (!process->needs_survey && !process->needs_probe &&
        !(is_unwatched && now - process->surveyed_at > UNWATCHED_TRUST))
        return true;

    process->needs_survey = true;
    capture->saw_new_modules = false;
    if (!capture_survey_for_tracer(capture, process->needs_probe, error))
        return false;
    process->surveyed_at = clock_now();
    if (capture->saw_new_modules || process->needs_probe) {
        process->next_probe = now + (process->surveyed_at - now) * TIME_FOR_TIME_PROBING;
        forget_callers(process);
        if (process->account)
            account_describe(process, build_outline(capture, &tracer->scratch));
    }
    process->needs_survey = process->needs_probe = false;
    return true;
}

struct target *callers_target(struct tracer *tracer, struct process *process)
{
    struct target *target = process->capture->target;
    struct error error;
    if ((!process->is_open || process->needs_survey) && !callers_prepare(tracer, process, &error))
        return NULL;
    page_cache_forget(target->cache);
    return target;
}

void callers_note_call(struct process *process, const struct target_thread *thread)
{
    switch (thread->syscall) {
    case SYSCALL_mprotect:
    case SYSCALL_pkey_mprotect:
        /* The loader has relocated a library, which a probe may have found unfinished. */
        process->needs_probe |=
            thread->syscall_arguments[2] == PROT_READ &&
            (process->needs_survey ||
             modules_locate(&process->capture->modules, thread->syscall_arguments[0]).module);
        /* fall through */
    case SYSCALL_mmap:
    case SYSCALL_munmap:
    case SYSCALL_mremap:
    case SYSCALL_brk:
    case SYSCALL_shmat:
    case SYSCALL_shmdt:
    case SYSCALL_chroot:
    case SYSCALL_setns:
        process->needs_survey = true;
        break;
    default:
        break;
    }
}

struct caller callers_unknown(struct tracer *tracer, const char *reason)
{
    return ledger_caller(&tracer->job->store, &(frame_array){0}, reason, &(struct location){0});
}

const struct thread_evidence *callers_walk(struct tracer *tracer, struct process *process,
                                           struct open_call *open)
{
    struct capture *capture = process->capture;
    const uint64_t sp = open->thread.registers.value[PPS_REG_SP];
    struct error error;
    /* The first thread's stack grows without a call. */
    process->needs_survey |= !mapping_at(&capture->target->mappings, sp);
    const nanoseconds start = clock_now();
    while (callers_prepare(tracer, process, &error)) {
        const struct thread_evidence *walked = capture_walk_traced(capture, &open->thread);
        const bool is_unwatched = process->threads_waiting || process->selection.count;
        if (!is_unwatched || !walked->native.truncated || process->surveyed_at >= start)
            return walked;
        process->needs_survey = true;
    }
    open->caller = callers_unknown(tracer, error.message);
    return NULL;
}

static uint64_t hash_native(uint64_t hash, const struct native_frame *frame)
{
    hash = hash_mix(hash_mix(hash, frame->public.pc), frame->public.flags);
    hash = hash_mix(hash_mix(hash, frame->provenance), frame->hidden);
    return hash_mix_text(hash, frame->plugin_name);
}

static uint64_t hash_script(uint64_t hash, const struct pps_frame *frame)
{
    const char *const texts[] = {frame->kind, frame->function, frame->qualified,    frame->file,
                                 frame->tier, frame->detail,   frame->original_file};
    const uint32_t numbers[] = {frame->line, frame->column, frame->flags, frame->original_line};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        hash = hash_mix_text(hash, texts[i]);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        hash = hash_mix(hash, numbers[i]);
    return hash;
}

/* Of all that naming and merging would go by. */
static uint64_t hash_walk(const struct thread_evidence *walked)
{
    const uint64_t sp = walked->source->registers.value[PPS_REG_SP];
    uint64_t hash = hash_mix(walked->native.truncated != NULL, walked->tally.hit_limit);
    ARRAY_EACH (frame, &walked->native.frames)
        hash = hash_native(hash, native_frame_of(*frame));
    ARRAY_EACH (segment, &walked->segments) {
        const struct anchor *anchor = &(*segment)->anchor;
        hash = hash_mix(hash_mix(hash, anchor->kind),
                        anchor->value - (anchor->kind == ANCHOR_ADDRESS ? sp : 0));
        ARRAY_EACH (frame, &(*segment)->frames)
            hash = hash_script(hash, &(*frame)->public);
    }
    return hash;
}

/* Another thread can end the process at any time. */
static bool has_vanished(struct target *target, const struct thread_evidence *walked)
{
    char byte;
    page_cache_forget(target->cache);
    return !target_read(target, walked->source->registers.value[PPS_REG_PC], &byte, 1);
}

static struct caller name_anew(struct tracer *tracer, struct process *process,
                               const struct thread_evidence *walked)
{
    struct error error;
    native_frames_prepare(process->capture);
    const struct snapshot *snapshot = build_snapshot(process->capture, &tracer->scratch, &error);
    if (!snapshot || (snapshot->warnings.count && has_vanished(process->capture->target, walked)))
        return callers_unknown(tracer, REASON_TOO_LATE);
    const struct thread *thread = snapshot->threads.items;
    const struct location at = location_in_stack(snapshot, &thread->frames);
    account_take_remarks(process, snapshot);
    return ledger_caller(&tracer->job->store, &thread->frames, thread->truncated, &at);
}

struct caller callers_name(struct tracer *tracer, struct process *process,
                           const struct thread_evidence *walked)
{
    capture_finish_traced(process->capture);
    if (process->callers.count > MOST_KNOWN_CALLERS)
        forget_callers(process);
    void **cell = table_cell(&process->callers, &process->arena, hash_walk(walked),
                             (uint64_t)walked->public.syscall);
    if (!*cell) {
        const struct caller named = name_anew(tracer, process, walked);
        *cell = arena_copy(&process->arena, &named, sizeof named);
    }
    struct caller caller = *(const struct caller *)*cell;
    const struct call *call = syscall_find(walked->public.syscall);
    caller.is_helper = call && call_is_wait(call) && texts_hold(&walked->flags, THREAD_FLAG_HELPER);
    return caller;
}

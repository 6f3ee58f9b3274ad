#include "capture/build_threads.h"

#include "capture/build_waits.h"
#include "capture/kernel_frames.h"
#include "capture/libc_frames.h"
#include "capture/native_frames.h"
#include "capture/script_frames.h"
#include "death/death.h"
#include "proc/procfs_thread.h"

/* Cuts the frames to the limit, and says so if that or the walk has lost any. */
static const char *apply_limit(struct snapshot_builder *builder, frame_array *frames,
                               bool walk_was_cut)
{
    const size_t limit = builder->capture->options->max_frames;
    if (frames->count <= limit && !walk_was_cut)
        return NULL;
    frames->count = MIN(frames->count, limit);
    return arena_format(builder->arena, "the limit of %zu frames was reached (--max-frames)",
                        limit);
}

static frame_array merge_frames(struct snapshot_builder *builder,
                                const struct thread_evidence *found)
{
    const size_t native_count = found->native.frames.count;
    const size_t segment_count = found->segments.count;
    AUTO_ARENA struct arena scratch = {0};
    struct extent *extents = ARENA_NEW_ARRAY(&scratch, struct extent, native_count);
    struct anchor *anchors = ARENA_NEW_ARRAY(&scratch, struct anchor, segment_count);
    struct placement *placements = ARENA_NEW_ARRAY(&scratch, struct placement, segment_count);
    for (size_t i = 0; i < native_count; i++) {
        const struct pps_native_frame *frame = found->native.frames.items[i];
        extents[i] = (struct extent){frame->sp, frame->stack_end};
    }
    for (size_t i = 0; i < segment_count; i++)
        anchors[i] = found->segments.items[i]->anchor;
    merge_segments(extents, native_count, anchors, segment_count, placements);

    libc_frames_hide(builder->capture, found);
    frame_array frames = {0};
    ARRAY_RESERVE(builder->arena, &frames, native_count + found->tally.count);
    if (found->source)
        kernel_frames_append(builder, found->source, &frames);
    size_t next = 0;
    for (size_t i = 0; i < native_count; i++) {
        for (; next < segment_count && placements[next].frame == i; next++)
            script_frames_append(builder, found->segments.items[placements[next].segment], 0,
                                 &frames);
        native_frames_append(builder, native_frame_of(found->native.frames.items[i]), &frames);
    }
    for (; next < segment_count; next++)
        script_frames_append(builder, found->segments.items[placements[next].segment],
                             FRAME_UNPLACED, &frames);
    return frames;
}

static struct thread identify_thread(struct snapshot_builder *builder,
                                     const struct thread_evidence *found, const char *own_name)
{
    const struct target_thread *source = found->source;
    return (struct thread){
        .tid = source->tid,
        .inner_tid = source->inner_tid == source->tid ? 0 : source->inner_tid,
        .name = builder_text(builder, own_name ? own_name : source->name),
        .state = source->state,
        .was_stopped = source->will_stop,
        .activity = source->activity,
        .seen_blocked = source->will_stop || source->moved ? 0 : source->seen_blocked,
    };
}

static struct thread convert_thread(struct snapshot_builder *builder,
                                    const struct thread_evidence *found)
{
    const struct target_thread *source = found->source;
    const char *cut = source->no_registers ? source->no_registers : found->native.truncated;
    struct thread thread = identify_thread(builder, found, found->name);
    thread.wait = build_wait(builder, found->wait);
    thread.busy = build_spell(builder, found->busy);
    thread.frames = merge_frames(builder, found);
    thread.truncated = cut && *cut ? builder_text(builder, cut) : NULL;
    ARRAY_EACH (flag, &found->flags)
        *ARRAY_ADD(builder->arena, &thread.flags) = builder_text(builder, *flag);
    if (target_thread_is_torn(builder->capture->target, source) && thread.frames.count)
        *ARRAY_ADD(builder->arena, &thread.flags) = THREAD_FLAG_TORN;

    if (found->public.selected && builder->snapshot->signal.name &&
        source->tid == builder->snapshot->signal.tid)
        builder->snapshot->death = death_explain(builder->arena, &builder->capture->modules, found,
                                                 &thread.frames, builder->capture->evidence.death);

    const char *limited =
        apply_limit(builder, &thread.frames, found->native.hit_limit || found->tally.hit_limit);
    thread.truncated = limited ? limited : thread.truncated;
    return thread;
}

static struct thread repeat_thread(struct snapshot_builder *builder,
                                   const struct thread_evidence *found)
{
    const struct kept_stack *kept = found->kept;
    struct thread thread = identify_thread(builder, found, found->name ? found->name : kept->name);
    thread.frames = frames_copy(&builder->kept_frames, &kept->frames);
    ARRAY_EACH (flag, &kept->flags)
        *ARRAY_ADD(builder->arena, &thread.flags) = builder_text(builder, *flag);
    return thread;
}

static struct task convert_task(struct snapshot_builder *builder, const struct pps_stack *found)
{
    struct task task = {
        .id = found->task_id,
        .name = builder_text(builder, found->task_name),
        .wait = build_wait(builder, found->wait),
    };
    const struct thread_evidence *own = found->own_stack;
    if (own)
        task.frames = merge_frames(builder, own);
    ARRAY_RESERVE(builder->arena, &task.frames, task.frames.count + found->frames.count);
    script_frames_append(builder, found, 0, &task.frames);
    task.truncated = apply_limit(builder, &task.frames,
                                 found->tally->hit_limit ||
                                     (own && (own->native.hit_limit || own->tally.hit_limit)));
    if (own && !task.truncated)
        task.truncated = builder_text(builder, own->native.truncated);
    ARRAY_EACH (id, &found->awaiters)
        *ARRAY_ADD(builder->arena, &task.awaited_by) = *id;
    return task;
}

/* Only samples need the count, and a crowd's first and last sample must do. Waits are read in the
 * last alone. */
static bool counts_wakeups(const struct capture *capture)
{
    enum { MANY_THREADS = 32 };
    if (capture->waits)
        return capture->earlier_snapshots;
    return target_runs_on(capture->target) &&
           (!capture->earlier_snapshots || capture->evidence.threads.count < MANY_THREADS);
}

/* The kernel counts how often a thread has gone to sleep. A stop is one such time, and for a
 * sleeper going back to its call is another. */
static void count_wakeups(struct snapshot_builder *builder, struct thread *thread)
{
    const bool sleeps = !same_text(thread->state, STATE_RUNNING);
    const uintptr_t stops =
        (uintptr_t)table_get(&builder->capture->stops, 0, (uint64_t)thread->tid);
    struct procfs_effort effort;
    thread->wakeups_caused = (uint32_t)stops * (1 + sleeps);
    thread->has_wakeup_counter =
        counts_wakeups(builder->capture) &&
        procfs_read_effort(builder->capture->target->process, thread->tid, &effort);
    if (thread->has_wakeup_counter)
        thread->wakeup_counter = effort.sleeps - MIN(effort.sleeps, sleeps);
}

void build_threads(struct snapshot_builder *builder)
{
    const struct evidence *evidence = &builder->capture->evidence;
    struct snapshot *snapshot = builder->snapshot;
    ARRAY_RESERVE(builder->arena, &snapshot->threads, evidence->threads.count);
    ARRAY_EACH (found, &evidence->threads) {
        if ((*found)->source->gone)
            continue;
        struct thread thread =
            (*found)->kept ? repeat_thread(builder, *found) : convert_thread(builder, *found);
        if ((*found)->public.selected || (*found)->kept) {
            count_wakeups(builder, &thread);
            *((*found)->in_snapshot = ARRAY_ADD(builder->arena, &snapshot->threads)) = thread;
        } else {
            *ARRAY_ADD(builder->arena, &snapshot->unselected) = thread_without_frames(&thread);
        }
        snapshot->thread_count++;
    }
    ARRAY_RESERVE(builder->arena, &snapshot->tasks, evidence->tasks.count);
    ARRAY_EACH (found, &evidence->tasks)
        *ARRAY_ADD(builder->arena, &snapshot->tasks) = convert_task(builder, *found);
}

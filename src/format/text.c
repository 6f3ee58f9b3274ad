#include "format/text.h"

#include "base/table.h"
#include "format/text_death.h"
#include "format/text_findings.h"
#include "format/text_frames.h"
#include "format/text_loops.h"
#include "format/text_samples.h"
#include "format/text_top.h"
#include "format/text_trace.h"
#include "format/text_waits.h"
#include "snapshot/verdicts.h"

#include <inttypes.h>

enum { MOST_FOLDED_NAMES = 4, MEGABYTE = 1 << 20 };

static void print_process(const struct pen *pen, const struct snapshot *snapshot)
{
    if (snapshot->from_core)
        pen_format(pen, INK_HEADING, "core %s of ",
                   snapshot->core_file ? snapshot->core_file : "file");
    pen_format(pen, INK_HEADING, "%d", snapshot->pid);
    if (snapshot->has_rank)
        pen_format(pen, INK_HEADING, " (rank %d)", snapshot->rank);
    pen_text(pen, INK_HEADING, ":");
    ARRAY_EACH (word, &snapshot->command)
        pen_format(pen, INK_HEADING, " %s", *word);
    ARRAY_EACH (runtime, &snapshot->runtimes) {
        pen_text(pen, INK_PLAIN, runtime == snapshot->runtimes.items ? "   (" : ", ");
        pen_text(pen, INK_PLAIN, runtime->name);
        if (runtime->version)
            pen_format(pen, INK_PLAIN, " %s", runtime->version);
        /* Each event loop may have a heap of its own. */
        if (runtime->heap.used && runtime->heap.limit && !snapshot->loops.count)
            pen_format(pen, INK_PLAIN, " with %" PRIu64 " of %" PRIu64 " MB of heap",
                       howmany(runtime->heap.used, MEGABYTE), runtime->heap.limit / MEGABYTE);
    }
    if (snapshot->runtimes.count)
        pen_text(pen, INK_PLAIN, ")");
    if (pen->dated && snapshot->time)
        pen_format(pen, INK_PLAIN, "   at %s", snapshot->time);
    pen_newline(pen);
}

static void print_thread(const struct pen *pen, const struct snapshot *snapshot,
                         const struct thread *thread)
{
    pen_newline(pen);
    pen_format(pen, INK_HEADING, "thread %d", thread->tid);
    if (thread->inner_tid)
        pen_format(pen, INK_HEADING, " (%d in its namespace)", thread->inner_tid);
    if (thread->name)
        pen_format(pen, INK_HEADING, " \"%s\"", thread->name);
    text_print_activity(pen, snapshot, thread);
    if (thread->stacks.count)
        text_print_sampled_thread(pen, snapshot->pid, thread);
    else
        text_print_stack(pen, &thread->frames, thread->truncated);
}

static bool is_foldable(const struct snapshot *snapshot, const struct thread *thread)
{
    return thread_is_idle_helper(snapshot, thread) && thread->stacks.count <= 1;
}

static void print_folded(const struct pen *pen, const struct snapshot *snapshot, size_t count)
{
    AUTO_ARENA struct arena arena = {0};
    string_array names = {0};
    pen_newline(pen);
    pen_format(pen, INK_HEADING, "%zu idle helper threads", count);
    ARRAY_EACH (thread, &snapshot->threads) {
        if (!is_foldable(snapshot, thread) || !thread->name || names.count > MOST_FOLDED_NAMES ||
            texts_hold(&names, thread->name))
            continue;
        *ARRAY_ADD(&arena, &names) = thread->name;
        pen_text(pen, INK_PLAIN, names.count == 1 ? ": " : ", ");
        if (names.count > MOST_FOLDED_NAMES)
            pen_text(pen, INK_PLAIN, "...");
        else
            pen_format(pen, INK_PLAIN, "\"%s\"", thread->name);
    }
    pen_text(pen, INK_FAINT, " (--all-threads shows them)");
    pen_newline(pen);
}

static void print_threads(const struct pen *pen, const struct snapshot *snapshot)
{
    size_t foldable = 0;
    ARRAY_EACH (thread, &snapshot->threads)
        foldable += is_foldable(snapshot, thread);
    /* Whoever has selected threads wants to see them. */
    const bool folds = foldable > 1 && !pen->all_threads && !snapshot->unselected.count;
    ARRAY_EACH (thread, &snapshot->threads) {
        if (!folds || !is_foldable(snapshot, thread))
            print_thread(pen, snapshot, thread);
    }
    if (folds)
        print_folded(pen, snapshot, foldable);
}

static void print_task_name(const struct pen *pen, enum ink ink, const struct task *task,
                            uint64_t id)
{
    if (task && task->name)
        pen_format(pen, ink, "\"%s\"", task->name);
    else
        pen_format(pen, ink, "0x%" PRIx64, id);
}

static void print_tasks(const struct pen *pen, const struct snapshot *snapshot)
{
    AUTO_ARENA struct arena arena = {0};
    struct table by_id = {0};
    ARRAY_EACH (task, &snapshot->tasks)
        *table_cell(&by_id, &arena, 0, task->id) = task;

    ARRAY_EACH (task, &snapshot->tasks) {
        pen_newline(pen);
        pen_text(pen, INK_HEADING, "task ");
        print_task_name(pen, INK_HEADING, task, task->id);
        ARRAY_EACH (id, &task->awaited_by) {
            pen_text(pen, INK_PLAIN, id == task->awaited_by.items ? ": awaited by " : ", ");
            print_task_name(pen, INK_PLAIN, table_get(&by_id, 0, *id), *id);
        }
        text_print_activity(pen, snapshot, &(struct thread){.wait = task->wait});
        text_print_stack(pen, &task->frames, task->truncated);
    }
}

void text_print_notes(const struct pen *pen, const remark_array *notes)
{
    if (notes->count)
        pen_newline(pen);
    ARRAY_EACH (note, notes) {
        pen_format(pen, INK_DOUBT, "note: %s", note->message);
        pen_newline(pen);
    }
}

/* A watchdog's signal, or its abort(), is news only after the hang that it was meant for. */
static bool was_ended_for_hang(const struct snapshot *snapshot)
{
    const struct death *death = &snapshot->death;
    return snapshot->findings.count &&
           !same_text(snapshot->findings.items->verdict, VERDICT_IDLE) &&
           (same_text(death->kind, DEATH_SIGNAL) || (same_text(death->kind, DEATH_FATAL_ERROR) &&
                                                     !death->message && !death->details.count));
}

static void print_top(const struct pen *pen, const struct snapshot *snapshot)
{
    if (!snapshot->sampling.samples || pen->brief)
        return;
    AUTO_ARENA struct arena arena = {0};
    struct top top = {.arena = &arena};
    ARRAY_EACH (thread, &snapshot->threads) {
        ARRAY_EACH (stack, &thread->stacks)
            top_add(&top, stack);
    }
    text_print_top(pen, &top);
}

void text_print_snapshot(const struct pen *pen, const struct snapshot *snapshot)
{
    print_process(pen, snapshot);
    if (snapshot->trace.processes) {
        text_print_trace(pen, &snapshot->trace, &snapshot->notes);
        return;
    }
    if (snapshot->sampling.samples)
        text_print_sampling(pen, &snapshot->sampling);
    const bool is_alarming =
        snapshot->findings.count && finding_is_alarming(snapshot->findings.items);
    if (!is_alarming)
        print_top(pen, snapshot);
    const bool leads_with_findings = was_ended_for_hang(snapshot);
    if (leads_with_findings)
        text_print_findings(pen, snapshot);
    if (snapshot->signal.name || snapshot->death.kind) {
        pen_newline(pen);
        text_print_death(pen, snapshot);
    }
    if (!leads_with_findings)
        text_print_findings(pen, snapshot);
    if (is_alarming)
        print_top(pen, snapshot);
    text_print_notes(pen, &snapshot->notes);
    if (pen->brief)
        return;
    print_threads(pen, snapshot);
    text_print_loops(pen, snapshot);
    print_tasks(pen, snapshot);
    text_print_sampled_tasks(pen, &snapshot->sampling);
}

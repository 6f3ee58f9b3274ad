/* What keeps an event loop alive. */
#include "diagnose/crowds.h"
#include "snapshot/loop_wording.h"
#include "snapshot/verdicts.h"

enum { MOST_SUMMARIES = 3 };

const struct actor *runner_of(const struct examination *exam, const struct loop *loop)
{
    return wait_graph_find(exam->graph, &(struct party){exam->snapshot->pid, .tid = loop->tid});
}

void add_loop_details(struct examination *exam, struct finding *finding)
{
    const struct snapshot *snapshot = exam->snapshot;
    string_array told = {0};
    bool hides_tasks = false;
    ARRAY_EACH (loop, &snapshot->loops) {
        const char *summary = loop_summary_words(&exam->wording, loop);
        hides_tasks |= loop->hides_tasks;
        if (!summary || told.count == MOST_SUMMARIES || texts_hold(&told, summary))
            continue;
        *ARRAY_ADD(exam->graph->arena, &told) = summary;
        if (loop->tid == snapshot->pid)
            add_detail(exam, finding, "%s", summary);
        else
            add_detail(exam, finding, "thread %d is %s", loop->tid, summary);
        ARRAY_EACH (handle, &loop->handles) {
            if (handle->keeps_alive && handle->place.file && !handle->library &&
                !finding->at.place.file)
                finding->at = (struct location){handle->callback, handle->place};
        }
    }
    if (hides_tasks)
        add_detail(exam, finding, TASKS_HINT);
}

void suggest_tasks(struct examination *exam)
{
    const struct loop *main = exam->snapshot->loops.items;
    finding_array *findings = &exam->snapshot->findings;
    if (exam->snapshot->loops.count && main->hides_tasks && findings->count &&
        !findings->items->at.place.file && !same_text(findings->items->cause, "heap"))
        add_detail(exam, findings->items, TASKS_HINT);
}

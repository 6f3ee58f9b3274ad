#include "run/survey.h"

#include "snapshot/verdicts.h"
#include "target/denial.h"

/* Every shell waits for a child that can go on, and every filter for its input. */
static bool is_commonplace(const struct snapshot *snapshot, const struct finding *finding)
{
    const struct party *party = finding_party_in(finding, snapshot->pid);
    const struct thread *thread = party ? snapshot_thread(snapshot, party->tid) : NULL;
    const struct wait *wait = thread ? thread->wait : NULL;
    return same_text(finding->verdict, VERDICT_IDLE) || !party ||
           (same_text(finding->cause, "holder") && wait &&
            (wait_is_for_end(wait) || same_text(wait->kind, WAIT_PIPE)));
}

enum concern concern_of(const struct snapshot *snapshot)
{
    enum concern concern = CONCERN_NONE;
    ARRAY_EACH (finding, &snapshot->findings) {
        if (!finding_is_alarming(finding))
            concern = is_commonplace(snapshot, finding) ? concern : MIN(concern, CONCERN_WAITING);
        else if (same_text(finding->cause, CAUSE_BEHIND) ||
                 !finding_party_in(finding, snapshot->pid))
            concern = MIN(concern, CONCERN_HUNG);
        else
            return CONCERN_CAUSE;
    }
    return concern;
}

bool survey_admits(struct survey *survey, const struct subject *subject)
{
    if (!subject->plan->criteria.all)
        return true;
    if (!subject->attendance.samples && denial_is_told_by(subject->failure)) {
        survey->denied += !subject->has_ended;
        return false;
    }
    if (!subject->last)
        return true;
    const enum concern concern = concern_of(subject->last);
    survey->counts[concern]++;
    return concern != CONCERN_NONE || !subject->plan->brief;
}

void survey_report(const struct survey *survey, struct report *report)
{
    if (!report->plan->criteria.all)
        return;
    AUTO_ARENA struct arena arena = {0};
    const size_t *counts = survey->counts;
    const size_t hung = counts[CONCERN_CAUSE] + counts[CONCERN_HUNG];
    const size_t read = hung + counts[CONCERN_WAITING] + counts[CONCERN_NONE];
    const char *denied = arena_format(&arena, "%zu may not be read", survey->denied);
    report->has_answer = read && report->plan->brief;
    if (report->plan->brief)
        report_summary(report,
                       arena_format(&arena,
                                    "%zu process%s: %zu hung, %zu waiting, %zu with no finding, %s",
                                    read + survey->denied, read + survey->denied == 1 ? "" : "es",
                                    hung, counts[CONCERN_WAITING], counts[CONCERN_NONE], denied));
    else if (survey->denied)
        report_summary(report, arena_format(&arena, "of all processes, %s", denied));
}

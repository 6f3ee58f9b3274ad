#include "run/subject.h"

#include "aggregate/profile.h"
#include "run/selection.h"

#include <inttypes.h>

/* A process in the middle of an exec looks for a moment as if it had ended. */
enum { MOST_FAILURES_IN_A_ROW = 5 };
#define TIME_TO_RECOVER (50 * MILLISECOND)

struct subject *subject_create(struct arena *arena, const struct plan *plan,
                               const struct found_target *found, uint64_t rounds_missed)
{
    const struct operand *operand = found->operand;
    struct subject *subject = ARENA_NEW(arena, struct subject);
    *subject = (struct subject){
        .plan = plan,
        .arena = arena,
        .operand = operand,
        .name = operand ? operand->text : arena_format(arena, "%d", found->id),
        .request = {.id = found->id},
        .wanted = plan->samples ? plan->samples - rounds_missed : 1,
        .profile = plan->samples ? profile_create(plan->view) : NULL,
    };
    if (operand)
        subject->request.selection = operand->selection;
    return subject;
}

void subject_free(struct subject *subject)
{
    if (subject->profile)
        profile_destroy(subject->profile);
    arena_free(&subject->setbacks.arena);
}

bool failure_is_end(const char *message)
{
    return starts_with(message, "the process has ended") ||
           starts_with(message, "no such process") ||
           starts_with(message, "the process is a zombie");
}

bool subject_wants_more(const struct subject *subject)
{
    return subject->request.id && !subject->last && !subject->failure;
}

bool subject_prepare(struct subject *subject, nanoseconds time, bool is_last_round)
{
    const struct attendance *attendance = &subject->attendance;
    struct capture_request *request = &subject->request;
    subject->asked_at = time;
    request->more_follow = !is_last_round && attendance->samples + 1 < subject->wanted;
    request->may_be_repeated =
        attendance->samples && (attendance->failing + 1 < MOST_FAILURES_IN_A_ROW ||
                                time - attendance->latest < TIME_TO_RECOVER);
    return subject_wants_more(subject);
}

void subject_record(struct subject *subject, const struct answer *answer)
{
    attendance_record(&subject->attendance, subject->asked_at, answer->snapshot);
    if (!answer->snapshot) {
        subject->has_ended =
            answer->has_ended || (!subject->operand && failure_is_end(answer->error.message));
        if (!subject->request.may_be_repeated)
            subject->failure = arena_string(subject->arena, answer->error.message);
        return;
    }
    if (!subject->request.more_follow)
        subject->last = answer->snapshot;
    subject->image = answer->image;
    if (subject->profile) {
        AUTO_ARENA struct arena scratch = {0};
        const struct snapshot selected =
            select_by_name(&scratch, answer->snapshot, &subject->plan->thread_patterns);
        profile_add(subject->profile, &selected);
    }
}

/* That a process ends is no failure, unless it was named and more was asked of it. */
static bool is_missed(const struct subject *subject, bool is_short)
{
    return !subject->has_ended || (subject->operand && is_short);
}

static struct snapshot *sum_up(struct subject *subject, const struct schedule *schedule,
                               bool was_interrupted)
{
    struct snapshot *result = profile_finish(subject->profile, subject->last);
    struct arena *arena = profile_arena(subject->profile);
    attendance_sum_up(&subject->attendance, schedule, &result->sampling);

    const uint64_t taken = subject->attendance.samples;
    const uint64_t wanted = subject->plan->samples;
    const bool is_short = wanted != SAMPLES_WITHOUT_END && taken < wanted;
    if (subject->failure)
        snapshot_remark(is_missed(subject, is_short) ? &result->warnings : &result->notes, arena,
                        "sampling-ended", "sampling ended after sample %" PRIu64 ": %s", taken,
                        subject->failure);
    else if (!subject->last && !subject->has_ended)
        snapshot_remark(&result->notes, arena, "sampling-interrupted",
                        "interrupted after sample %" PRIu64
                        ", with no time left to read what its threads wait for",
                        taken);
    else if (is_short && was_interrupted)
        snapshot_remark(&result->notes, arena, "sampling-interrupted",
                        "interrupted after %" PRIu64 " of %" PRIu64 " samples", taken, wanted);
    return result;
}

void subject_report(struct subject *subject, const struct schedule *schedule, bool was_interrupted,
                    struct report *report)
{
    report_save_core(report, subject->last, subject->image);
    if (subject->attendance.samples)
        report_snapshot(report, subject->name,
                        subject->profile ? sum_up(subject, schedule, was_interrupted)
                                         : subject->last);
    else if (is_missed(subject, true))
        report_failure(report, subject->name,
                       subject->failure ? subject->failure : "interrupted before its first sample");
}

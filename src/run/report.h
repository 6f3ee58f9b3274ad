/* Where the snapshots and the failures of a run end up, and the exit status that they add up to. */
#ifndef RUN_REPORT_H
#define RUN_REPORT_H

#include "base/progress.h"
#include "dump/image.h"
#include "run/destination.h"
#include "run/plan.h"

struct report {
    const struct plan *plan;
    struct destination destination;
    struct destination core; /* it has a stream while a core is yet to be saved */
    struct pen pen;
    struct groups groups;
    struct flame flame;
    struct progress progress; /* it makes way for whatever is printed */
    size_t snapshots;
    bool printed;
    bool any_without_match; /* for --thread */
    bool incomplete;
    bool any_alarm;
    bool has_answer; /* even if no snapshot is printed */
    bool has_told_of_refusal;
    bool has_saved_core;
    size_t cores_saved; /* of several */
};

bool report_open(struct report *report, const struct plan *plan, struct arena *arena,
                 struct error *error);
/* subject names the target in messages. */
void report_snapshot(struct report *report, const char *subject, const struct snapshot *snapshot);
/* For --each. The caller flushes the destination. */
void report_call(struct report *report, const struct one_call *call);
/* Does nothing without an image. */
void report_save_core(struct report *report, const struct snapshot *snapshot,
                      const struct image *image);
/* A last line. Other formats than text have no place for it, so standard error gets it. */
void report_summary(struct report *report, const char *line);
/* For a snapshot that may not be printed: says once if the kernel will not sample. */
void report_if_unsampled(struct report *report, const struct snapshot *snapshot);
void report_failure(struct report *report, const char *subject, const char *message);
/* Whether the output comes only at the end. */
bool report_is_deferred(const struct report *report);
/* False once there is no point in going on. */
bool report_is_writable(const struct report *report);
enum exit_status report_close(struct report *report);

/* A line on standard error. subject may be NULL. */
void complain(const char *subject, const char *message);

#endif

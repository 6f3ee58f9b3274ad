/* One target of a run, and what has been taken of it so far. */
#ifndef RUN_SUBJECT_H
#define RUN_SUBJECT_H

#include "aggregate/schedule.h"
#include "run/report.h"
#include "run/search.h"

struct subject {
    const struct plan *plan;
    struct arena *arena;
    const struct operand *operand; /* NULL for a process that was found, and not named */
    const char *name;              /* in messages */

    size_t worker;
    struct capture_request request;
    struct setbacks setbacks;
    string_array damage; /* of a core's file */

    /* Of a process. A plain snapshot is a single sample that goes into no profile. */
    uint64_t wanted;
    nanoseconds asked_at;
    struct attendance attendance;
    struct profile *profile;
    struct snapshot *last; /* the sample with its waits, once that has been taken */
    const struct image *image;
    const char *failure; /* why it was given up */
    bool has_ended;
};

struct subject *subject_create(struct arena *arena, const struct plan *plan,
                               const struct found_target *found, uint64_t rounds_missed);
void subject_free(struct subject *subject);

/* Whether a failure to read a process says that it has ended, or is about to. */
bool failure_is_end(const char *message);

/* False for a file. */
bool subject_wants_more(const struct subject *subject);
/* Makes the request for its next sample, if it wants one. */
bool subject_prepare(struct subject *subject, nanoseconds time, bool is_last_round);
/* The answer's snapshot must be kept if it has become `last`. */
void subject_record(struct subject *subject, const struct answer *answer);
void subject_report(struct subject *subject, const struct schedule *schedule, bool was_interrupted,
                    struct report *report);

#endif

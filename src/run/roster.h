/* The processes of a watch, and which of them is most in need of a snapshot. */
#ifndef RUN_ROSTER_H
#define RUN_ROSTER_H

#include "proc/motion.h"
#include "run/search.h"
#include "run/sightings.h"

/* The most pressing first. */
enum need {
    NEED_OWED,    /* it was there at the start, or has a finding that is in doubt */
    NEED_SUSPECT, /* a thread has stood still or spun since its last snapshot */
    NEED_ROUTINE, /* for the hangs that a glance cannot see */
    NEEDS,
};

struct watched {
    pid_t pid;
    uint64_t start_time;
    bool is_named;
    bool is_listed; /* by the latest search */
    struct motion motion;
    struct sightings sightings;
    struct setbacks setbacks;

    nanoseconds found_at;
    nanoseconds examined_at; /* 0 before its first snapshot */
    nanoseconds owed_at;     /* 0 unless a snapshot is owed, from that time on */
    bool is_accused;         /* by a finding that is yet to be confirmed */
    bool is_unreadable;      /* the last time */
    bool has_been_complained_of;

    enum need need;
    double urgency;

    /* Within a round. */
    struct snapshot *snapshot;
    const struct image *image;
};
typedef ARRAY(struct watched *) watched_list;

/* Zeroed, it is empty. */
struct roster {
    struct arena arena;
    watched_list members;
    bool has_begun;
};

/* Takes on the processes that a search has found, and drops the others. Named ones are only taken
 * on the first time, since their pids may be given out again. */
void roster_update(struct roster *roster, const found_array *found);
void roster_glance(struct roster *roster);
/* Those that have any need, the neediest first. */
watched_list roster_rank(const struct roster *roster, struct arena *arena);
void roster_free(struct roster *roster);

#endif

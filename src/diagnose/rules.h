/* The rules that make findings of one target's waits. */
#ifndef DIAGNOSE_RULES_H
#define DIAGNOSE_RULES_H

#include "diagnose/standing.h"
#include "snapshot/wording.h"

void rules_apply(const struct wait_graph *graph, const struct actor *process, struct arena *arena);

/* What a rule is given. */
struct examination {
    const struct wait_graph *graph;
    struct snapshot *snapshot; /* the target's */
    /* The target, those that it has followed, and any other that holds what it is stuck behind. */
    actor_list processes;
    actor_list actors;        /* the threads, tasks and resources of all these */
    struct wording wording;   /* in the graph's arena */
    struct arena *arena;      /* the findings' */
    struct table explained;   /* the parties that an earlier rule has spoken for */
    bool is_asleep;           /* all of the target's threads are */
    bool has_peer_in_library; /* one has found a request that the user's code did not make itself */
};

/* Adds a finding, whose texts it copies. */
struct finding *add_finding(struct examination *exam, const char *verdict, const char *cause,
                            const char *message);
void add_detail(struct examination *exam, struct finding *finding, const char *format, ...)
    PRINTF_LIKE(3);
void add_hints(struct examination *exam, struct finding *finding, const struct wait *wait);
/* Names a party in the finding, so that later rules leave it alone. */
void add_party(struct examination *exam, struct finding *finding, const struct party *party);
void explain(struct examination *exam, const struct party *party);
bool is_explained(const struct examination *exam, const struct actor *actor);
/* Whether it is of the target or of a descendant that was followed. What merely holds up anybody
 * else is no finding about the target. */
bool is_of_family(const struct examination *exam, const struct actor *actor);

/* cycles.c */
void find_cycles(struct examination *exam);
/* holdups.c */
void find_owners_left_by_fork(struct examination *exam);
void find_dead_owners(struct examination *exam);
void find_those_kept_from_exiting(struct examination *exam);
void find_those_without_waker(struct examination *exam);
void find_those_stuck_behind(struct examination *exam);
void find_those_who_await_peers(struct examination *exam);
void find_those_held_up(struct examination *exam);
/* pools.c */
void find_lost_tasks(struct examination *exam);
void find_pools_kept_busy(struct examination *exam);
void find_starved_pools(struct examination *exam);
/* busy.c */
void find_blocked_loops(struct examination *exam);
void find_spinning_threads(struct examination *exam);
/* heaps.c */
void find_full_heaps(struct examination *exam);
/* loops.c */
/* NULL if the thread of that loop of the target's was not seen. */
const struct actor *runner_of(const struct examination *exam, const struct loop *loop);
/* Where the first finding has no line of the user's, which a suspended call may give. */
void suggest_tasks(struct examination *exam);
/* Adds what keeps the target's loops alive. */
void add_loop_details(struct examination *exam, struct finding *finding);
/* streams.c */
void find_unresponsive_peers(struct examination *exam);
void find_unanswered_clients(struct examination *exam);
/* Adds those that have had no answer from a listener of the loop. */
void add_descendants_that_ask(struct examination *exam, struct finding *finding,
                              const struct loop *loop);
/* awaits.c */
void find_suspended_calls(struct examination *exam);
/* idle.c */
void find_idleness(struct examination *exam);

#endif

#include "run/watch.h"

#include "run/conclude.h"
#include "run/cores.h"
#include "run/follow.h"
#include "run/interruption.h"
#include "run/roster.h"
#include "run/subject.h"
#include "snapshot/verdicts.h"
#include "target/denial.h"

#include <sys/wait.h>

#define LASTING (LASTING_MS * MILLISECOND)

/* The CPU time that each round adds to each budget. */
#define FOR_SEARCHES (500 * MICROSECOND)
#define FOR_GLANCES (750 * MICROSECOND)
#define FOR_SUSPECTS (1250 * MICROSECOND)
#define FOR_ROUTINE (400 * MICROSECOND)
/* What may be saved up for a burst of snapshots, and the most that one is charged beyond that. */
#define SAVINGS (10 * MILLISECOND)
#define DEBT (25 * MILLISECOND)

enum {
    /* However dear a search or a glance is, it is put off for no more rounds than this. */
    MOST_ROUNDS_OF_DEBT = 15,
    /* They are kept until the end of their round. */
    MOST_SNAPSHOTS = 256,
};

struct budget {
    nanoseconds income;
    nanoseconds balance;
    nanoseconds most;
    nanoseconds most_debt;
};

struct watch {
    const struct plan *plan;
    struct supervisor *supervisor;
    struct guard *guard;
    struct report *report;
    struct interruption interruption;
    struct roster roster;
    struct arena scratch; /* for one round */

    struct budget searches, glances, suspects, routine;
    nanoseconds own_cpu_time, workers_cpu_time; /* when they were last charged for */
    bool has_failed_to_search;
};

/* Returns what it has no room for. */
static nanoseconds earn(struct budget *budget, nanoseconds extra)
{
    const nanoseconds total = budget->balance + budget->income + extra;
    budget->balance = MIN(total, budget->most);
    return total - budget->balance;
}

/* For the CPU time since the last charge. The budget may be NULL. */
static void charge(struct watch *watch, struct budget *budget)
{
    const nanoseconds own = clock_cpu_time(0);
    const nanoseconds workers = supervisor_cpu_time(watch->supervisor);
    const nanoseconds cost = own - watch->own_cpu_time + MAX(workers - watch->workers_cpu_time, 0);
    watch->own_cpu_time = own;
    watch->workers_cpu_time = workers;
    if (budget)
        budget->balance = MAX(budget->balance - cost, -budget->most_debt);
}

static void search(struct watch *watch)
{
    found_array found;
    struct error error;
    if (search_targets(&found, watch->plan, watch->supervisor, &watch->scratch, &error)) {
        /* It may only be early, but a slip of the pen is not to pass for a quiet night. */
        if (!watch->roster.has_begun && !search_has_matched(&found, watch->plan, &error))
            complain("watching, but so far", error.message);
        roster_update(&watch->roster, &found);
    } else if (!watch->has_failed_to_search) {
        watch->has_failed_to_search = true;
        report_failure(watch->report, NULL, error.message);
    }
}

static bool is_to_end(struct watch *watch)
{
    return watch->guard ? !guard_rest(watch->guard, clock_now())
                        : interruption_is_older(&watch->interruption, 0);
}

static void note_failure(struct watch *watch, struct watched *watched, const struct answer *answer)
{
    const char *message = answer->error.message;
    /* One that is in an exec looks for a moment as if it had ended, so it gets another try. */
    const bool is_news = watched->is_named && !watched->examined_at;
    const bool has_ended = answer->has_ended || failure_is_end(message);
    const bool is_expected = has_ended || (watch->plan->criteria.all && denial_is_told_by(message));
    watched->is_unreadable = !has_ended;
    if (watched->has_been_complained_of || (is_expected && !is_news))
        return;
    watched->has_been_complained_of = true;
    report_failure(watch->report, arena_format(&watch->scratch, "%d", watched->pid), message);
}

/* Only a process that a finding has accused may be stopped. False if the watch is to end. */
static bool examine(struct watch *watch, struct watched *watched)
{
    const nanoseconds now = clock_now();
    supervisor_ask(
        watch->supervisor, 0,
        &(struct capture_request){.id = watched->pid, .is_screening = !watched->is_accused},
        &watched->setbacks);
    const struct answer *answer;
    while (!(answer = supervisor_await(watch->supervisor, 0))) {
        /* A command's worker is still needed for its deadline. */
        if (is_to_end(watch) && !watch->guard) {
            supervisor_abandon(watch->supervisor, 0);
            return false;
        }
    }
    watched->snapshot = answer->snapshot;
    watched->image = answer->image;
    watched->is_unreadable = false;
    if (answer->snapshot) {
        watch->report->has_answer = true;
        report_if_unsampled(watch->report, answer->snapshot);
    } else {
        note_failure(watch, watched, answer);
    }
    watched->examined_at = now;
    watched->owed_at = 0;
    watched->is_accused &= answer->snapshot != NULL;
    return !is_to_end(watch);
}

/* The process that a finding is first of all about, if that is watched and can be read. */
static struct watched *culprit_of(const struct watch *watch, const struct finding *finding)
{
    ARRAY_EACH (each, &watch->roster.members) {
        if (finding->parties.count && (*each)->pid == finding->parties.items->pid)
            return (*each)->is_unreadable ? NULL : *each;
    }
    return NULL;
}

/* A finding about another process is that one's to report, so that the core is of use. It falls to
 * this one only once the other has had its chance. */
static bool may_claim(const struct watch *watch, const struct watched *watched,
                      const struct finding *finding, bool also_others)
{
    if (finding_party_in(finding, watched->pid))
        return true;
    const struct watched *culprit = also_others ? culprit_of(watch, finding) : NULL;
    return also_others && (!culprit || (culprit->snapshot && culprit->is_accused));
}

static void report_news(struct watch *watch, const watched_list *examined,
                        struct known_findings *known)
{
    struct arena *arena = &watch->scratch;
    finding_array *news = ARENA_NEW_ARRAY(arena, finding_array, examined->count);
    for (int also_others = false; also_others <= true; also_others++) {
        for (size_t i = 0; i < examined->count; i++) {
            const struct watched *watched = examined->items[i];
            ARRAY_EACH (finding, &watched->snapshot->findings) {
                if (watched->is_accused && may_claim(watch, watched, finding, also_others) &&
                    known_findings_claim(known, watched->snapshot, finding, watched->examined_at))
                    *ARRAY_ADD(arena, &news[i]) = *finding;
            }
        }
    }
    for (size_t i = 0; i < examined->count; i++) {
        const struct watched *watched = examined->items[i];
        if (!news[i].count)
            continue;
        cores_save(watch->report, watched->snapshot, watched->image, arena);
        struct snapshot shown = *watched->snapshot;
        shown.findings = news[i];
        findings_sort(&shown.findings);
        report_snapshot(watch->report, arena_format(arena, "%d", shown.pid), &shown);
    }
}

static void accuse_culprits(struct watch *watch, const struct watched *witness)
{
    ARRAY_EACH (finding, &witness->snapshot->findings) {
        struct watched *culprit = finding_is_alarming(finding) ? culprit_of(watch, finding) : NULL;
        if (culprit) {
            culprit->is_accused = true;
            culprit->owed_at = culprit->owed_at ? culprit->owed_at : witness->owed_at;
        }
    }
    /* They may be too new to be on the roster. */
    watch->searches.balance = 0;
}

static void arrange_second_looks(struct watch *watch, const watched_list *examined)
{
    const nanoseconds then = examined->items[examined->count - 1]->examined_at + LASTING;
    ARRAY_EACH (each, examined) {
        struct watched *watched = *each;
        watched->is_accused = sightings_need_confirming(&watched->sightings);
        if (watched->is_accused || sightings_are_fading(&watched->sightings))
            watched->owed_at = then;
    }
    ARRAY_EACH (each, examined) {
        if (sightings_need_confirming(&(*each)->sightings))
            accuse_culprits(watch, *each);
    }
}

static void judge(struct watch *watch, const watched_list *examined)
{
    const struct plan *plan = watch->plan;
    struct arena *arena = &watch->scratch;
    snapshot_list snapshots = {0};
    ARRAY_EACH (each, examined) {
        *ARRAY_ADD(arena, &snapshots) = (*each)->snapshot;
        /* It serves only to suggest them. */
        if (plan->with_descendants)
            (*each)->snapshot->child_count = 0;
    }
    if (!plan->never_follow)
        follow_waits(snapshots.items, snapshots.count, watch->supervisor, arena);
    conclude_live(snapshots.items, snapshots.count, watch->supervisor, plan->capture.timeout,
                  arena);

    struct known_findings known = {.arena = arena};
    ARRAY_EACH (each, &watch->roster.members)
        known_findings_add(&known, &(*each)->sightings);
    report_news(watch, examined, &known);
    ARRAY_EACH (each, examined)
        sightings_update(&(*each)->sightings, &known, (*each)->snapshot, (*each)->examined_at);
    arrange_second_looks(watch, examined);
}

/* NULL for what is owed. */
static struct budget *budget_for(struct watch *watch, enum need need)
{
    return need == NEED_SUSPECT ? &watch->suspects : need == NEED_ROUTINE ? &watch->routine : NULL;
}

static void take_snapshots(struct watch *watch)
{
    const watched_list needy = roster_rank(&watch->roster, &watch->scratch);
    watched_list examined = {0};
    struct budget *payer = NULL;
    size_t count = 0;
    bool goes_on = true;
    ARRAY_EACH (each, &needy) {
        struct budget *budget = budget_for(watch, (*each)->need);
        if (!goes_on || count == MOST_SNAPSHOTS || (budget && budget->balance <= 0))
            continue;
        count++;
        goes_on = examine(watch, *each);
        if (goes_on && (*each)->snapshot)
            *ARRAY_ADD(&watch->scratch, &examined) = *each;
        charge(watch, payer = budget);
    }
    if (!count)
        return;
    if (goes_on && examined.count)
        judge(watch, &examined);
    supervisor_forget(watch->supervisor);
    ARRAY_EACH (each, &needy)
        (*each)->snapshot = NULL;
    charge(watch, payer);
}

/* Where we are the first process of a container, or a worker was slow to die. */
static void reap_strays(const struct watch *watch)
{
    siginfo_t stray = {0};
    if (!watch->guard && waitid(P_ALL, 0, &stray, WEXITED | WNOHANG | WNOWAIT) == 0 &&
        stray.si_pid && !supervisor_has_worker(watch->supervisor, stray.si_pid))
        waitpid(stray.si_pid, NULL, 0);
}

static void take_round(struct watch *watch)
{
    arena_reset(&watch->scratch);
    earn(&watch->searches, 0);
    earn(&watch->glances, 0);
    earn(&watch->routine, earn(&watch->suspects, 0));
    charge(watch, NULL);
    if (watch->searches.balance > 0) {
        const bool is_first = !watch->roster.has_begun;
        search(watch);
        reap_strays(watch);
        charge(watch, is_first ? NULL : &watch->searches);
    }
    if (watch->glances.balance > 0) {
        roster_glance(&watch->roster);
        charge(watch, &watch->glances);
    }
    take_snapshots(watch);
}

static bool has_hope(const struct watch *watch)
{
    if (watch->guard || criteria_are_given(&watch->plan->criteria))
        return true;
    return watch->roster.members.count && watch->report->has_answer;
}

/* False if the watch is to end. */
static bool rest(struct watch *watch, nanoseconds until)
{
    if (watch->guard)
        return guard_rest(watch->guard, until);
    interruption_rest(&watch->interruption, until);
    return !watch->interruption.time;
}

void watch_run(const struct plan *plan, struct supervisor *supervisor, struct guard *guard,
               struct report *report)
{
    struct watch watch = {
        .plan = plan,
        .supervisor = supervisor,
        .guard = guard,
        .report = report,
        .searches = {FOR_SEARCHES, 0, FOR_SEARCHES, MOST_ROUNDS_OF_DEBT * FOR_SEARCHES},
        .glances = {FOR_GLANCES, 0, FOR_GLANCES, MOST_ROUNDS_OF_DEBT * FOR_GLANCES},
        .suspects = {FOR_SUSPECTS, SAVINGS, SAVINGS, DEBT},
        .routine = {FOR_ROUTINE, 0, SAVINGS, DEBT},
    };
    if (!guard)
        interruption_listen(&watch.interruption);
    report->has_answer = guard || criteria_are_given(&plan->criteria);
    const nanoseconds period = (nanoseconds)((double)SECOND / plan->rate);
    const nanoseconds end = plan->duration ? clock_now() + plan->duration : INT64_MAX;
    for (size_t round = 1;; round++) {
        take_round(&watch);
        const nanoseconds due = clock_now() + period;
        if (round == plan->rounds || !has_hope(&watch) || !report_is_writable(report) ||
            !rest(&watch, MIN(due, end)) || due >= end)
            break;
    }
    interruption_stop_listening(&watch.interruption);
    roster_free(&watch.roster);
    arena_free(&watch.scratch);
}

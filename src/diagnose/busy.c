/* One piece of work that does not return, and keeps others from running. */
#include "diagnose/crowds.h"
#include "diagnose/location.h"
#include "snapshot/verdicts.h"

static bool has_lasted(const struct spell *spell)
{
    return spell && spell->lasted_ms >= LASTING_MS;
}

/* A core cannot tell how long. But a loop has no business sleeping outside its poll. */
static bool seems_blocked(const struct actor *runner)
{
    const struct wait *wait = runner->wait;
    return runner->snapshot->from_core && wait && wait->kind && !wait->idle &&
           !same_text(wait->kind, WAIT_GIL);
}

static void add_place_and_time(struct examination *exam, struct finding *finding,
                               const struct spell *spell)
{
    const char *words = whereabouts_words(exam->wording.arena, &finding->at, spell->lasted_ms);
    if (words)
        add_detail(exam, finding, "%s", words);
}

/* A script that is one task from start to end may block as it likes. */
static bool has_victims(const struct loop *loop)
{
    return !loop->may_block &&
           (!loop->task || loop->held_up || loop->handles.count || loop->more_handles);
}

static void add_blocked_loop(struct examination *exam, const struct loop *loop,
                             const struct actor *runner)
{
    struct arena *scratch = exam->wording.arena;
    const struct spell *turn = loop->turn;
    const char *culprit =
        loop->task ? arena_format(scratch, "task \"%s\"", loop->task) : "a callback";
    const char *others = loop->held_up ? arena_format(scratch, "; %u other task%s cannot run",
                                                      loop->held_up, loop->held_up > 1 ? "s" : "")
                                       : "";
    struct finding *finding = add_finding(
        exam, has_victims(loop) ? VERDICT_BLOCKED : VERDICT_WAITING, "loop",
        arena_format(scratch, "%s is held by %s%s%s%s", loop->name ? loop->name : "a loop", culprit,
                     turn->what ? ", in " : "", turn->what ? turn->what : "", others));
    finding->probable = has_victims(loop) && !has_lasted(turn);
    finding->at = location_of(runner);
    add_party(exam, finding, &runner->party);
    add_place_and_time(exam, finding, turn);
    const char *occupation = runner->wait ? occupation_words(exam, runner) : NULL;
    if (occupation)
        add_detail(exam, finding, "%s %s", party_words(&exam->wording, &runner->party), occupation);
    add_hints(exam, finding, runner->wait);
    if (loop->may_block && loop->tid != runner->party.pid)
        add_detail(exam, finding, "but a pool's worker may do many short tasks in one callback");
    if (runner->snapshot == exam->snapshot)
        add_descendants_that_ask(exam, finding, loop);
}

void find_blocked_loops(struct examination *exam)
{
    ARRAY_EACH (process, &exam->processes) {
        const struct snapshot *snapshot = (*process)->snapshot;
        ARRAY_EACH (loop, &snapshot->loops) {
            const struct actor *runner =
                wait_graph_find(exam->graph, &(struct party){snapshot->pid, .tid = loop->tid});
            if (loop->turn && runner && runner->thread && !is_explained(exam, runner) &&
                !(runner->wait && thread_has_flag(runner->thread, THREAD_FLAG_EXITING)) &&
                !runner->plight && (has_lasted(loop->turn) || seems_blocked(runner)))
                add_blocked_loop(exam, loop, runner);
        }
    }
}

static bool is_kept_by(const struct examination *exam, const struct actor *actor,
                       const struct actor *spinner)
{
    if (!actor->wait)
        return false;
    if (!same_text(actor->wait->kind, WAIT_SAFEPOINT))
        return sole_party(exam->graph, actor) == spinner && same_text(actor->wait->kind, WAIT_GIL);
    ARRAY_EACH (party, &actor->wait->on) {
        if (parties_match(party, &spinner->party))
            return true;
    }
    return false;
}

static const char *victim_words(struct examination *exam, const actor_list *starved)
{
    struct arena *scratch = exam->wording.arena;
    if (!starved->count)
        return "";
    const struct wait *wait = starved->items[0]->wait;
    if (same_text(wait->kind, WAIT_SAFEPOINT))
        return arena_format(scratch, ", and keeps %s from running", crowd_words(exam, starved));
    return arena_format(scratch, ", and keeps %s from %s", wait->object ? wait->object : "the GIL",
                        crowd_words(exam, starved));
}

static void add_spinner(struct examination *exam, const struct actor *spinner)
{
    struct arena *scratch = exam->wording.arena;
    const struct spell *spell = spinner->thread->busy;
    actor_list starved = {0};
    ARRAY_EACH (each, &exam->actors) {
        if (is_kept_by(exam, *each, spinner))
            *ARRAY_ADD(scratch, &starved) = *each;
    }
    const char *victims = victim_words(exam, &starved);
    struct finding *finding = add_finding(
        exam, starved.count && has_lasted(spell) ? VERDICT_BLOCKED : VERDICT_WAITING, "spin",
        arena_format(scratch, "%s stays in %s%s", party_words(&exam->wording, &spinner->party),
                     spell->what ? spell->what : "one call", victims));
    finding->at = location_of(spinner);
    add_party(exam, finding, &spinner->party);
    ARRAY_EACH (each, &starved)
        add_party(exam, finding, &(*each)->party);
    add_place_and_time(exam, finding, spell);
    if (starved.count)
        add_hints(exam, finding, starved.items[0]->wait);
}

void find_spinning_threads(struct examination *exam)
{
    ARRAY_EACH (each, &exam->actors) {
        const struct actor *actor = *each;
        const struct spell *spell = actor->thread ? actor->thread->busy : NULL;
        if (spell && (has_lasted(spell) || actor->snapshot->from_core) &&
            !is_explained(exam, actor))
            add_spinner(exam, actor);
    }
}

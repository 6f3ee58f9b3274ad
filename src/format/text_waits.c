#include "format/text_waits.h"

#include "base/file.h"

#include <ctype.h>
#include <inttypes.h>

enum { MOST_PARTIES = 4, MOST_DESCRIPTOR_LINES = 8, LONGEST_ACRONYM = 3 };

const struct thread *find_thread(const struct snapshot *snapshot, struct party party)
{
    ARRAY_EACH (thread, &snapshot->threads) {
        if (party.pid == snapshot->pid && thread->tid == party.tid)
            return thread;
    }
    return NULL;
}

const struct peer *find_peer(const struct snapshot *snapshot, pid_t pid)
{
    ARRAY_EACH (peer, &snapshot->peers) {
        if (peer->pid == pid)
            return peer;
    }
    return NULL;
}

void text_print_party(const struct pen *pen, const struct snapshot *snapshot, struct party party)
{
    if (party.pid == snapshot->pid) {
        const struct thread *thread = find_thread(snapshot, party);
        const char *name = thread ? thread->name : party.name;
        if (party.tid)
            pen_format(pen, INK_PLAIN, "thread %d", party.tid);
        else
            pen_text(pen, INK_PLAIN, "this process");
        if (name)
            pen_format(pen, INK_PLAIN, " \"%s\"", name);
        return;
    }
    const struct peer *peer = find_peer(snapshot, party.pid);
    if (party.tid && party.tid != party.pid)
        pen_format(pen, INK_PLAIN, "thread %d of ", party.tid);
    pen_format(pen, INK_PLAIN, "process %d", party.pid);
    if (peer && peer->name)
        pen_format(pen, INK_PLAIN, " (%s)", peer->name);
}

static void print_parties(const struct pen *pen, const struct snapshot *snapshot,
                          struct party waiter, const party_array *parties)
{
    const size_t shown = MIN(parties->count, MOST_PARTIES);
    for (size_t i = 0; i < shown; i++) {
        const struct party party = parties->items[i];
        if (i)
            pen_text(pen, INK_PLAIN, i + 1 < parties->count ? ", " : " or ");
        if (waiter.tid && party.pid == waiter.pid && party.tid == waiter.tid)
            pen_text(pen, INK_PLAIN, "itself");
        else
            text_print_party(pen, snapshot, party);
    }
    if (shown < parties->count)
        pen_format(pen, INK_PLAIN, " or %zu more", parties->count - shown);
}

static const char *absent_owner(const struct wait *wait)
{
    return same_text(wait->owner_state, OWNER_FORKED) ? "a thread that fork() left behind"
                                                      : "a thread that has exited";
}

/* In brackets: how the owner is known, and where it took the lock. */
static void print_evidence(const struct pen *pen, const struct wait *wait)
{
    const bool is_inferred = wait->inferred && (wait->on.count || wait->owner_state);
    if (!is_inferred && !wait->taken.file)
        return;
    pen_text(pen, INK_PLAIN, " (");
    if (is_inferred)
        pen_text(pen, INK_DOUBT, wait->taken.file ? "inferred; " : "inferred");
    if (wait->taken.file) {
        pen_text(pen, INK_PLAIN, "taken at ");
        pen_format(pen, INK_PLACE, "%s:%u", path_last_component(wait->taken.file),
                   wait->taken.line);
    }
    pen_text(pen, INK_PLAIN, ")");
}

void text_print_awaited(const struct pen *pen, const struct snapshot *snapshot, struct party waiter,
                        const struct wait *wait)
{
    const bool awaits_end = same_text(wait->kind, "join") || same_text(wait->kind, "child");
    const char *relation = wait->relation ? wait->relation : "held by";
    if (awaits_end && wait->on.count) {
        print_parties(pen, snapshot, waiter, &wait->on);
        pen_text(pen, INK_PLAIN, " to end");
    } else if (awaits_end && wait->owner_state) {
        pen_format(pen, INK_PLAIN, "the end of %s", absent_owner(wait));
    } else {
        pen_text(pen, INK_PLAIN, wait->object ? wait->object : "something");
        if (wait->on.count || wait->owner_state)
            pen_format(pen, INK_PLAIN, " %s ", relation);
        if (wait->on.count)
            print_parties(pen, snapshot, waiter, &wait->on);
        else if (wait->owner_state)
            pen_text(pen, INK_PLAIN, absent_owner(wait));
        else if (wait->relation)
            pen_text(pen, INK_PLAIN,
                     same_text(relation, "held by") ? " (owner unknown)" : " (other end unknown)");
    }
    print_evidence(pen, wait);
}

/* Rounded up, in the largest unit that still leaves two or more. */
static void print_timeout(const struct pen *pen, uint64_t milliseconds)
{
    static const struct {
        const char *name;
        uint64_t of_previous;
    } units[] = {{"ms", 1}, {"s", 1000}, {"min", 60}, {"h", 60}, {"days", 24}};
    size_t unit = 0;
    uint64_t amount = milliseconds;
    while (unit + 1 < COUNT_OF(units) && amount >= 2 * units[unit + 1].of_previous) {
        unit++;
        amount = (amount - 1) / units[unit].of_previous + 1;
    }
    pen_format(pen, INK_PLAIN, ", for up to %" PRIu64 " %s", amount, units[unit].name);
}

bool text_print_state(const struct pen *pen, const struct thread *thread)
{
    const char *call = thread->wait ? thread->wait->syscall : NULL;
    if (thread->state)
        pen_text(pen, INK_PLAIN, thread->state);
    if (call && !same_text(thread->state, STATE_RUNNING))
        pen_format(pen, INK_PLAIN, "%sin %s", thread->state ? " " : "", call);
    return thread->state || call;
}

/* "holds-gil" reads "holds the GIL". False for a flag of another form. */
static bool print_flag_as(const struct pen *pen, const char *flag, const char *prefix,
                          const char *lead, const char *verb)
{
    if (!starts_with(flag, prefix))
        return false;
    const char *name = flag + strlen(prefix);
    char acronym[LONGEST_ACRONYM + 1] = "";
    for (size_t i = 0; strlen(name) <= LONGEST_ACRONYM && name[i]; i++)
        acronym[i] = (char)toupper((unsigned char)name[i]);
    pen_text(pen, INK_PLAIN, lead);
    pen_format(pen, INK_DOUBT, "%s the %s", verb, *acronym ? acronym : name);
    return true;
}

static void print_flags(const struct pen *pen, const struct thread *thread, const char *lead)
{
    const struct wait *wait = thread->wait;
    const bool wait_is_told = wait && wait->object;
    ARRAY_EACH (flag, &thread->flags) {
        if (wait_is_told && (starts_with(*flag, "waits-") || same_text(*flag, wait->kind)))
            continue;
        if (print_flag_as(pen, *flag, "holds-", lead, "holds") ||
            print_flag_as(pen, *flag, "waits-", lead, "waits for"))
            lead = ", ";
        else
            pen_format(pen, INK_DOUBT, " [%s]", *flag);
    }
}

static void print_socket(const struct pen *pen, const struct descriptor *descriptor)
{
    if (descriptor->local)
        pen_format(pen, INK_PLAIN, " %s", descriptor->local);
    if (descriptor->remote)
        pen_format(pen, INK_PLAIN, " to %s", descriptor->remote);
    pen_format(pen, INK_PLAIN, ", %s", descriptor->state);
    if (descriptor->has_queues && same_text(descriptor->state, "listening"))
        pen_format(pen, INK_PLAIN, ", %u to accept", descriptor->receive_queue);
    else if (descriptor->has_queues)
        pen_format(pen, INK_PLAIN, ", bytes queued: %u in, %u out", descriptor->receive_queue,
                   descriptor->send_queue);
}

/* Only those about which there is more to say than the heading does. */
static void print_descriptors(const struct pen *pen, const struct wait *wait)
{
    size_t count = 0;
    ARRAY_EACH (descriptor, &wait->descriptors) {
        const bool is_file = descriptor->path && *descriptor->path == '/';
        if (!(descriptor->state || (is_file && wait->descriptors.count > 1)) ||
            ++count > MOST_DESCRIPTOR_LINES)
            continue;
        pen_format(pen, INK_FAINT, " fd %d: ", descriptor->fd);
        pen_text(pen, INK_PLAIN, descriptor->state && descriptor->type ? descriptor->type : "");
        if (descriptor->state)
            print_socket(pen, descriptor);
        else
            pen_text(pen, INK_PLAIN, descriptor->path);
        pen_newline(pen);
    }
    const size_t rest = count - MIN(count, MOST_DESCRIPTOR_LINES) + wait->more_descriptors;
    if (count && rest) {
        pen_format(pen, INK_FAINT, " and %zu more", rest);
        pen_newline(pen);
    }
}

void text_print_activity(const struct pen *pen, const struct snapshot *snapshot,
                         const struct thread *thread)
{
    const struct wait *wait = thread->wait;
    const char *lead = ": ";
    if (text_print_state(&(struct pen){0}, thread)) {
        pen_text(pen, INK_PLAIN, lead);
        text_print_state(pen, thread);
        lead = ", ";
    }
    if (wait && wait->object) {
        pen_format(pen, INK_PLAIN, "%swaits for ", lead);
        const struct party waiter = {.pid = snapshot->pid, .tid = thread->tid};
        text_print_awaited(pen, snapshot, waiter, wait);
        lead = ", ";
    }
    if (wait && wait->timeout_ms)
        print_timeout(pen, wait->timeout_ms);
    else if (wait && wait->timed && wait->object)
        pen_text(pen, INK_PLAIN, ", with a timeout");
    print_flags(pen, thread, lead);
    if (wait && wait->stuck)
        pen_text(pen, INK_ALARM, wait_is_in_doubt(wait) ? " [probably stuck]" : " [stuck]");
    pen_newline(pen);
    if (wait)
        print_descriptors(pen, wait);
}

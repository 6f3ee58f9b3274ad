#include "run/guard.h"

#include "proc/family.h"
#include "run/command.h"
#include "run/report.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* Beyond twice the timeout, for the report on a command that is overdue. */
#define TIME_TO_PRINT (2 * SECOND)

struct launch {
    char **words;
    struct inheritance inheritance;
    pid_t guard;
    int guards_socket, keepers_socket;
};

/* This runs in the worker. */
static void start_keeper(void *context)
{
    const struct launch *launch = context;
    close(launch->guards_socket);
    int gate[2] = {-1, -1};
    const pid_t keeper = pipe(gate) == 0 ? fork() : -1;
    if (keeper == 0) {
        /* Until the worker has left the job, whose signals are not for it. */
        close(gate[1]);
        char byte;
        while (read(gate[0], &byte, 1) > 0)
            continue;
        close(gate[0]);
        keeper_serve(launch->words, &launch->inheritance, launch->guard, launch->keepers_socket);
    }
    if (keeper < 0)
        send(launch->keepers_socket, &(struct news){.cause = errno}, sizeof(struct news), 0);
    close(launch->keepers_socket);
    /* A parent in another group of the session would decide whether the job counts as orphaned. Its
     * end could then bring SIGHUP on the whole job. */
    setsid();
    close_fd(&gate[0]);
    close_fd(&gate[1]);
}

static void arrange_signal(int number, nanoseconds time)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) == 0)
        timer_settime(timer, TIMER_ABSTIME, &(struct itimerspec){.it_value = to_timespec(time)},
                      NULL);
}

/* So that the other end of a pipe notices when the command closes it. */
static void release_standard_streams(const struct plan *plan)
{
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(null, STDIN_FILENO);
    if (plan->writes_to_stderr)
        dup2(null, STDOUT_FILENO);
}

bool guard_start(struct guard *guard, const struct plan *plan, struct supervisor *supervisor,
                 struct error *error)
{
    sigset_t all;
    sigfillset(&all);
    int sockets[2];
    *guard = (struct guard){.signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK)};
    if (guard->signals < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return FAIL(error, "cannot start %s: %s", *plan->command, strerror(errno));
    guard->socket = sockets[0];
    struct launch launch = {
        plan->command, {.on_child = signal(SIGCHLD, SIG_DFL)}, getpid(), sockets[0], sockets[1]};
    sigprocmask(SIG_SETMASK, &all, &launch.inheritance.blocked);
    guard->time_for_report = 2 * plan->capture.timeout + TIME_TO_PRINT;
    /* Ctrl-Z is not to put the deadline off. */
    if (plan->after)
        arrange_signal(SIGCONT, guard->deadline = clock_now() + plan->after);
    /* The keeper is to be waited for, so that the command's CPU time counts as ours. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const bool has_worker = supervisor_start_ancestor(supervisor, start_keeper, &launch, error);
    close(sockets[1]);
    if (!has_worker)
        return false;
    if (recv(guard->socket, &guard->news, sizeof guard->news, 0) <= 0 || !guard->news.keeper)
        return FAIL(error, "cannot start %s: %s", *plan->command,
                    strerror(guard->news.cause ? guard->news.cause : ESRCH));
    release_standard_streams(plan);
    return true;
}

static bool has_ended(const struct news *news)
{
    return news->code == CLD_EXITED || news->code == CLD_KILLED || news->code == CLD_DUMPED;
}

static void give_order(const struct guard *guard, struct order order)
{
    send(guard->socket, &order, sizeof order, MSG_NOSIGNAL);
}

static void take_signals(struct guard *guard)
{
    for (struct signalfd_siginfo each; read(guard->signals, &each, sizeof each) == sizeof each;) {
        const int number = (int)each.ssi_signo;
        const pid_t sender = (pid_t)each.ssi_pid;
        if (number == SIGCONT || command_is_stopped_by(number))
            guard->stop_signal = number == SIGCONT ? 0 : number;
        /* Our own include SIGPIPE. */
        const bool is_for_us = number == SIGCHLD || sender == getpid() ||
                               sender == guard->news.keeper || each.ssi_code == SI_TIMER;
        if (!is_for_us)
            give_order(guard, (struct order){.signal = number, .sender = sender});
    }
}

/* Returns whether there was any. */
static bool take_news(struct guard *guard)
{
    bool any = false;
    ssize_t size;
    while ((size = recv(guard->socket, &guard->news, sizeof guard->news, MSG_DONTWAIT)) > 0)
        any = true;
    guard->has_lost_keeper = size == 0 || errno != EAGAIN;
    guard->has_mirrored_stop &= !any;
    return any;
}

static bool is_past_deadline(const struct guard *guard)
{
    return guard->deadline && clock_now() >= guard->deadline;
}

/* A shell must see its job stop. A plain SIGSTOP is not job control, though. */
static void mirror_stop(struct guard *guard)
{
    const int number = guard->news.status == SIGSTOP ? guard->stop_signal : guard->news.status;
    if (guard->news.code != CLD_STOPPED || !number ||
        (guard->has_mirrored_stop && !guard->stop_signal))
        return;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    /* While it is pending, any SIGCONT cancels it. */
    kill(getpid(), number);
    if (take_news(guard) || is_past_deadline(guard)) {
        sigtimedwait(&set, NULL, &(struct timespec){0});
        return;
    }
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
    guard->has_mirrored_stop = true;
    guard->stop_signal = 0;
}

bool guard_rest(struct guard *guard, nanoseconds until)
{
    const nanoseconds end =
        until && guard->deadline ? MIN(until, guard->deadline) : MAX(until, guard->deadline);
    for (;;) {
        take_signals(guard);
        take_news(guard);
        mirror_stop(guard);
        if (has_ended(&guard->news) || guard->has_lost_keeper)
            return false;
        if ((guard->is_overdue = is_past_deadline(guard)))
            return false;
        const nanoseconds left = end - clock_now();
        if (end && left <= 0)
            return true;
        const struct timespec rest = to_timespec(left);
        struct pollfd awaited[] = {{.fd = guard->socket, .events = POLLIN},
                                   {.fd = guard->signals, .events = POLLIN}};
        ppoll(awaited, COUNT_OF(awaited), end ? &rest : NULL, NULL);
    }
}

/* It may be called by a handler. */
static void dismiss_keeper(struct guard *guard)
{
    shutdown(guard->socket, SHUT_WR);
    /* SIGSTOP to the whole job has stopped it too. */
    if (guard->is_overdue)
        kill(guard->news.keeper, SIGCONT);
    while (TEMP_FAILURE_RETRY(recv(guard->socket, &guard->news, sizeof guard->news, 0)) > 0)
        continue;
}

static struct guard *guarded;

/* A handler, because we may be stuck in a write. */
static void give_up_report(int number)
{
    (void)number;
    dismiss_keeper(guarded);
    _exit(EXIT_OVERDUE);
}

static bool still_runs(struct guard *guard)
{
    take_news(guard);
    return !has_ended(&guard->news) && !guard->has_lost_keeper;
}

/* Anybody else's SIGALRM is the command's. */
static void give_up_watch(int number, siginfo_t *signal, void *context)
{
    (void)context;
    const int cause = errno;
    if (signal->si_code != SI_TIMER) {
        give_order(guarded, (struct order){.signal = number, .sender = signal->si_pid});
    } else if (still_runs(guarded)) {
        guarded->is_overdue = true;
        give_order(guarded, (struct order){.dooms_tree = true});
        give_up_report(number);
    }
    errno = cause;
}

void guard_insure_deadline(struct guard *guard)
{
    if (!guard->deadline)
        return;
    guarded = guard;
    struct sigaction giving_up = {.sa_sigaction = give_up_watch,
                                  .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&giving_up.sa_mask);
    sigaction(SIGALRM, &giving_up, NULL);
    arrange_signal(SIGALRM, guard->deadline + guard->time_for_report);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

void guard_doom(struct guard *guard)
{
    static const int reasons[] = {SIGALRM, SIGHUP, SIGINT, SIGTERM};
    give_order(guarded = guard, (struct order){.dooms_tree = true});
    struct sigaction giving_up = {.sa_handler = give_up_report};
    sigfillset(&giving_up.sa_mask);
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        struct sigaction inherited;
        sigaction(reasons[i], &giving_up, &inherited);
        if (reasons[i] == SIGALRM || inherited.sa_handler != SIG_IGN)
            sigaddset(&set, reasons[i]);
    }
    alarm((unsigned)howmany(guard->time_for_report, SECOND));
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

int guard_finish(struct guard *guard, struct supervisor *supervisor)
{
    dismiss_keeper(guard);
    supervisor_destroy(supervisor);
    const struct news *news = &guard->news;
    const pid_t keeper = news->keeper;
    /* The handler is not to signal a pid that has been given up. */
    guard->news.keeper = getpid();
    waitpid(keeper, NULL, 0);
    if (news->survivor) {
        AUTO_ARENA struct arena arena = {0};
        complain(arena_format(&arena, "%d", news->survivor),
                 "it could not be killed, and its children may be left too; it is another "
                 "user's, or in uninterruptible sleep");
    }
    if (guard->is_overdue)
        return EXIT_OVERDUE;
    if (has_ended(news))
        return command_end_like(news->code, news->status);
    complain(NULL, "the command's parent, " KEEPER_NAME ", was killed, so the command runs on "
                   "unwatched");
    return EXIT_NOTHING;
}

#include "run/keeper.h"

#include "proc/family.h"
#include "run/command.h"
#include "run/report.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* A process can take long to free its memory, and for ever in uninterruptible sleep. */
#define TIME_TO_DIE (10 * SECOND)
#define TIME_BETWEEN_KILLS (10 * MILLISECOND)

struct keeper {
    int socket;
    pid_t guard;
    pid_t command; /* 0 once it has been reaped */
    struct news news;
    bool has_passed_stop;
};

static void tell(const struct keeper *keeper)
{
    send(keeper->socket, &keeper->news, sizeof keeper->news, MSG_NOSIGNAL);
}

static sigset_t only(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

/* Whoever waits for the end of a pipe is not to wait for us. */
static void close_all_but(int kept)
{
    AUTO_ARENA struct arena arena = {0};
    const tid_array fds = procfs_list_numbers(&arena, AT_FDCWD, "/proc/self/fd");
    ARRAY_EACH (fd, &fds) {
        if (*fd != kept)
            close(*fd);
    }
}

/* False when no child is left. */
static bool reap(struct keeper *keeper)
{
    for (;;) {
        siginfo_t event = {0};
        if (waitid(P_ALL, 0, &event, WEXITED | WSTOPPED | WCONTINUED | WNOHANG) != 0)
            return false;
        if (!event.si_pid)
            return true;
        if (event.si_pid != keeper->command)
            continue;
        const bool was_stopped = keeper->news.code == CLD_STOPPED;
        keeper->news.code = event.si_code;
        keeper->news.status = event.si_status;
        if (event.si_code != CLD_STOPPED && event.si_code != CLD_CONTINUED)
            keeper->command = 0;
        tell(keeper);
        /* In this order, the guard either sees the news before it stops, or is woken. */
        if (was_stopped && keeper->news.code != CLD_STOPPED)
            kill(keeper->guard, SIGCONT);
    }
}

/* A signal to a whole group, as from the terminal, reaches its younger members first. So if we have
 * it too, then so has the command. */
static void pass_on(struct keeper *keeper, const struct order *order)
{
    const sigset_t wanted = only(order->signal);
    siginfo_t own;
    const bool was_for_group =
        sigtimedwait(&wanted, &own, &(struct timespec){0}) > 0 && own.si_pid == order->sender;
    /* SIGCONT wipes out our copy of a stop signal, and must then follow it. */
    const bool undoes_ours = order->signal == SIGCONT && keeper->has_passed_stop;
    if (!keeper->command || order->sender == keeper->command ||
        (was_for_group && !undoes_ours && getpgid(keeper->command) == getpgrp()))
        return;
    kill(keeper->command, order->signal);
    keeper->has_passed_stop =
        command_is_stopped_by(order->signal) || (keeper->has_passed_stop && !undoes_ours);
}

/* False if none of them can be. */
static bool kill_children(struct keeper *keeper)
{
    AUTO_ARENA struct arena arena = {0};
    tid_array children = family_children(&arena, getpid(), 0);
    if (keeper->command)
        *ARRAY_ADD(&arena, &children) = keeper->command;
    bool any_refused = false;
    bool any_killed = false;
    ARRAY_EACH (child, &children) {
        /* The /proc that is mounted may be that of another pid namespace. */
        if (waitid(P_PID, (id_t)*child, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) != 0)
            continue;
        keeper->news.survivor = *child;
        *(kill(*child, SIGKILL) == 0 ? &any_killed : &any_refused) = true;
    }
    return any_killed || !any_refused;
}

/* The children of each that dies become ours. */
static void end_tree(struct keeper *keeper)
{
    const sigset_t deaths = only(SIGCHLD);
    const struct timespec pause = to_timespec(TIME_BETWEEN_KILLS);
    const nanoseconds deadline = clock_now() + TIME_TO_DIE;
    bool any_left;
    while ((any_left = reap(keeper)) && clock_now() < deadline && kill_children(keeper))
        sigtimedwait(&deaths, NULL, &pause);
    if (!any_left)
        keeper->news.survivor = 0;
    tell(keeper);
}

/* Returns whether the tree is doomed. */
static bool take_orders(struct keeper *keeper, int events)
{
    bool is_doomed = false;
    for (;;) {
        struct pollfd awaited[] = {{.fd = keeper->socket, .events = POLLIN},
                                   {.fd = events, .events = POLLIN}};
        reap(keeper);
        poll(awaited, COUNT_OF(awaited), -1);
        struct signalfd_siginfo event;
        if (awaited[1].revents && read(events, &event, sizeof event) > 0)
            continue;
        struct order order;
        if (!awaited[0].revents)
            continue;
        if (recv(keeper->socket, &order, sizeof order, 0) != sizeof order)
            return is_doomed;
        is_doomed |= order.dooms_tree;
        if (order.signal)
            pass_on(keeper, &order);
    }
}

void keeper_serve(char **words, const struct inheritance *inheritance, pid_t guard, int socket)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    struct keeper keeper = {.socket = socket, .guard = guard, .news.keeper = getpid()};
    /* Before the command can stop the whole job. */
    tell(&keeper);
    keeper.command = fork();
    if (keeper.command == 0) {
        /* For the workers that follow the first, which are no ancestors of it. */
        prctl(PR_SET_PTRACER, guard);
        signal(SIGCHLD, inheritance->on_child);
        sigprocmask(SIG_SETMASK, &inheritance->blocked, NULL);
        _exit(command_execute(words));
    }
    if (keeper.command < 0) {
        complain(*words, strerror(errno));
        keeper.news.code = CLD_EXITED;
        keeper.news.status = EXIT_NOTHING;
        tell(&keeper);
        _exit(EXIT_NOTHING);
    }
    prctl(PR_SET_NAME, KEEPER_NAME);
    close_all_but(socket);

    const sigset_t changes = only(SIGCHLD);
    if (take_orders(&keeper, signalfd(-1, &changes, 0)))
        end_tree(&keeper);
    else if (keeper.command)
        kill(keeper.command, SIGKILL);
    _exit(EXIT_COMPLETE);
}

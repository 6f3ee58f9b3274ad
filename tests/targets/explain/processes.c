/* Processes that wait for each other through the kernel. */
#include "scene.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

enum { READ_END, WRITE_END };
enum { RANGE = 10, SMALL_BUFFER = 4096 };

static char buffer[1 << 16];

static void flood(const char *role, int fd)
{
    announce(role);
    while (write(fd, buffer, sizeof buffer) > 0)
        continue;
}

static void drain(const char *role, int fd)
{
    announce(role);
    while (read(fd, buffer, sizeof buffer) > 0)
        continue;
}

static void await_child(pid_t child)
{
    announce("parent");
    waitpid(child, NULL, 0);
}

static int line[2];
static pid_t first_process;

/* Returns once the first process and one other have both come here. */
static void meet(void)
{
    const int end = line[getpid() == first_process];
    CHECK(write(end, "", 1) == 1 && read(end, buffer, 1) == 1);
}

/* Forks, and leaves the child with ends[1] and the parent with ends[0]. */
static pid_t split(const int ends[2])
{
    const pid_t child = fork();
    close(ends[child != 0]);
    return child;
}

/* Its pipe stays open here, and is never read. */
static pid_t start_flooder(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    const pid_t child = split(ends);
    if (!child)
        flood("child", ends[WRITE_END]);
    return child;
}

static void start_dozer(void)
{
    if (fork() == 0)
        doze("dozer");
}

static void unread_pipe(void)
{
    await_child(start_flooder());
}

static void unread_pipe_waitid(void)
{
    siginfo_t result;
    start_flooder();
    announce("parent");
    waitid(P_PGID, (id_t)getpgrp(), &result, WEXITED);
}

static void *await_nothing(void *role)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&mutex);
    announce(role);
    for (;;)
        pthread_cond_wait(&never, &mutex);
}

static void unread_pipe_idle_thread(void)
{
    const pid_t child = start_flooder();
    spawn(await_nothing, "helper");
    await_child(child);
}

static void *doze_as(void *role)
{
    doze(role);
}

static void late_reader_thread(void)
{
    const pid_t child = start_flooder();
    spawn(doze_as, "helper");
    await_child(child);
}

static void late_reader_process(void)
{
    const pid_t child = start_flooder();
    start_dozer();
    await_child(child);
}

static void either_child(void)
{
    start_dozer();
    start_flooder();
    await_child(-1);
}

static void own_write_end(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    drain("parent", ends[READ_END]);
}

static void ignore(int number)
{
    (void)number;
}

static void signal_pipe(void)
{
    signal(SIGTERM, ignore);
    own_write_end();
}

static void by_poll(const char *role, int fd)
{
    announce(role);
    poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1);
}

static void by_timed_poll(const char *role, int fd)
{
    announce(role);
    poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, LONG_MILLISECONDS);
}

static void by_select(const char *role, int fd)
{
    fd_set set;
    FD_ZERO(&set);
    FD_SET(fd, &set);
    announce(role);
    select(fd + 1, &set, NULL, NULL, NULL);
}

static void by_epoll(const char *role, int fd)
{
    struct epoll_event event = {.events = EPOLLIN};
    const int set = epoll_create1(0);
    CHECK(epoll_ctl(set, EPOLL_CTL_ADD, fd, &event) == 0);
    announce(role);
    epoll_wait(set, &event, 1, -1);
}

typedef void receiver(const char *role, int fd);

/* Each waits for the other to speak first. */
static void both_listen(receiver *in_parent, receiver *in_child)
{
    int up[2];
    int down[2];
    CHECK(pipe(up) == 0 && pipe(down) == 0);
    if (split(up)) {
        close(down[READ_END]);
        in_parent("parent", up[READ_END]);
    } else {
        close(down[WRITE_END]);
        in_child("child", down[READ_END]);
    }
}

static void poll_and_select(void)
{
    both_listen(by_poll, by_select);
}

static void epoll_and_read(void)
{
    both_listen(by_epoll, drain);
}

static void poll_with_timeout(void)
{
    both_listen(by_timed_poll, drain);
}

static void ping_pong(void)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    const bool is_child = !split(ends);
    announce(is_child ? "child" : "parent");
    CHECK(is_child || write(ends[0], "", 1) == 1);
    while (read(ends[is_child], buffer, 1) == 1) {
        usleep(1);
        CHECK(write(ends[is_child], "", 1) == 1);
    }
}

static void unix_both_read(void)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    const bool is_child = !split(ends);
    drain(is_child ? "child" : "parent", ends[is_child]);
}

static int small_socket(int family)
{
    const int fd = socket(family, SOCK_STREAM, 0);
    setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){SMALL_BUFFER}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){SMALL_BUFFER}, sizeof(int));
    return fd;
}

/* Returns the listener, with a child connected to it. */
static int start_client(void *address, socklen_t size, receiver *client)
{
    const int family = ((struct sockaddr *)address)->sa_family;
    const int listener = small_socket(family);
    CHECK(bind(listener, address, size) == 0 && listen(listener, 1) == 0 &&
          getsockname(listener, address, &size) == 0);
    if (fork() == 0) {
        close(listener);
        const int fd = small_socket(family);
        CHECK(connect(fd, address, size) == 0);
        client("child", fd);
    }
    return listener;
}

static int start_tcp_client(receiver *client)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    return start_client(&address, sizeof address, client);
}

static void tcp_both_write(void)
{
    flood("parent", accept(start_tcp_client(flood), NULL, NULL));
}

static void tcp_unaccepted(void)
{
    start_tcp_client(by_poll);
    await_child(-1);
}

static void unix_unaccepted(void)
{
    struct sockaddr_un address = {AF_UNIX, "service"};
    start_client(&address, sizeof address, by_poll);
    await_child(-1);
}

static void idle_server(void)
{
    const int listener = start_tcp_client(drain);
    CHECK(accept(listener, NULL, NULL) >= 0);
    announce("parent");
    CHECK(accept(listener, NULL, NULL) >= 0);
}

static void slow_fifo(void)
{
    CHECK(mkfifo("jobs", S_IRWXU) == 0);
    if (fork() == 0) {
        CHECK(open("jobs", O_WRONLY) >= 0);
        doze("dozer");
    }
    drain("parent", open("jobs", O_RDONLY));
}

static int open_lock(const char *name)
{
    return open(name, O_RDWR | O_CREAT, S_IRWXU);
}

static void flock_cycle(void)
{
    const bool is_child = !fork();
    flock(open_lock(is_child ? "b.lock" : "a.lock"), LOCK_EX);
    meet();
    announce(is_child ? "child" : "parent");
    flock(open_lock(is_child ? "a.lock" : "b.lock"), LOCK_SH);
}

static void flock_with_alarm(void)
{
    signal(SIGALRM, ignore);
    alarm(LONG_SECONDS);
    flock_cycle();
}

static void lock_range(int command, off_t start)
{
    fcntl(open_lock("data"), command,
          &(struct flock){.l_type = F_WRLCK, .l_start = start, .l_len = RANGE});
}

/* The dozer holds other bytes of the same file. */
static void posix_lock_and_wait(void)
{
    lock_range(F_SETLKW, 0);
    if (fork() == 0) {
        lock_range(F_SETLKW, RANGE + RANGE / 2);
        meet();
        doze("dozer");
    }
    meet();
    const pid_t child = fork();
    if (!child) {
        announce("child");
        lock_range(F_SETLKW, RANGE / 2);
    }
    await_child(child);
}

static void ofd_lock_twice(void)
{
    lock_range(F_OFD_SETLKW, 0);
    announce("parent");
    lock_range(F_OFD_SETLKW, 0);
}

static int drain_in_child(void *fd)
{
    close(((int *)fd)[WRITE_END]);
    drain("child", ((int *)fd)[READ_END]);
    return 0;
}

static void vfork_child_reads(void)
{
    static _Alignas(16) char stack[1 << 16];
    int ends[2];
    CHECK(pipe(ends) == 0);
    announce("parent");
    clone(drain_in_child, stack + sizeof stack, CLONE_VFORK | SIGCHLD, ends);
}

int main(int argc, char **argv)
{
    static const struct scene scenes[] = {
        SCENE(unread_pipe),        SCENE(unread_pipe_waitid),  SCENE(unread_pipe_idle_thread),
        SCENE(late_reader_thread), SCENE(late_reader_process), SCENE(either_child),
        SCENE(own_write_end),      SCENE(signal_pipe),         SCENE(poll_and_select),
        SCENE(epoll_and_read),     SCENE(poll_with_timeout),   SCENE(ping_pong),
        SCENE(unix_both_read),     SCENE(tcp_both_write),      SCENE(tcp_unaccepted),
        SCENE(unix_unaccepted),    SCENE(idle_server),         SCENE(slow_fifo),
        SCENE(flock_cycle),        SCENE(flock_with_alarm),    SCENE(posix_lock_and_wait),
        SCENE(ofd_lock_twice),     SCENE(vfork_child_reads),   {NULL, NULL},
    };
    first_process = getpid();
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, line) == 0);
    return play(scenes, argc, argv);
}

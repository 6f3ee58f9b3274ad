#include "proc/procfs_descriptor.h"

#include "base/file.h"
#include "proc/socket_text.h"
#include "syscalls/syscalls.h"

#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum { OCTAL = 8, LINK_START_SIZE = 32, INFO_START_SIZE = 128 };

/* By the start of the link. The first row that fits counts. */
static const struct {
    const char *start;
    enum descriptor_kind kind;
} kinds[] = {
    {"pipe:", DESCRIPTOR_PIPE},
    {"socket:", DESCRIPTOR_SOCKET},
    {"anon_inode:[eventfd]", DESCRIPTOR_EVENTS},
    {"anon_inode:[fanotify]", DESCRIPTOR_EVENTS},
    {"anon_inode:[signalfd]", DESCRIPTOR_EVENTS},
    {"anon_inode:[timerfd]", DESCRIPTOR_EVENTS},
    {"anon_inode:[userfaultfd]", DESCRIPTOR_EVENTS},
    {"anon_inode:inotify", DESCRIPTOR_EVENTS},
    {"/dev/full", DESCRIPTOR_ENDLESS_DEVICE},
    {"/dev/random", DESCRIPTOR_ENDLESS_DEVICE},
    {"/dev/urandom", DESCRIPTOR_ENDLESS_DEVICE},
    {"/dev/zero", DESCRIPTOR_ENDLESS_DEVICE},
    {"/dev/shm/", DESCRIPTOR_FILE},
    {"/dev/", DESCRIPTOR_DEVICE},
    {"/", DESCRIPTOR_FILE},
};

static struct procfs_path path_in(pid_t tid, const char *directory, int fd)
{
    struct procfs_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s/%d", tid, directory, fd);
    return path;
}

struct procfs_path descriptor_path(pid_t tid, int fd)
{
    return path_in(tid, "fd", fd);
}

const char *descriptor_link(struct arena *arena, pid_t tid, int fd)
{
    return file_read_link(arena, AT_FDCWD, descriptor_path(tid, fd).text);
}

const char *descriptor_info(struct arena *arena, pid_t tid, int fd)
{
    return file_read_all(arena, AT_FDCWD, path_in(tid, "fdinfo", fd).text, NULL);
}

int descriptor_flags_in(const char *info)
{
    return (int)procfs_status_number(info, "flags", 0, OCTAL);
}

bool descriptor_is_nonblocking(pid_t tid, int fd)
{
    char info[INFO_START_SIZE];
    file_read_small(AT_FDCWD, path_in(tid, "fdinfo", fd).text, info, sizeof info);
    return descriptor_flags_in(info) & O_NONBLOCK;
}

enum descriptor_kind descriptor_kind_of(pid_t tid, int fd)
{
    char link[LINK_START_SIZE] = "";
    if (readlinkat(AT_FDCWD, descriptor_path(tid, fd).text, link, sizeof link - 1) < 0)
        return DESCRIPTOR_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (starts_with(link, kinds[i].start))
            return kinds[i].kind;
    }
    return DESCRIPTOR_UNKNOWN;
}

bool has_descriptor_of_kind(pid_t tid, enum descriptor_kind kind)
{
    AUTO_ARENA struct arena arena = {0};
    const tid_array fds =
        procfs_list_numbers(&arena, AT_FDCWD, arena_format(&arena, "/proc/%d/fd", tid));
    ARRAY_EACH (fd, &fds) {
        if (descriptor_kind_of(tid, *fd) == kind)
            return true;
    }
    return false;
}

static struct file_identity identify(const char *path)
{
    struct statx cached;
    struct stat status;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, STATX_TYPE | STATX_INO,
              &cached) == 0)
        return (struct file_identity){cached.stx_mode & S_IFMT,
                                      makedev(cached.stx_dev_major, cached.stx_dev_minor),
                                      cached.stx_ino};
    /* Linux before 4.11 has no statx(), and some sandboxes refuse it. */
    if (errno != ENOENT && fstatat(AT_FDCWD, path, &status, AT_NO_AUTOMOUNT) == 0)
        return (struct file_identity){status.st_mode & S_IFMT, status.st_dev, status.st_ino};
    return (struct file_identity){0};
}

struct file_identity descriptor_identify(pid_t tid, int fd)
{
    return identify(descriptor_path(tid, fd).text);
}

const char *path_as_seen_by(struct arena *arena, pid_t tid, int directory, const char *path)
{
    if (*path == '/' || directory == AT_FDCWD)
        return arena_format(arena, "/proc/%d/%s/%s", tid, *path == '/' ? "root" : "cwd", path);
    return arena_format(arena, "%s%s%s", descriptor_path(tid, directory).text, *path ? "/" : "",
                        path);
}

struct file_identity path_identify(pid_t tid, int directory, const char *path)
{
    AUTO_ARENA struct arena arena = {0};
    return identify(path_as_seen_by(&arena, tid, directory, path));
}

/* A socket takes the class and priority of its traffic from the cgroups of whoever receives it. */
static bool borrowing_leaves_no_mark(int process, pid_t tid)
{
    AUTO_ARENA struct arena arena = {0};
    char *theirs = procfs_read(&arena, process, tid, "cgroup", NULL);
    const char *ours = file_read_all(&arena, AT_FDCWD, "/proc/self/cgroup", NULL);
    if (!theirs || !ours)
        return false;
    for (const char *line; (line = strsep(&theirs, "\n"));) {
        if ((strstr(line, "net_cls") || strstr(line, "net_prio")) &&
            !strstr(ours, arena_format(&arena, "%s\n", line)))
            return false;
    }
    return true;
}

/* The pid may be another process's by now, and a thread may have descriptors of its own. */
static bool is_same_socket(pid_t tid, int fd, int borrowed)
{
    AUTO_ARENA struct arena arena = {0};
    const char *link = descriptor_link(&arena, tid, fd);
    return link && same_text(link, file_read_link(&arena, AT_FDCWD, file_path_of(borrowed).text));
}

static bool read_option(int socket, int name, void *value, socklen_t size)
{
    return getsockopt(socket, SOL_SOCKET, name, value, &size) == 0;
}

/* -1 if it cannot be had. */
static int borrow_socket(int process, pid_t pid, pid_t tid, int fd)
{
    AUTO_CLOSE int owner = (int)syscall(SYSCALL_pidfd_open, pid, 0);
    if (owner < 0 || !borrowing_leaves_no_mark(process, tid))
        return -1;
    const int socket = (int)syscall(SYSCALL_pidfd_getfd, owner, fd, 0);
    if (socket < 0 || is_same_socket(tid, fd, socket))
        return socket;
    close(socket);
    return -1;
}

bool descriptor_read_socket_ends(int process, pid_t pid, pid_t tid, int fd,
                                 struct socket_ends *ends)
{
    AUTO_CLOSE int socket = borrow_socket(process, pid, tid, fd);
    socklen_t local_size = sizeof ends->local;
    socklen_t remote_size = sizeof ends->remote;
    return socket >= 0 && getsockname(socket, (struct sockaddr *)&ends->local, &local_size) == 0 &&
           getpeername(socket, (struct sockaddr *)&ends->remote, &remote_size) == 0;
}

const char *descriptor_name_socket(struct arena *arena, int process, pid_t pid, pid_t tid, int fd)
{
    AUTO_CLOSE int socket = borrow_socket(process, pid, tid, fd);
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    const char *peer = socket >= 0 && getpeername(socket, (struct sockaddr *)&address, &size) == 0
                           ? socket_address_text(arena, &address, size)
                           : NULL;
    size = sizeof address;
    if (peer || socket < 0 || getsockname(socket, (struct sockaddr *)&address, &size) != 0)
        return peer;
    const char *own = socket_address_text(arena, &address, size);
    return own ? arena_format(arena, "socket on %s", own) : NULL;
}

static bool read_tcp_info(int process, pid_t pid, pid_t tid, int fd, struct tcp_info *info)
{
    AUTO_CLOSE int socket = borrow_socket(process, pid, tid, fd);
    socklen_t size = sizeof *info;
    return socket >= 0 && getsockopt(socket, IPPROTO_TCP, TCP_INFO, info, &size) == 0;
}

uint32_t descriptor_ungreeted_ms(int process, pid_t pid, pid_t tid, int fd)
{
    struct tcp_info info = {0};
    return read_tcp_info(process, pid, tid, fd, &info) && info.tcpi_data_segs_in &&
                   !info.tcpi_data_segs_out
               ? info.tcpi_last_data_recv
               : 0;
}

uint32_t descriptor_unanswered_ms(int process, pid_t pid, pid_t tid, int fd)
{
    enum { SOONEST_DELAYED_ACK_MS = 20, LATEST_DELAYED_ACK_MS = 250 };
    struct tcp_info info = {0};
    if (!read_tcp_info(process, pid, tid, fd, &info) || !info.tcpi_data_segs_out ||
        info.tcpi_last_data_sent > info.tcpi_last_data_recv)
        return 0;
    /* Within one tick, it takes an acknowledgement that came by itself to tell who spoke last. */
    const uint32_t ack_delay = info.tcpi_last_data_recv - info.tcpi_last_ack_recv;
    const bool spoke_last =
        info.tcpi_last_data_sent < info.tcpi_last_data_recv || !info.tcpi_data_segs_in ||
        (ack_delay >= SOONEST_DELAYED_ACK_MS && ack_delay <= LATEST_DELAYED_ACK_MS);
    return spoke_last ? info.tcpi_last_data_sent : 0;
}

bool descriptor_read_socket_options(int process, pid_t pid, pid_t tid, int fd,
                                    struct socket_options *options)
{
    AUTO_CLOSE int socket = borrow_socket(process, pid, tid, fd);
    return socket >= 0 &&
           read_option(socket, SO_DOMAIN, &options->domain, sizeof options->domain) &&
           read_option(socket, SO_TYPE, &options->type, sizeof options->type) &&
           read_option(socket, SO_RCVLOWAT, &options->low_water, sizeof options->low_water) &&
           read_option(socket, SO_RCVTIMEO, &options->receive_timeout,
                       sizeof options->receive_timeout) &&
           read_option(socket, SO_SNDTIMEO, &options->send_timeout, sizeof options->send_timeout);
}

/* What is behind one descriptor of a thread. It is never opened: its peers would notice another
 * reader. Only the functions that identify a file ask its file system, which may hang. */
#ifndef PROC_PROCFS_DESCRIPTOR_H
#define PROC_PROCFS_DESCRIPTOR_H

#include "proc/procfs.h"
#include "proc/socket_lists.h"

#include <sys/time.h>

/* "/proc/TID/fd/FD" */
struct procfs_path descriptor_path(pid_t tid, int fd);

/* NULL if it cannot be read. */
const char *descriptor_link(struct arena *arena, pid_t tid, int fd);
const char *descriptor_info(struct arena *arena, pid_t tid, int fd);

/* The flags of open(), from the text of descriptor_info(). */
int descriptor_flags_in(const char *info);

/* False also when that cannot be told. */
bool descriptor_is_nonblocking(pid_t tid, int fd);

enum descriptor_kind {
    DESCRIPTOR_UNKNOWN,
    DESCRIPTOR_FILE, /* or a named pipe, which only its file system could tell apart */
    DESCRIPTOR_PIPE,
    DESCRIPTOR_SOCKET,
    DESCRIPTOR_EVENTS,         /* an eventfd, timerfd, signalfd, inotify and the like */
    DESCRIPTOR_ENDLESS_DEVICE, /* /dev/zero and its like, which never block */
    DESCRIPTOR_DEVICE,
};

enum descriptor_kind descriptor_kind_of(pid_t tid, int fd);
bool has_descriptor_of_kind(pid_t tid, enum descriptor_kind kind);

/* All 0 when unknown. */
struct file_identity {
    mode_t type;
    dev_t device;
    uint64_t inode;
};

struct file_identity descriptor_identify(pid_t tid, int fd);
/* A path as the thread would resolve it. directory may be AT_FDCWD. */
const char *path_as_seen_by(struct arena *arena, pid_t tid, int directory, const char *path);
struct file_identity path_identify(pid_t tid, int directory, const char *path);

struct socket_options {
    int domain, type;
    int low_water; /* SO_RCVLOWAT */
    struct timeval receive_timeout, send_timeout;
};

/* /proc has none of these, so the socket is borrowed for a moment. That takes Linux 5.6. */
bool descriptor_read_socket_options(int process, pid_t pid, pid_t tid, int fd,
                                    struct socket_options *options);
/* Likewise; false if it is not connected. */
bool descriptor_read_socket_ends(int process, pid_t pid, pid_t tid, int fd,
                                 struct socket_ends *ends);
/* Likewise: the address of its peer or, if that has none, "socket on" its own; or NULL. */
const char *descriptor_name_socket(struct arena *arena, int process, pid_t pid, pid_t tid, int fd);
/* Likewise: for how long nothing has come in since a TCP socket last sent; 0 if something has. */
uint32_t descriptor_unanswered_ms(int process, pid_t pid, pid_t tid, int fd);
/* Likewise: how long ago data last came in on one that has never sent any; 0 for any other. */
uint32_t descriptor_ungreeted_ms(int process, pid_t pid, pid_t tid, int fd);

#endif

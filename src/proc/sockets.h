/* The kernel's lists of sockets, each read at most once in a run. */
#ifndef PROC_SOCKETS_H
#define PROC_SOCKETS_H

#include "base/table.h"
#include "proc/socket_lists.h"

/* A zeroed value is empty. */
struct sockets {
    struct arena arena;
    struct table lists;
    struct table by_inode;
    unsigned borrowed;
    bool lacks_unix; /* the kernel would not list those of some network */
};

struct open_socket {
    int process; /* its directory in /proc */
    pid_t pid, tid;
    int fd;
    uint64_t inode;
    bool may_be_borrowed;
};

struct socket_facts sockets_describe(struct sockets *sockets, const struct open_socket *socket);

/* Among those that have been listed; NULL if it is not. */
const struct socket_facts *sockets_find(const struct sockets *sockets, uint64_t inode);

/* Those of a thread's network namespace. */
const socket_array *sockets_list(struct sockets *sockets, pid_t tid, const char *type);

#endif

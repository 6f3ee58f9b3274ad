/* The kernel's lists of sockets, as they are now. */
#ifndef PROC_SOCKET_LISTS_H
#define PROC_SOCKET_LISTS_H

#include "base/array.h"

#include <sys/socket.h>

struct socket_facts {
    const char *type; /* "tcp", "udp", "unix", or the kernel's name for another protocol */
    uint64_t inode;
    const char *local;
    const char *remote;
    const char *state; /* NULL when nothing but the type is known */
    uint32_t receive_queue;
    uint32_t send_queue;
    bool is_listening;
    bool has_one_peer;      /* a connected stream, which nobody else can send to */
    uint64_t peer;          /* the other end's inode, if that is on this machine; */
    bool is_unaccepted;     /* the listener's, until the connection is accepted */
    uint64_t accepted_from; /* the inode of the listener that this end came from, if that is open */
    bool has_busy_twin; /* another listener on its address has a queue too, as with SO_REUSEPORT */
    bool has_data_coming; /* the other end has sent what has not arrived */
    bool has_unread;      /* of a Unix socket: data, or an empty message */
};
typedef ARRAY(struct socket_facts) socket_array;

/* Each lists the sockets of a thread's network namespace. type is "tcp" or "udp". */
socket_array inet_sockets_list(struct arena *arena, pid_t tid, const char *type);
/* Far cheaper, but it lacks those that sock_diag will not tell of. */
socket_array tcp_listeners_list(struct arena *arena, pid_t tid);
socket_array unix_sockets_list(struct arena *arena, pid_t tid, bool *is_whole);

struct socket_ends {
    struct sockaddr_storage local, remote;
};

/* As cheap as the list of listeners, which it takes. NULL where only the whole list can tell. */
const struct socket_facts *tcp_connection_find(struct arena *arena, pid_t tid,
                                               const struct socket_ends *ends,
                                               const socket_array *listeners);

/* The inode of a thread's network namespace, or 0. */
uint64_t network_of(pid_t tid);

#endif

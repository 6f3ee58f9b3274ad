#include "proc/sockets.h"

#include "proc/procfs_descriptor.h"

#include <ctype.h>
#include <sys/xattr.h>

enum { PROTOCOL_NAME_SIZE = 32 };
/* Whoever has more connections is better served by the whole list. */
enum { MOST_BORROWED = 16 };

#define TCP_LISTENERS "tcp listeners"

/* The kernel says "TCPv6", "UNIX-STREAM", "NETLINK". */
static const char *type_of(struct arena *arena, pid_t tid, int fd)
{
    static const char *const listed[] = {"tcp", "udp", "unix"};
    char name[PROTOCOL_NAME_SIZE + 1] = "";
    if (getxattr(descriptor_path(tid, fd).text, "system.sockprotoname", name, sizeof name - 1) <= 0)
        return "socket";
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    for (size_t i = 0; i < COUNT_OF(listed); i++) {
        if (starts_with(name, listed[i]))
            return listed[i];
    }
    return arena_string(arena, name);
}

const socket_array *sockets_list(struct sockets *sockets, pid_t tid, const char *type)
{
    struct arena *arena = &sockets->arena;
    void **cell = table_cell(&sockets->lists, arena, network_of(tid), hash_text(type));
    if (*cell)
        return *cell;
    socket_array *list = *cell = ARENA_NEW(arena, socket_array);
    bool is_whole = true;
    if (same_text(type, "unix"))
        *list = unix_sockets_list(arena, tid, &is_whole);
    else if (same_text(type, "tcp") || same_text(type, "udp"))
        *list = inet_sockets_list(arena, tid, type);
    else if (same_text(type, TCP_LISTENERS))
        *list = tcp_listeners_list(arena, tid);
    sockets->lacks_unix |= !is_whole;
    ARRAY_EACH (facts, list)
        *table_cell(&sockets->by_inode, arena, 0, facts->inode) = facts;
    return list;
}

const struct socket_facts *sockets_find(const struct sockets *sockets, uint64_t inode)
{
    return table_get(&sockets->by_inode, 0, inode);
}

/* sock_diag finds a connection by its addresses, which only the socket itself can tell. */
static const struct socket_facts *find_tcp_cheaply(struct sockets *sockets,
                                                   const struct open_socket *socket)
{
    const socket_array *listeners = sockets_list(sockets, socket->tid, TCP_LISTENERS);
    const struct socket_facts *facts = sockets_find(sockets, socket->inode);
    struct socket_ends ends;
    if (facts || !socket->may_be_borrowed || sockets->borrowed++ >= MOST_BORROWED ||
        !descriptor_read_socket_ends(socket->process, socket->pid, socket->tid, socket->fd, &ends))
        return facts;
    facts = tcp_connection_find(&sockets->arena, socket->tid, &ends, listeners);
    if (!facts || facts->inode != socket->inode)
        return NULL;
    *table_cell(&sockets->by_inode, &sockets->arena, 0, facts->inode) = (void *)facts;
    return facts;
}

struct socket_facts sockets_describe(struct sockets *sockets, const struct open_socket *socket)
{
    const char *type = type_of(&sockets->arena, socket->tid, socket->fd);
    const struct socket_facts *facts = sockets_find(sockets, socket->inode);
    if (!facts && same_text(type, "tcp"))
        facts = find_tcp_cheaply(sockets, socket);
    if (!facts) {
        sockets_list(sockets, socket->tid, type);
        facts = sockets_find(sockets, socket->inode);
    }
    return facts ? *facts : (struct socket_facts){.type = type, .inode = socket->inode};
}

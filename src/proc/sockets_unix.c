/* Only sock_diag(7) tells which two Unix sockets are a pair. */
#include "base/table.h"
#include "proc/sock_diag.h"
#include "proc/socket_lists.h"
#include "proc/socket_text.h"

#include <linux/rtnetlink.h>
#include <linux/unix_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

struct listing {
    struct arena *arena;
    socket_array list;
    struct table listeners; /* the inode of each, by those of the clients that it keeps waiting */
};

static void take_attribute(struct listing *listing, struct socket_facts *facts,
                           const struct rtattr *attribute)
{
    const size_t size = RTA_PAYLOAD(attribute);
    const uint32_t *words = RTA_DATA(attribute);
    const size_t count = size / sizeof *words;
    if (attribute->rta_type == UNIX_DIAG_NAME) {
        facts->local = unix_name_text(listing->arena, RTA_DATA(attribute), size);
    } else if (attribute->rta_type == UNIX_DIAG_PEER && count) {
        facts->peer = words[0];
    } else if (attribute->rta_type == UNIX_DIAG_RQLEN && size >= sizeof(struct unix_diag_rqlen)) {
        const struct unix_diag_rqlen *queues = RTA_DATA(attribute);
        facts->receive_queue = queues->udiag_rqueue;
        facts->send_queue = facts->is_listening ? 0 : queues->udiag_wqueue;
    } else if (attribute->rta_type == UNIX_DIAG_ICONS) {
        for (size_t i = 0; i < count; i++)
            *table_cell(&listing->listeners, listing->arena, 0, words[i]) = (void *)facts->inode;
    }
}

static void take_socket(void *context, const struct nlmsghdr *header)
{
    struct listing *listing = context;
    const struct unix_diag_msg *message = NLMSG_DATA(header);
    struct socket_facts facts = {
        .type = "unix",
        .inode = message->udiag_ino,
        .state = socket_state_name(message->udiag_state),
        .is_listening = message->udiag_state == TCP_LISTEN,
        .has_one_peer =
            message->udiag_state == TCP_ESTABLISHED && message->udiag_type != SOCK_DGRAM,
    };
    int size = (int)(header->nlmsg_len - NLMSG_LENGTH(sizeof *message));
    for (const struct rtattr *attribute = (const void *)(message + 1); RTA_OK(attribute, size);
         attribute = RTA_NEXT(attribute, size))
        take_attribute(listing, &facts, attribute);
    *ARRAY_ADD(listing->arena, &listing->list) = facts;
}

static void pair_up(struct listing *listing)
{
    AUTO_ARENA struct arena scratch = {0};
    struct table by_inode = {0};
    struct table by_name = {0};
    ARRAY_EACH (facts, &listing->list) {
        *table_cell(&by_inode, &scratch, 0, facts->inode) = facts;
        if (facts->is_listening && facts->local)
            *table_text_cell(&by_name, &scratch, facts->local) = (void *)facts->inode;
    }
    ARRAY_EACH (facts, &listing->list) {
        /* An accepted socket has its listener's name. */
        if (facts->has_one_peer && facts->local)
            facts->accepted_from = (uintptr_t)*table_text_cell(&by_name, &scratch, facts->local);
        if (!facts->peer) {
            facts->peer = (uintptr_t)table_get(&listing->listeners, 0, facts->inode);
            facts->is_unaccepted = facts->peer;
        }
        struct socket_facts *peer = facts->peer ? table_get(&by_inode, 0, facts->peer) : NULL;
        facts->has_unread |= facts->receive_queue > 0;
        if (peer && facts->send_queue)
            peer->has_unread = true;
        facts->remote = peer ? peer->local : NULL;
    }
}

socket_array unix_sockets_list(struct arena *arena, pid_t tid, bool *is_whole)
{
    static const struct unix_diag_req request = {
        .sdiag_family = AF_UNIX,
        .udiag_states = UINT32_MAX,
        .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER | UDIAG_SHOW_ICONS | UDIAG_SHOW_RQLEN,
    };
    struct listing listing = {.arena = arena};
    *is_whole = sock_diag_list(tid, &request, sizeof request, take_socket, &listing);
    pair_up(&listing);
    return listing.list;
}

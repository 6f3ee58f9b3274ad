/* /proc/PID/net shows the target's network namespace, and needs no privilege. */
#include "base/table.h"
#include "proc/sock_diag.h"
#include "proc/socket_lists.h"
#include "proc/socket_text.h"

#include <linux/inet_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>

enum { HEXADECIMAL = 16, DECIMAL = 10, LINE_SIZE = 256, DIGITS_IN_WORD = 8 };

enum column { SLOT, LOCAL, REMOTE, STATE, QUEUES, TIMER, RETRIES, UID, PROBES, INODE, COLUMNS };

/* The port is in network order. NULL for port 0. */
static const char *address_text(struct arena *arena, int family, struct in6_addr host,
                                in_port_t port)
{
    union {
        struct sockaddr_storage any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address;
    if (family == AF_INET)
        address.v4 = (struct sockaddr_in){AF_INET, port, {host.s6_addr32[0]}, {0}};
    else
        address.v6 = (struct sockaddr_in6){AF_INET6, port, 0, host, 0};
    return port ? socket_address_text(arena, &address.any, sizeof address) : NULL;
}

/* "0100007F:1F90": words in the CPU's byte order, then the port. */
static const char *parse_address(struct arena *arena, const char *text)
{
    const size_t digits = strcspn(text, ":");
    const uint16_t port =
        text[digits] ? (uint16_t)strtoul(text + digits + 1, NULL, HEXADECIMAL) : 0;
    struct in6_addr host = {0};
    for (size_t i = 0; i < MIN(digits / DIGITS_IN_WORD, COUNT_OF(host.s6_addr32)); i++) {
        char word[DIGITS_IN_WORD + 1] = "";
        memcpy(word, text + i * DIGITS_IN_WORD, DIGITS_IN_WORD);
        host.s6_addr32[i] = (uint32_t)strtoul(word, NULL, HEXADECIMAL);
    }
    return address_text(arena, digits == DIGITS_IN_WORD ? AF_INET : AF_INET6, host, htons(port));
}

static void parse_line(struct arena *arena, char *line, const char *type, socket_array *list)
{
    char *columns[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++) {
        if (!(columns[i] = strtok_r(i ? NULL : line, " ", &line)))
            return;
    }
    const unsigned state = (unsigned)strtoul(columns[STATE], NULL, HEXADECIMAL);
    if (!state || state == TCP_TIME_WAIT)
        return;
    char *rest;
    const uint32_t unsent = (uint32_t)strtoul(columns[QUEUES], &rest, HEXADECIMAL);
    const struct socket_facts facts = {
        .type = type,
        .inode = strtoull(columns[INODE], NULL, DECIMAL),
        .local = parse_address(arena, columns[LOCAL]),
        .remote = parse_address(arena, columns[REMOTE]),
        .state = socket_state_name(state),
        .receive_queue = (uint32_t)strtoul(rest + (*rest == ':'), NULL, HEXADECIMAL),
        .send_queue = unsent,
        .is_listening = state == TCP_LISTEN,
    };
    if (facts.local)
        *ARRAY_ADD(arena, list) = facts;
}

static void read_list(struct arena *arena, const char *path, const char *type, socket_array *list)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    for (char line[LINE_SIZE]; fgets(line, sizeof line, file);)
        parse_line(arena, line, type, list);
    fclose(file);
}

static uint64_t key_of(const char *address)
{
    return address ? hash_text(address) : 0;
}

static const struct socket_facts *find_listener(const struct table *by_ends, struct arena *scratch,
                                                const char *address)
{
    const char *port = strrchr(address, ':');
    const char *const choices[] = {address, arena_format(scratch, "0.0.0.0%s", port),
                                   arena_format(scratch, "[::]%s", port)};
    const struct socket_facts *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(choices); i++)
        found = table_get(by_ends, key_of(choices[i]), 0);
    return found;
}

static void pair_up(socket_array *list)
{
    AUTO_ARENA struct arena scratch = {0};
    struct table by_ends = {0};
    struct table listened_ports = {0};
    ARRAY_EACH (facts, list) {
        void **cell = table_cell(&by_ends, &scratch, key_of(facts->local), key_of(facts->remote));
        const struct socket_facts *twin = facts->is_listening ? *cell : NULL;
        facts->has_busy_twin = twin && twin->receive_queue;
        if (!facts->has_busy_twin || facts->receive_queue)
            *cell = facts;
        if (facts->is_listening)
            table_add(&listened_ports, &scratch, 0, key_of(strrchr(facts->local, ':')));
    }
    ARRAY_EACH (facts, list) {
        facts->has_one_peer = facts->remote;
        const struct socket_facts *listener =
            facts->remote && facts->inode &&
                    table_get(&listened_ports, 0, key_of(strrchr(facts->local, ':')))
                ? find_listener(&by_ends, &scratch, facts->local)
                : NULL;
        facts->accepted_from = listener && listener->is_listening ? listener->inode : 0;
        const struct socket_facts *peer =
            facts->remote ? table_get(&by_ends, key_of(facts->remote), key_of(facts->local)) : NULL;
        if (!peer)
            continue;
        facts->has_data_coming = peer->send_queue;
        facts->is_unaccepted =
            !peer->inode && same_text(peer->state, socket_state_name(TCP_ESTABLISHED));
        if (facts->is_unaccepted)
            peer = find_listener(&by_ends, &scratch, facts->remote);
        facts->peer = peer && !peer->has_busy_twin ? peer->inode : 0;
    }
}

socket_array inet_sockets_list(struct arena *arena, pid_t tid, const char *type)
{
    socket_array list = {0};
    read_list(arena, arena_format(arena, "/proc/%d/net/%s", tid, type), type, &list);
    read_list(arena, arena_format(arena, "/proc/%d/net/%s6", tid, type), type, &list);
    if (same_text(type, "tcp"))
        pair_up(&list);
    return list;
}

struct listing {
    struct arena *arena;
    socket_array list;
    bool is_of_listeners;
};

static const char *reported_address(struct arena *arena, int family, const uint32_t *words,
                                    in_port_t port)
{
    struct in6_addr host;
    memcpy(&host, words, sizeof host);
    return address_text(arena, family, host, port);
}

/* Asked for a connection that it does not have, the kernel gives the listener on its port. */
static void take_socket(void *context, const struct nlmsghdr *header)
{
    struct listing *listing = context;
    const struct inet_diag_msg *message = NLMSG_DATA(header);
    const struct inet_diag_sockid *id = &message->id;
    const int family = message->idiag_family;
    const bool is_listening = message->idiag_state == TCP_LISTEN;
    const struct socket_facts facts = {
        .type = "tcp",
        .inode = message->idiag_inode,
        .local = reported_address(listing->arena, family, id->idiag_src, id->idiag_sport),
        .remote = reported_address(listing->arena, family, id->idiag_dst, id->idiag_dport),
        .state = socket_state_name(message->idiag_state),
        .receive_queue = message->idiag_rqueue,
        .send_queue = is_listening ? 0 : message->idiag_wqueue,
        .is_listening = is_listening,
    };
    if (facts.local && is_listening == listing->is_of_listeners &&
        message->idiag_state != TCP_TIME_WAIT)
        *ARRAY_ADD(listing->arena, &listing->list) = facts;
}

/* The kernel keeps them apart from its table of connections, which takes milliseconds to go through
 * even when it is empty. */
socket_array tcp_listeners_list(struct arena *arena, pid_t tid)
{
    static const uint8_t families[] = {AF_INET, AF_INET6};
    struct listing listing = {.arena = arena, .is_of_listeners = true};
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        const struct inet_diag_req_v2 request = {.sdiag_family = families[i],
                                                 .sdiag_protocol = IPPROTO_TCP,
                                                 .idiag_states = 1U << TCP_LISTEN};
        sock_diag_list(tid, &request, sizeof request, take_socket, &listing);
    }
    pair_up(&listing.list);
    return listing.list;
}

/* As sock_diag takes it: an IPv4 address is the first word. */
struct end {
    struct in6_addr host;
    in_port_t port;
};

static struct end end_at(const struct sockaddr_storage *address)
{
    const struct sockaddr_in *v4 = (const void *)address;
    const struct sockaddr_in6 *v6 = (const void *)address;
    return address->ss_family == AF_INET
               ? (struct end){{.s6_addr32 = {v4->sin_addr.s_addr}}, v4->sin_port}
               : (struct end){v6->sin6_addr, v6->sin6_port};
}

static bool stays_on_machine(sa_family_t family, struct end near, struct end far)
{
    const uint32_t *words = far.host.s6_addr32;
    const uint32_t v4 = family == AF_INET                 ? words[0]
                        : IN6_IS_ADDR_V4MAPPED(&far.host) ? words[MAPPED_IPV4_WORD]
                                                          : 0;
    return IN6_ARE_ADDR_EQUAL(&near.host, &far.host) ||
           ntohl(v4) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static bool add_connection(struct listing *listing, pid_t tid, sa_family_t family, struct end local,
                           struct end remote)
{
    struct inet_diag_req_v2 request = {
        .sdiag_family = (uint8_t)family,
        .sdiag_protocol = IPPROTO_TCP,
        .id = {.idiag_sport = local.port,
               .idiag_dport = remote.port,
               .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}},
    };
    memcpy(request.id.idiag_src, &local.host, sizeof local.host);
    memcpy(request.id.idiag_dst, &remote.host, sizeof remote.host);
    const size_t before = listing->list.count;
    sock_diag_find(tid, &request, sizeof request, take_socket, listing);
    return listing->list.count > before;
}

const struct socket_facts *tcp_connection_find(struct arena *arena, pid_t tid,
                                               const struct socket_ends *ends,
                                               const socket_array *listeners)
{
    const sa_family_t family = ends->local.ss_family;
    const struct end near = end_at(&ends->local);
    const struct end far = end_at(&ends->remote);
    struct listing listing = {.arena = arena};
    /* An end that is bound to a device is found only by who knows the device. */
    if (!add_connection(&listing, tid, family, near, far) ||
        (!add_connection(&listing, tid, family, far, near) && stays_on_machine(family, near, far)))
        return NULL;
    ARRAY_EACH (listener, listeners)
        *ARRAY_ADD(arena, &listing.list) = *listener;
    pair_up(&listing.list);
    return listing.list.items;
}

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

struct listeners {
    struct arena *arena;
    socket_array list;
};

static void take_listener(void *context, const struct nlmsghdr *header)
{
    struct listeners *listeners = context;
    const struct inet_diag_msg *message = NLMSG_DATA(header);
    struct in6_addr host;
    memcpy(&host, message->id.idiag_src, sizeof host);
    const struct socket_facts facts = {
        .type = "tcp",
        .inode = message->idiag_inode,
        .local =
            address_text(listeners->arena, message->idiag_family, host, message->id.idiag_sport),
        .state = socket_state_name(TCP_LISTEN),
        .receive_queue = message->idiag_rqueue,
        .is_listening = true,
    };
    if (facts.local && message->idiag_state == TCP_LISTEN)
        *ARRAY_ADD(listeners->arena, &listeners->list) = facts;
}

/* The kernel keeps them apart from its table of connections, which takes milliseconds to go through
 * even when it is empty. */
socket_array tcp_listeners_list(struct arena *arena, pid_t tid)
{
    static const uint8_t families[] = {AF_INET, AF_INET6};
    struct listeners listeners = {.arena = arena};
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        const struct inet_diag_req_v2 request = {.sdiag_family = families[i],
                                                 .sdiag_protocol = IPPROTO_TCP,
                                                 .idiag_states = 1U << TCP_LISTEN};
        sock_diag_list(tid, &request, sizeof request, take_listener, &listeners);
    }
    pair_up(&listeners.list);
    return listeners.list;
}

#include "proc/socket_text.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/un.h>

const char *socket_state_name(unsigned state)
{
    static const char *const names[] = {
        [TCP_ESTABLISHED] = "established", [TCP_SYN_SENT] = "syn-sent",
        [TCP_SYN_RECV] = "syn-received",   [TCP_FIN_WAIT1] = "fin-wait-1",
        [TCP_FIN_WAIT2] = "fin-wait-2",    [TCP_TIME_WAIT] = "time-wait",
        [TCP_CLOSE] = "unconnected",       [TCP_CLOSE_WAIT] = "close-wait",
        [TCP_LAST_ACK] = "last-ack",       [TCP_LISTEN] = "listening",
        [TCP_CLOSING] = "closing",
    };
    return state && state < COUNT_OF(names) ? names[state] : "unknown";
}

const char *unix_name_text(struct arena *arena, const char *name, size_t size)
{
    if (!size)
        return NULL;
    char *text = arena_copy(arena, name, size);
    if (!*text)
        *text = '@';
    return text;
}

const char *socket_address_text(struct arena *arena, const struct sockaddr_storage *address,
                                size_t size)
{
    const struct sockaddr_in *v4 = (const void *)address;
    const struct sockaddr_in6 *v6 = (const void *)address;
    const struct sockaddr_un *local = (const void *)address;
    const size_t name_start = offsetof(struct sockaddr_un, sun_path);
    char host[INET6_ADDRSTRLEN];
    switch (address->ss_family) {
    case AF_INET:
        return arena_format(arena, "%s:%u", inet_ntop(AF_INET, &v4->sin_addr, host, sizeof host),
                            ntohs(v4->sin_port));
    case AF_INET6:
        /* Both ends of a connection must read the same, whichever family each uses. */
        if (IN6_IS_ADDR_V4MAPPED(&v6->sin6_addr))
            return arena_format(
                arena, "%s:%u",
                inet_ntop(AF_INET, &v6->sin6_addr.s6_addr32[MAPPED_IPV4_WORD], host, sizeof host),
                ntohs(v6->sin6_port));
        return arena_format(arena, "[%s]:%u",
                            inet_ntop(AF_INET6, &v6->sin6_addr, host, sizeof host),
                            ntohs(v6->sin6_port));
    case AF_UNIX:
        return unix_name_text(arena, local->sun_path,
                              MAX(MIN(size, sizeof *local), name_start) - name_start);
    default:
        return NULL;
    }
}

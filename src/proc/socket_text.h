/* The states and addresses of sockets, as people write them. */
#ifndef PROC_SOCKET_TEXT_H
#define PROC_SOCKET_TEXT_H

#include "base/arena.h"

#include <sys/socket.h>

/* Where an IPv6 address holds the IPv4 one that it maps. */
enum { MAPPED_IPV4_WORD = 3 };

/* Every family uses TCP's states. */
const char *socket_state_name(unsigned state);

const char *unix_name_text(struct arena *arena, const char *name, size_t size);

/* NULL for a family that has no usual notation. size may be less than the structure's. */
const char *socket_address_text(struct arena *arena, const struct sockaddr_storage *address,
                                size_t size);

#endif

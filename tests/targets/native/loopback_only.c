/* Preloaded into debuginfod, which has no option in Debian 12 to listen on loopback only. */
#include "target.h"

#include <netinet/in.h>

int bind(int fd, __CONST_SOCKADDR_ARG given, socklen_t size)
{
    struct sockaddr_storage address = {0};
    memcpy(&address, given.__sockaddr__, size);
    if (address.ss_family == AF_INET)
        ((struct sockaddr_in *)&address)->sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (address.ss_family == AF_INET6)
        memcpy(&((struct sockaddr_in6 *)&address)->sin6_addr,
               "\0\0\0\0\0\0\0\0\0\0\xff\xff\x7f\0\0\1", sizeof(struct in6_addr));
    return (int)syscall(SYS_bind, fd, &address, size);
}

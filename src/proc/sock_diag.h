/* Asking the kernel about sockets, as sock_diag(7) describes. */
#ifndef PROC_SOCK_DIAG_H
#define PROC_SOCK_DIAG_H

#include <linux/netlink.h>
#include <stdbool.h>
#include <sys/types.h>

typedef void sock_diag_visitor(void *context, const struct nlmsghdr *socket);

/* In a thread's network namespace. False unless the list is whole. */
bool sock_diag_list(pid_t tid, const void *request, size_t size, sock_diag_visitor *visit,
                    void *context);

/* Likewise, for a request that names one socket. False if there is none. */
bool sock_diag_find(pid_t tid, const void *request, size_t size, sock_diag_visitor *visit,
                    void *context);

#endif

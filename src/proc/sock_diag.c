#include "proc/sock_diag.h"

#include "base/cleanup.h"
#include "base/thread.h"
#include "proc/socket_lists.h"

#include <fcntl.h>
#include <linux/sock_diag.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#define REPLY_SIZE (32 * KIB)

struct question {
    const void *request;
    size_t size;
    sock_diag_visitor *visit;
    void *context;
    bool is_for_list;
    int network; /* the namespace to enter, or -1 */
    bool is_answered;
};

static void *ask_kernel(void *context)
{
    struct question *question = context;
    if (question->network >= 0 && setns(question->network, CLONE_NEWNET) != 0)
        return NULL;
    struct nlmsghdr head = {.nlmsg_len = (uint32_t)NLMSG_LENGTH(question->size),
                            .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                            .nlmsg_flags =
                                NLM_F_REQUEST | (question->is_for_list ? NLM_F_DUMP : 0)};
    const struct iovec parts[] = {{&head, sizeof head},
                                  {(void *)question->request, question->size}};
    AUTO_CLOSE int kernel = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0 || writev(kernel, parts, COUNT_OF(parts)) < 0)
        return NULL;

    struct nlmsghdr reply[REPLY_SIZE / sizeof(struct nlmsghdr)];
    for (ssize_t size; (size = TEMP_FAILURE_RETRY(recv(kernel, reply, sizeof reply, 0))) > 0;) {
        for (const struct nlmsghdr *header = reply; NLMSG_OK(header, size);
             header = NLMSG_NEXT(header, size)) {
            question->is_answered = header->nlmsg_type == NLMSG_DONE;
            if (header->nlmsg_type != SOCK_DIAG_BY_FAMILY)
                return NULL;
            question->visit(question->context, header);
            question->is_answered = !question->is_for_list;
            if (question->is_answered)
                return NULL;
        }
    }
    return NULL;
}

uint64_t network_of(pid_t tid)
{
    AUTO_ARENA struct arena arena = {0};
    struct stat status;
    return stat(arena_format(&arena, "/proc/%d/ns/net", tid), &status) == 0 ? status.st_ino : 0;
}

static bool ask_in_network_of(pid_t tid, struct question question)
{
    question.network = -1;
    if (network_of(tid) == network_of(getpid())) {
        ask_kernel(&question);
        return question.is_answered;
    }
    AUTO_ARENA struct arena arena = {0};
    AUTO_CLOSE int network =
        open(arena_format(&arena, "/proc/%d/ns/net", tid), O_RDONLY | O_CLOEXEC);
    question.network = network;
    return network >= 0 && run_on_disposable_thread(ask_kernel, &question) && question.is_answered;
}

bool sock_diag_list(pid_t tid, const void *request, size_t size, sock_diag_visitor *visit,
                    void *context)
{
    return ask_in_network_of(tid,
                             (struct question){request, size, visit, context, .is_for_list = true});
}

bool sock_diag_find(pid_t tid, const void *request, size_t size, sock_diag_visitor *visit,
                    void *context)
{
    return ask_in_network_of(
        tid, (struct question){request, size, visit, context, .is_for_list = false});
}

#include "capture/worker.h"

#include "capture/capture.h"
#include "target/core.h"
#include "target/live.h"

#include <malloc.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

/* The one limit on a core's size that also keeps it from a core_pattern handler, which may be us.
 */
enum { NO_CORE_AT_ALL = 1 };

/* Each takes a mapping, of which a process may have some 65,000. */
enum { MOST_CACHED_FILES = 2048 };

enum { HEAP_KEPT = 16 << 20 };

union fd_message {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

bool turn_pass(int socket, int fd)
{
    char byte = 0;
    union fd_message control = {.space = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1}, .msg_iovlen = 1};
    if (fd >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof fd);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) == 1;
}

bool turn_await(int socket, int *fd)
{
    char byte;
    union fd_message control;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    *fd = -1;
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) != 1)
        return false;
    if (CMSG_FIRSTHDR(&message))
        memcpy(fd, CMSG_DATA(&control.header), sizeof *fd);
    return true;
}

struct worker {
    struct capture_options options;
    struct elf_cache files;
    struct explainer explainer;
    struct capture *capture; /* of the last target, in case the next request is for it again */
    pid_t captured_id;
};

static nanoseconds timeout;

static void restart_deadline(void)
{
    watchdog_set(clock_now() + timeout);
}

static void close_target(struct worker *worker)
{
    capture_destroy(worker->capture);
    worker->capture = NULL;
    if (worker->files.files.count > MOST_CACHED_FILES)
        elf_cache_free(&worker->files);
}

static bool open_target(struct worker *worker, struct mailbox *mailbox, int core_fd)
{
    const pid_t id = mailbox->request.id;
    struct capture_options *options = &worker->options;
    if (worker->capture && id && id == worker->captured_id)
        return true;

    close_target(worker);
    worker->captured_id = id;
    options->search.skip_debug_files = mailbox->exclusions.debug_files;
    struct target *target = id ? live_open(id, options->never_stop, &mailbox->error)
                               : core_open(core_fd, options->sysroot, &mailbox->error);
    /* As for a plain core: whoever owns the file could have written any user into it. */
    if (target && mailbox->request.core_owner)
        target->user = (struct credentials){.uid = mailbox->request.core_owner,
                                            .gid = mailbox->request.core_group};
    if (target)
        worker->capture =
            capture_create(options, target, &worker->files, mailbox->exclusions.plugins);
    return target;
}

static struct snapshot *serve(struct worker *worker, struct mailbox *mailbox, int core_fd)
{
    if (!open_target(worker, mailbox, core_fd))
        return NULL;
    const pid_t id = mailbox->request.id;
    struct thread_selection *selection = &mailbox->request.selection;
    if (id && id != worker->capture->target->pid && !selection->count)
        selection->ranges[selection->count++] = (struct thread_range){id, id};
    const bool skips_waits = mailbox->request.skips_waits || mailbox->exclusions.waits;
    worker->capture->explainer = skips_waits ? NULL : &worker->explainer;
    return capture_take(worker->capture, selection, &mailbox->arena, &mailbox->error);
}

static void isolate(void)
{
    static const int ordinary[] = {SIGCHLD, SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(ordinary); i++)
        signal(ordinary[i], SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    /* Ctrl-Z must not freeze a tracer, nor a kill of the job cut a hold short. */
    setpgid(0, 0);
    /* Nor a kill by name, as pkill does it. */
    prctl(PR_SET_NAME, "pps-worker");
    /* A signal that waits for the end of a hold. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    /* Whoever reads our output must not wait for a worker that is stuck in the kernel. */
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){NO_CORE_AT_ALL, NO_CORE_AT_ALL});
    /* Times are in UTC, for which glibc would still read the local zone's file. */
    setenv("TZ", ":", true);
    /* The tracer thread would otherwise set up a heap of its own while the target waits. */
    mallopt(M_ARENA_MAX, 1);
    /* What one sample frees, the next wants again. */
    mallopt(M_MMAP_THRESHOLD, HEAP_KEPT);
    mallopt(M_TRIM_THRESHOLD, HEAP_KEPT);
}

void worker_serve(struct capture_options options, struct mailbox *mailbox, int socket)
{
    isolate();
    watchdog_start(&mailbox->signs);
    timeout = options.timeout;
    options.search.still_fetching = restart_deadline;
    struct worker worker = {.options = options};
    for (int core_fd; turn_await(socket, &core_fd);) {
        restart_deadline();
        mailbox->snapshot = serve(&worker, mailbox, core_fd);
        /* Before the answer, on which the next core is unpacked. */
        if (!mailbox->request.id)
            close_target(&worker);
        close_fd(&core_fd);
        watchdog_set(0);
        turn_pass(socket, -1);
    }
    /* The kernel would free our memory first, while a reader waits for the end of the file. */
    close(STDERR_FILENO);
    _exit(EXIT_COMPLETE);
}

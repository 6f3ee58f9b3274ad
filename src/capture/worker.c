#include "capture/worker.h"

#include "capture/capture.h"
#include "proc/family.h"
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
enum { MOST_CACHED_FILES = 2048, MOST_FILES_IN_USE = 32768 };

/* For reading one target. The others have none open meanwhile. */
enum { DESCRIPTORS_NEEDED = 12 };

enum { HEAP_KEPT = 16 << 20 };

/* The answer about a target must not wait long for a process that nobody asked about. */
#define TIME_FOR_FOLLOWED (2 * SECOND)

/* A file that has been deleted keeps its disk space while it is cached. */
#define TIME_TO_KEEP_FILES (300 * SECOND)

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
    struct capture_options given;
    struct capture_options options; /* for the present request */
    struct elf_cache files;
    nanoseconds files_since;
    struct wait_reader waits;

    /* What is known of processes, by the id that they are asked for with. A core has id 0. */
    struct arena arena;
    struct table captures;
    ARRAY(void **) cells; /* all of that table's */
    size_t capture_count;
    void **latest; /* the cell of the last target, which is still open */
    bool keeps_latest;
};

static nanoseconds timeout;
static struct worker *self;

static void restart_deadline(void)
{
    time_limit_set(clock_now() + timeout);
}

static void forget(struct worker *worker, void **cell)
{
    worker->capture_count -= *cell != NULL;
    capture_destroy(*cell);
    *cell = NULL;
}

static void put_latest_away(struct worker *worker)
{
    if (worker->latest && *worker->latest && worker->keeps_latest)
        capture_set_aside(*worker->latest);
    else if (worker->latest)
        forget(worker, worker->latest);
    worker->latest = NULL;
    if (worker->files.files.count <=
        (worker->capture_count ? MOST_FILES_IN_USE : MOST_CACHED_FILES))
        return;
    ARRAY_EACH (cell, &worker->cells)
        forget(worker, *cell);
    elf_cache_free(&worker->files);
}

void worker_forget(void *context, struct arena *shared)
{
    (void)context, (void)shared;
    ARRAY_EACH (cell, &self->cells)
        forget(self, *cell);
    arena_free(&self->arena);
    waits_forget(&self->waits);
    if (clock_now() - self->files_since > TIME_TO_KEEP_FILES) {
        elf_cache_free(&self->files);
        self->files_since = clock_now();
    }
    *self = (struct worker){.given = self->given,
                            .options = self->options,
                            .files = self->files,
                            .files_since = self->files_since};
}

static struct capture *open_target(struct worker *worker, struct mailbox *mailbox, int core_fd)
{
    const pid_t id = mailbox->request.id;
    struct capture_options *options = &worker->options;
    void **cell = table_cell(&worker->captures, &worker->arena, 0, (uint64_t)id);
    if (worker->cells.count < worker->captures.count)
        *ARRAY_ADD(&worker->arena, &worker->cells) = cell;
    if (cell != worker->latest)
        put_latest_away(worker);
    worker->latest = cell;
    options->search.skip_debug_files = mailbox->exclusions.debug_files;
    const bool is_named = !mailbox->request.is_followed;
    options->never_stop = worker->given.never_stop || !is_named || mailbox->request.is_screening;
    options->locals = worker->given.locals && is_named;
    options->tasks = worker->given.tasks && is_named;
    options->image = worker->given.image && is_named && !mailbox->request.is_screening;
    if (*cell)
        return *cell;

    struct target *target = id ? live_open(id, options->never_stop, &mailbox->answer.error)
                               : core_open(core_fd, options->sysroot, &mailbox->answer.error);
    if (!target)
        return NULL;
    /* As for a plain core: whoever owns the file could have written any user into it. */
    if (mailbox->request.core_owner)
        target->user = (struct credentials){.uid = mailbox->request.core_owner,
                                            .gid = mailbox->request.core_group};
    worker->capture_count++;
    return *cell = capture_create(options, target, &worker->files, mailbox->exclusions.plugins);
}

static void take_snapshot(struct worker *worker, struct mailbox *mailbox, int core_fd)
{
    const struct capture_request *request = &mailbox->request;
    struct answer *answer = &mailbox->answer;
    if (request->is_followed)
        time_limit_set(clock_now() + MIN(timeout, TIME_FOR_FOLLOWED));
    struct capture *capture = open_target(worker, mailbox, core_fd);
    if (capture) {
        const struct thread_range named = {request->id, request->id};
        const bool is_thread = request->id && request->id != capture->target->pid;
        const struct thread_selection selection = is_thread && !request->selection.count
                                                      ? (struct thread_selection){1, &named}
                                                      : request->selection;
        const bool skips_waits = request->more_follow || mailbox->exclusions.waits;
        capture->waits = skips_waits ? NULL : &worker->waits;
        answer->snapshot = capture_take(capture, &selection, &mailbox->arena, &answer->error);
        if (answer->snapshot && worker->options.image) {
            restart_deadline();
            answer->image = capture_image(capture, &mailbox->arena);
        }
    }
    answer->has_ended = !answer->snapshot && request->id && family_has_ended(request->id);
    worker->keeps_latest = answer->snapshot ? request->more_follow : request->may_be_repeated;
    /* Before the answer, on which the next core is unpacked. */
    if (!request->id)
        put_latest_away(worker);
}

/* A file that could not be opened would look like a thread that has ended, or a missing library.
 * Descriptors are given out from the lowest, so those below the socket were taken. */
static bool has_descriptors(int socket, struct error *error)
{
    const rlim_t needed = (rlim_t)socket + DESCRIPTORS_NEEDED;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= needed)
        return true;
    limit.rlim_cur = limit.rlim_max;
    return (limit.rlim_max >= needed && setrlimit(RLIMIT_NOFILE, &limit) == 0) ||
           FAIL(error, "pyperlstack may open too few files to read it; raise ulimit -n to %ju",
                (uintmax_t)needed);
}

static void isolate(void)
{
    static const int ordinary[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(ordinary); i++)
        signal(ordinary[i], SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    /* Ctrl-Z must not freeze us during a hold, nor a kill of the job cut a hold short. */
    setpgid(0, 0);
    /* Nor a kill by name, as pkill does it. */
    prctl(PR_SET_NAME, WORKER_NAME);
    /* A signal that waits for the end of a hold. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    /* Whoever reads our output must not wait for a worker that is stuck in the kernel. */
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){NO_CORE_AT_ALL, NO_CORE_AT_ALL});
    /* Times are in UTC, for which glibc would still read the local zone's file. */
    setenv("TZ", ":", true);
    /* The thread that holds a target would otherwise set up a heap of its own while the target
     * waits. */
    mallopt(M_ARENA_MAX, 1);
    /* What one sample frees, the next wants again. */
    mallopt(M_MMAP_THRESHOLD, HEAP_KEPT);
    mallopt(M_TRIM_THRESHOLD, HEAP_KEPT);
}

void worker_serve(struct capture_options options, struct mailbox *mailbox, int socket)
{
    isolate();
    time_limit_start(&mailbox->signs);
    timeout = options.timeout;
    options.search.still_fetching = restart_deadline;
    struct worker worker = {.given = options, .options = options, .files_since = clock_now()};
    self = &worker;
    struct error shortage;
    const bool can_work = has_descriptors(socket, &shortage);
    for (int core_fd; turn_await(socket, &core_fd);) {
        restart_deadline();
        if (!can_work) {
            mailbox->answer.error = shortage;
        } else if (mailbox->errand) {
            mailbox->errand(mailbox->errand_context, &mailbox->arena);
            mailbox->errand = NULL;
        } else {
            take_snapshot(&worker, mailbox, core_fd);
        }
        close_fd(&core_fd);
        time_limit_set(0);
        turn_pass(socket, -1);
    }
    /* The kernel would free our memory first, while a reader waits for the end of the file. */
    close(STDERR_FILENO);
    _exit(EXIT_COMPLETE);
}

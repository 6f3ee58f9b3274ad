#include "capture/supervisor.h"

#include "capture/worker.h"
#include "plugin/host.h"
#include "target/signals.h"

#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* Address space only: pages cost nothing until they are used. */
#define LARGEST_MAILBOX (16 * GIB)
#define SMALLEST_MAILBOX (16 * MIB)

/* How long after its deadline a worker may take to die before it is left behind. */
#define GRACE (500 * MILLISECOND)

struct supervisor {
    const struct capture_options *options;
    struct mailbox *mailbox;
    size_t mailbox_size;
    pid_t worker; /* 0 for none */
    int socket;

    /* About the target that was asked for last. */
    pid_t id;
    struct exclusions exclusions;
    struct arena arena;
    remark_array mishaps;
};

/* Under strict overcommit, anonymous memory is charged in full, MAP_NORESERVE or not, and the
 * target's own allocations could then fail. A memory file is charged page by page. */
static void *map_shared(size_t size)
{
    AUTO_CLOSE int file = memfd_create("snapshots", MFD_CLOEXEC);
    if (file >= 0 && ftruncate(file, (off_t)size) != 0)
        close_fd(&file);
    return mmap(NULL, size, PROT_READ | PROT_WRITE,
                MAP_SHARED | MAP_NORESERVE | (file < 0 ? MAP_ANONYMOUS : 0), file, 0);
}

struct supervisor *supervisor_create(const struct capture_options *options)
{
    struct supervisor *supervisor = allocate_or_die(sizeof *supervisor);
    supervisor->options = options;
    supervisor->socket = -1;
    for (size_t size = LARGEST_MAILBOX; size >= SMALLEST_MAILBOX; size /= 2) {
        struct mailbox *mailbox = map_shared(size);
        if (mailbox != MAP_FAILED) {
            const size_t header = roundup(sizeof *mailbox, _Alignof(max_align_t));
            madvise(mailbox, size, MADV_DONTDUMP);
            mailbox->arena = arena_in_region((char *)mailbox + header, size - header);
            supervisor->mailbox = mailbox;
            supervisor->mailbox_size = size;
            return supervisor;
        }
    }
    die_out_of_memory();
}

/* An idle worker ends when the socket closes. Other supervisors' workers have inherited our end. */
static void hang_up(struct supervisor *supervisor)
{
    if (supervisor->socket >= 0)
        shutdown(supervisor->socket, SHUT_RDWR);
    close_fd(&supervisor->socket);
}

/* A machine's init does. The first process of a container may be anything, such as sleep. */
static bool orphans_are_reaped(void)
{
    static const ino_t initial_namespace = 0xeffffffc; /* PID_NS_INIT_INO, in newer headers */
    struct stat namespace;
    return stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino == initial_namespace;
}

void supervisor_dismiss_worker(struct supervisor *supervisor)
{
    hang_up(supervisor);
    if (supervisor->worker && orphans_are_reaped())
        supervisor->worker = 0;
}

void supervisor_destroy(struct supervisor *supervisor)
{
    hang_up(supervisor);
    if (supervisor->worker)
        TEMP_FAILURE_RETRY(waitpid(supervisor->worker, NULL, 0));
    munmap(supervisor->mailbox, supervisor->mailbox_size);
    arena_free(&supervisor->arena);
    free(supervisor);
}

struct arena *supervisor_arena(struct supervisor *supervisor)
{
    return &supervisor->mailbox->arena;
}

void supervisor_drop_snapshots(struct supervisor *supervisor)
{
    arena_reset(&supervisor->mailbox->arena);
}

static bool start_worker(struct supervisor *supervisor, const struct capture_request *request,
                         struct error *error)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return FAIL(error, "cannot create a socket: %s", strerror(errno));
    AUTO_CLOSE int ours = sockets[0];
    AUTO_CLOSE int theirs = sockets[1];
    /* An inherited SIG_IGN would hide how a worker died. */
    signal(SIGCHLD, SIG_DFL);
    const pid_t worker = fork();
    if (worker < 0)
        return FAIL(error, "cannot start a worker process: %s", strerror(errno));
    if (worker == 0) {
        close_fd(&ours);
        /* An unpacked core takes up its disk space for as long as anybody has it open. */
        if (!request->id)
            close(request->core_fd);
        worker_serve(*supervisor->options, supervisor->mailbox, theirs);
    }
    supervisor->worker = worker;
    supervisor->socket = take_fd(&ours);
    return true;
}

enum outcome { ANSWERED, DIED, STUCK };

static enum outcome ask_worker(struct supervisor *supervisor, const struct capture_request *request)
{
    struct mailbox *mailbox = supervisor->mailbox;
    mailbox->request = *request;
    mailbox->exclusions = supervisor->exclusions;
    mailbox->signs = (struct vital_signs){.deadline = clock_now() + supervisor->options->timeout,
                                          .running_plugin = NO_PLUGIN};
    if (!turn_pass(supervisor->socket, request->id ? -1 : request->core_fd))
        return DIED;

    const struct timespec interval = to_timespec(GRACE);
    struct pollfd answer = {.fd = supervisor->socket, .events = POLLIN};
    while (ppoll(&answer, 1, &interval, NULL) <= 0) {
        const nanoseconds deadline = mailbox->signs.deadline;
        if (deadline && clock_now() > deadline + GRACE)
            return STUCK;
    }
    int none;
    return turn_await(supervisor->socket, &none) ? ANSWERED : DIED;
}

/* Gets rid of the worker, and says what happened to it. */
static const char *bury_worker(struct supervisor *supervisor, enum outcome outcome)
{
    const struct vital_signs *signs = &supervisor->mailbox->signs;
    int status = 0;
    close_fd(&supervisor->socket);
    if (outcome == STUCK)
        kill(supervisor->worker, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(supervisor->worker, &status, outcome == STUCK ? WNOHANG : 0));
    supervisor->worker = 0;

    if (signs->deadline && clock_now() >= signs->deadline)
        return signs->holding ? "held the target too long (see --timeout)"
                              : "timed out (see --timeout)";
    if (WIFSIGNALED(status))
        return arena_format(&supervisor->arena, "died of %s",
                            signal_name(&supervisor->arena, WTERMSIG(status)));
    return "failed";
}

/* False when there is nothing to leave out. */
static bool exclude_culprit(struct supervisor *supervisor, const char *fate)
{
    const struct vital_signs *signs = &supervisor->mailbox->signs;
    const struct plugin_set *set = &supervisor->options->plugins;
    struct exclusions *exclusions = &supervisor->exclusions;
    const int plugin = signs->running_plugin;

    if (plugin >= 0 && (size_t)plugin < set->plugins.count &&
        !((exclusions->plugins >> plugin) & 1U)) {
        exclusions->plugins |= UINT64_C(1) << plugin;
        snapshot_remark(&supervisor->mishaps, &supervisor->arena, "plugin-failed",
                        "the %s plugin %s, so its frames are missing",
                        set->plugins.items[plugin].descriptor.name, fate);
        return true;
    }
    if (signs->reading_debug_files && !exclusions->debug_files) {
        exclusions->debug_files = true;
        snapshot_remark(&supervisor->mishaps, &supervisor->arena, "debug-files-failed",
                        "reading debug information %s, so none was used", fate);
        return true;
    }
    if (signs->explaining && !exclusions->waits) {
        exclusions->waits = true;
        snapshot_remark(&supervisor->mishaps, &supervisor->arena, "waits-failed",
                        "looking into its system calls %s, so they are not decoded", fate);
        return true;
    }
    return false;
}

static struct snapshot *collect(struct supervisor *supervisor, struct error *error)
{
    struct mailbox *mailbox = supervisor->mailbox;
    struct snapshot *snapshot = mailbox->snapshot;
    if (!snapshot) {
        *error = mailbox->error;
        return NULL;
    }
    ARRAY_EACH (mishap, &supervisor->mishaps)
        snapshot_remark(&snapshot->warnings, &mailbox->arena, mishap->code, "%s", mishap->message);
    ARRAY_EACH (problem, &supervisor->options->plugins.problems)
        snapshot_remark(&snapshot->warnings, &mailbox->arena, "plugin-refused", "%s", *problem);
    return snapshot;
}

struct snapshot *supervisor_take(struct supervisor *supervisor,
                                 const struct capture_request *request, struct error *error)
{
    if (!request->id || request->id != supervisor->id) {
        arena_reset(&supervisor->arena);
        supervisor->id = request->id;
        supervisor->exclusions = (struct exclusions){0};
        supervisor->mishaps = (remark_array){0};
    }
    for (;;) {
        if (!supervisor->worker && !start_worker(supervisor, request, error))
            return NULL;
        const struct arena before = supervisor->mailbox->arena;
        const enum outcome outcome = ask_worker(supervisor, request);
        if (outcome == ANSWERED)
            return collect(supervisor, error);

        const char *fate = bury_worker(supervisor, outcome);
        supervisor->mailbox->arena = before;
        if (!exclude_culprit(supervisor, fate)) {
            error_set(error, "reading it %s%s", fate, request->id ? "; it has been released" : "");
            return NULL;
        }
    }
}

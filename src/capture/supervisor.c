#include "capture/supervisor.h"

#include "plugin/host.h"
#include "proc/family.h"
#include "target/signals.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* Address space only: pages cost nothing until they are used. */
#define LARGEST_MAILBOX (16 * GIB)
#define SMALLEST_MAILBOX (16 * MIB)

/* How long after its deadline a worker may take to die before it is left behind. */
#define GRACE (500 * MILLISECOND)

/* Each reads the symbols for itself, which does not pay for fewer. */
enum { TARGETS_FOR_A_WORKER = 16 };

/* The place of one worker, and of those that succeed it. */
struct post {
    struct mailbox *mailbox;
    pid_t pid; /* 0 for none */
    int socket;
    struct arena before;       /* the mailbox's, when the latest request was made */
    struct setbacks *setbacks; /* NULL unless it is busy with a target */
    int core_fd;               /* of that target, or -1 */
};

struct supervisor {
    const struct capture_options *options;
    /* All are mapped before the first fork, so that any worker can read any snapshot. */
    char *mailboxes;
    size_t mailbox_size;
    size_t mailbox_count;
    struct post posts[MOST_WORKERS];
    size_t count; /* of the posts in use */
    size_t next;
    void (*prelude)(void *context); /* for the worker that is being started */
    void *prelude_context;
    bool awaits_workers;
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

static size_t workers_for(size_t targets)
{
    return MIN(MAX(targets / TARGETS_FOR_A_WORKER, 1), MOST_WORKERS);
}

struct supervisor *supervisor_create(const struct capture_options *options, size_t most_targets)
{
    struct supervisor *supervisor = allocate_or_die(sizeof *supervisor);
    size_t count = workers_for(most_targets);
    cpu_set_t cpus;
    if (count > 1 && sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        count = MIN(count, (size_t)CPU_COUNT(&cpus));
    *supervisor = (struct supervisor){.options = options, .mailbox_count = count, .count = count};
    for (size_t i = 0; i < count; i++)
        supervisor->posts[i] = (struct post){.socket = -1, .core_fd = -1};
    return supervisor;
}

static void map_mailboxes(struct supervisor *supervisor)
{
    const size_t count = supervisor->mailbox_count;
    size_t size = LARGEST_MAILBOX;
    while ((supervisor->mailboxes = map_shared(size * count)) == MAP_FAILED) {
        if ((size /= 2) < SMALLEST_MAILBOX)
            die_out_of_memory();
    }
    supervisor->mailbox_size = size;
    madvise(supervisor->mailboxes, size * count, MADV_DONTDUMP);
}

static struct post *post_at(struct supervisor *supervisor, size_t worker)
{
    struct post *post = &supervisor->posts[worker];
    if (!supervisor->mailboxes)
        map_mailboxes(supervisor);
    if (!post->mailbox) {
        const size_t header = roundup(sizeof *post->mailbox, _Alignof(max_align_t));
        char *start = supervisor->mailboxes + worker * supervisor->mailbox_size;
        post->mailbox = (void *)start;
        post->mailbox->arena = arena_in_region(start + header, supervisor->mailbox_size - header);
    }
    return post;
}

/* An idle worker ends when its socket closes. */
void supervisor_dismiss_workers(struct supervisor *supervisor)
{
    for (size_t i = 0; i < supervisor->mailbox_count; i++) {
        struct post *post = &supervisor->posts[i];
        if (post->socket >= 0 && !supervisor->awaits_workers)
            post->pid = 0;
        close_fd(&post->socket);
    }
}

void supervisor_destroy(struct supervisor *supervisor)
{
    supervisor_dismiss_workers(supervisor);
    for (size_t i = 0; i < supervisor->mailbox_count; i++) {
        if (supervisor->posts[i].pid)
            TEMP_FAILURE_RETRY(waitpid(supervisor->posts[i].pid, NULL, 0));
    }
    if (supervisor->mailboxes)
        munmap(supervisor->mailboxes, supervisor->mailbox_size * supervisor->mailbox_count);
    free(supervisor);
}

/* On failure, the reason is the post's answer. */
static bool start_worker(struct supervisor *supervisor, struct post *post)
{
    struct error *error = &post->mailbox->answer.error;
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return FAIL(error, "pyperlstack cannot create a socket: %s", strerror(errno));
    post->socket = sockets[0];
    AUTO_CLOSE int theirs = sockets[1];
    /* An inherited SIG_IGN would hide how a worker died. */
    signal(SIGCHLD, SIG_DFL);
    pid_t *workers = post_at(supervisor, 0)->mailbox->workers;
    const pid_t pid = fork();
    if (pid < 0) {
        close_fd(&post->socket);
        return FAIL(error, "pyperlstack cannot start a worker process: %s", strerror(errno));
    }
    if (pid == 0) {
        /* An unpacked core takes up its disk space for as long as anybody has it open. */
        for (size_t i = 0; i < supervisor->mailbox_count; i++) {
            close_fd(&supervisor->posts[i].socket);
            close_fd(&supervisor->posts[i].core_fd);
        }
        if (supervisor->prelude)
            supervisor->prelude(supervisor->prelude_context);
        family_set_workers(workers, MOST_WORKERS);
        worker_serve(*supervisor->options, post->mailbox, theirs);
    }
    post->pid = workers[post - supervisor->posts] = pid;
    /* Asked now, while the worker starts, rather than while its answer waits to be printed. */
    supervisor->awaits_workers |= !family_orphans_are_reaped();
    return true;
}

bool supervisor_start_ancestor(struct supervisor *supervisor, void (*prelude)(void *context),
                               void *context, struct error *error)
{
    struct post *post = post_at(supervisor, 0);
    supervisor->awaits_workers = true;
    supervisor->prelude = prelude;
    supervisor->prelude_context = context;
    const bool has_started = start_worker(supervisor, post);
    supervisor->prelude = NULL;
    return has_started || FAIL(error, "%s", post->mailbox->answer.error.message);
}

void supervisor_forget(struct supervisor *supervisor)
{
    struct arena *shared = supervisor_begin_errand(supervisor);
    /* A worker that dies of it has forgotten too. */
    if (supervisor->posts->pid)
        supervisor_run_errand(supervisor, "forgetting", worker_forget, NULL, &(struct error){0});
    arena_reset(shared);
}

bool supervisor_has_worker(const struct supervisor *supervisor, pid_t pid)
{
    for (size_t i = 0; i < supervisor->mailbox_count; i++) {
        if (supervisor->posts[i].pid == pid)
            return true;
    }
    return false;
}

nanoseconds supervisor_cpu_time(const struct supervisor *supervisor)
{
    return supervisor->posts->pid ? clock_cpu_time(supervisor->posts->pid) : 0;
}

void supervisor_expect(struct supervisor *supervisor, size_t targets)
{
    supervisor->count = MIN(workers_for(targets), supervisor->mailbox_count);
}

size_t supervisor_worker_count(const struct supervisor *supervisor)
{
    return supervisor->count;
}

size_t supervisor_next_worker(struct supervisor *supervisor)
{
    const size_t worker = supervisor->next++ % supervisor->count;
    struct post *post = post_at(supervisor, worker);
    if (worker == 0 || post->pid || post->setbacks || start_worker(supervisor, post))
        return worker;
    /* Where processes or descriptors are short, fewer do the work. */
    supervisor->count = worker;
    return 0;
}

/* Without a worker to take it, the answer is there at once. */
static void pass_turn(struct supervisor *supervisor, struct post *post)
{
    struct mailbox *mailbox = post->mailbox;
    mailbox->answer.snapshot = NULL;
    mailbox->answer.image = NULL;
    mailbox->answer.has_ended = false;
    mailbox->signs = (struct vital_signs){.deadline = clock_now() + supervisor->options->timeout,
                                          .running_plugin = NO_PLUGIN};
    /* A worker that cannot be told is made to end, which is then noticed. */
    if ((post->pid || start_worker(supervisor, post)) && !turn_pass(post->socket, post->core_fd))
        shutdown(post->socket, SHUT_RDWR);
}

enum outcome { PENDING, ANSWERED, DIED, STUCK };

static enum outcome await_turn(const struct post *post)
{
    if (!post->pid)
        return ANSWERED;
    const struct timespec interval = to_timespec(GRACE);
    int none;
    if (ppoll(&(struct pollfd){.fd = post->socket, .events = POLLIN}, 1, &interval, NULL) > 0)
        return turn_await(post->socket, &none) ? ANSWERED : DIED;
    const nanoseconds deadline = post->mailbox->signs.deadline;
    return deadline && clock_now() > deadline + GRACE ? STUCK : PENDING;
}

/* Gives its status. One that has to be sent a signal may be unable to die, and is not waited for.
 */
static int bury_worker(struct post *post, int signal)
{
    int status = signal;
    close_fd(&post->socket);
    if (signal)
        kill(post->pid, signal);
    TEMP_FAILURE_RETRY(waitpid(post->pid, &status, signal ? WNOHANG : 0));
    post->pid = 0;
    post->mailbox->arena = post->before;
    return status;
}

/* Gets rid of the worker, and says what happened to it. */
static const char *learn_fate(struct post *post, enum outcome outcome, struct arena *arena)
{
    const struct vital_signs *signs = &post->mailbox->signs;
    const int status = bury_worker(post, outcome == STUCK ? SIGKILL : 0);
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status) == EXIT_NOTHING ? "ran pyperlstack out of memory" : "failed";
    if (WTERMSIG(status) == SIGKILL && signs->deadline && clock_now() >= signs->deadline)
        return signs->holding ? "held the target too long (see --timeout)"
                              : "timed out (see --timeout)";
    return arena_format(arena, "died of %s", signal_name(arena, WTERMSIG(status)));
}

/* False when there is nothing to leave out. */
static bool exclude_culprit(struct setbacks *setbacks, const struct vital_signs *signs,
                            const struct plugin_set *set, const char *fate)
{
    struct exclusions *exclusions = &setbacks->exclusions;
    const int plugin = signs->running_plugin;

    if (plugin >= 0 && (size_t)plugin < set->plugins.count &&
        !((exclusions->plugins >> plugin) & 1U)) {
        exclusions->plugins |= UINT64_C(1) << plugin;
        snapshot_remark(&setbacks->warnings, &setbacks->arena, "plugin-failed",
                        "the %s plugin %s, so its frames are missing",
                        set->plugins.items[plugin].descriptor.name, fate);
        return true;
    }
    if (signs->reading_debug_files && !exclusions->debug_files) {
        exclusions->debug_files = true;
        snapshot_remark(&setbacks->warnings, &setbacks->arena, "debug-files-failed",
                        "reading debug information %s, so none was used", fate);
        return true;
    }
    if (signs->explaining && !exclusions->waits) {
        exclusions->waits = true;
        snapshot_remark(&setbacks->warnings, &setbacks->arena, "waits-failed",
                        "looking into its system calls %s, so they are not decoded", fate);
        return true;
    }
    return false;
}

bool supervisor_is_busy(const struct supervisor *supervisor, size_t worker)
{
    return supervisor->posts[worker].setbacks;
}

void supervisor_ask(struct supervisor *supervisor, size_t worker,
                    const struct capture_request *request, struct setbacks *setbacks)
{
    struct post *post = post_at(supervisor, worker);
    post->before = post->mailbox->arena;
    post->setbacks = setbacks;
    post->core_fd = request->id ? -1 : request->core_fd;
    post->mailbox->errand = NULL;
    post->mailbox->request = *request;
    post->mailbox->exclusions = setbacks->exclusions;
    pass_turn(supervisor, post);
}

static const struct answer *collect(struct post *post, const struct plugin_set *plugins)
{
    struct mailbox *mailbox = post->mailbox;
    struct snapshot *snapshot = mailbox->answer.snapshot;
    if (snapshot) {
        ARRAY_EACH (each, &post->setbacks->warnings)
            snapshot_remark(&snapshot->warnings, &mailbox->arena, each->code, "%s", each->message);
        ARRAY_EACH (problem, &plugins->problems)
            snapshot_remark(&snapshot->warnings, &mailbox->arena, "plugin-refused", "%s", *problem);
    }
    post->setbacks = NULL;
    post->core_fd = -1;
    return &mailbox->answer;
}

const struct answer *supervisor_await(struct supervisor *supervisor, size_t worker)
{
    const struct plugin_set *plugins = &supervisor->options->plugins;
    struct post *post = &supervisor->posts[worker];
    struct mailbox *mailbox = post->mailbox;
    const enum outcome outcome = await_turn(post);
    if (outcome == PENDING)
        return NULL;
    if (outcome == ANSWERED)
        return collect(post, plugins);

    AUTO_ARENA struct arena scratch = {0};
    const char *fate = learn_fate(post, outcome, &scratch);
    if (exclude_culprit(post->setbacks, &mailbox->signs, plugins, fate)) {
        mailbox->exclusions = post->setbacks->exclusions;
        pass_turn(supervisor, post);
        return NULL;
    }
    mailbox->answer = (struct answer){0};
    error_set(&mailbox->answer.error, "reading it %s%s", fate,
              mailbox->request.id ? "; it has been released" : "");
    return collect(post, plugins);
}

void supervisor_drop_answer(struct supervisor *supervisor, size_t worker)
{
    supervisor->posts[worker].mailbox->arena = supervisor->posts[worker].before;
}

void supervisor_abandon(struct supervisor *supervisor, size_t worker)
{
    struct post *post = &supervisor->posts[worker];
    /* This signal waits for the end of a hold. */
    if (post->pid)
        bury_worker(post, SIGTERM);
    post->setbacks = NULL;
}

struct arena *supervisor_begin_errand(struct supervisor *supervisor)
{
    struct post *post = post_at(supervisor, 0);
    post->before = post->mailbox->arena;
    return &post->mailbox->arena;
}

void supervisor_start_errand(struct supervisor *supervisor, errand *job, void *context)
{
    struct post *post = supervisor->posts;
    post->mailbox->errand = job;
    post->mailbox->errand_context = context;
    pass_turn(supervisor, post);
}

bool supervisor_errand_is_overdue(const struct supervisor *supervisor)
{
    const nanoseconds deadline = supervisor->posts->mailbox->signs.deadline;
    return !deadline || clock_now() > deadline + GRACE;
}

bool supervisor_await_errand(struct supervisor *supervisor, const char *what, struct error *error)
{
    const struct plugin_set *set = &supervisor->options->plugins;
    struct post *post = supervisor->posts;
    struct mailbox *mailbox = post->mailbox;
    enum outcome outcome;
    while ((outcome = await_turn(post)) == PENDING)
        continue;
    /* The worker clears it when it is done. */
    if (outcome == ANSWERED)
        return !mailbox->errand ||
               FAIL(error, "%s failed: %s", what, mailbox->answer.error.message);
    AUTO_ARENA struct arena scratch = {0};
    const char *fate = learn_fate(post, outcome, &scratch);
    const int plugin = mailbox->signs.running_plugin;
    if (plugin >= 0 && (size_t)plugin < set->plugins.count)
        return FAIL(error, "%s ended when the %s plugin %s", what,
                    set->plugins.items[plugin].descriptor.name, fate);
    return FAIL(error, "%s %s", what, fate);
}

bool supervisor_run_errand(struct supervisor *supervisor, const char *what, errand *job,
                           void *context, struct error *error)
{
    supervisor_start_errand(supervisor, job, context);
    return supervisor_await_errand(supervisor, what, error);
}

void supervisor_end_errand(struct supervisor *supervisor)
{
    supervisor_drop_answer(supervisor, 0);
}

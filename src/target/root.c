#include "target/root.h"

#include "base/file.h"
#include "base/thread.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { MOST_LINKS = 40, DEEPEST_PATH = 128 };

/* The directories entered so far. ".." goes back along them and is never asked of the kernel, so
 * moving a directory meanwhile cannot open a way out. */
struct trail {
    int root;
    int entered[DEEPEST_PATH];
    size_t depth;
};

static int trail_end(const struct trail *trail)
{
    return trail->depth ? trail->entered[trail->depth - 1] : trail->root;
}

static void trail_back(struct trail *trail)
{
    if (trail->depth)
        close_fd(&trail->entered[--trail->depth]);
}

static void trail_back_to_root(struct trail *trail)
{
    while (trail->depth)
        trail_back(trail);
}

static int fail_with(int cause)
{
    errno = cause;
    return -1;
}

/* Most paths that are tried lead nowhere, which openat2() tells in one call. It is not relied on
 * for more, since it needs Linux 5.6 and a seccomp filter that allows it. */
static bool is_surely_absent(int root, const char *path)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    AUTO_CLOSE int handle = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    return handle < 0 && errno == ENOENT;
}

int root_open(int root, const char *path)
{
    if (is_surely_absent(root, path))
        return -1;
    AUTO_ARENA struct arena arena = {0};
    CLEANUP(trail_back_to_root) struct trail trail = {.root = root};
    if (strnlen(path, PATH_MAX) == PATH_MAX)
        return fail_with(ENAMETOOLONG);

    char *rest = arena_string(&arena, path);
    int links = 0;
    for (const char *name; (name = strsep(&rest, "/"));) {
        if (!*name || strcmp(name, ".") == 0)
            continue;
        if (strcmp(name, "..") == 0) {
            trail_back(&trail);
            continue;
        }
        const char *link = file_read_link(&arena, trail_end(&trail), name);
        if (link) {
            if (++links > MOST_LINKS)
                return fail_with(ELOOP);
            if (link[0] == '/')
                trail_back_to_root(&trail);
            rest = arena_format(&arena, "%s/%s", link, rest ? rest : "");
            continue;
        }
        if (trail.depth == DEEPEST_PATH)
            return fail_with(ENAMETOOLONG);
        const int next = openat(trail_end(&trail), name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        if (next < 0)
            return -1;
        trail.entered[trail.depth++] = next;
    }
    return file_reopen_regular(trail_end(&trail));
}

struct open_job {
    int root;
    const char *path;
    const struct credentials *user;
    int fd;
};

/* Raw system calls, because libc's change the credentials of every thread. */
static bool become(const struct credentials *user)
{
    const bool same_groups = syscall(SYS_setgroups, user->groups.count, user->groups.items) == 0 &&
                             syscall(SYS_setresgid, -1, user->gid, -1) == 0;
    const bool same_user =
        user->uid == geteuid() || (same_groups && syscall(SYS_setresuid, -1, user->uid, -1) == 0);

    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    return syscall(SYS_capset, &header, none) == 0 && same_user;
}

static void *open_as_user(void *context)
{
    struct open_job *job = context;
    const bool kernel_decides = become(job->user);
    job->fd = root_open(job->root, job->path);

    struct stat status;
    if (job->fd >= 0 && !kernel_decides &&
        (fstat(job->fd, &status) != 0 || !(status.st_mode & S_IROTH)))
        close_fd(&job->fd);
    return NULL;
}

int root_open_as(int root, const char *path, const struct credentials *user)
{
    struct open_job job = {.root = root, .path = path, .user = user, .fd = -1};
    return run_on_disposable_thread(open_as_user, &job) ? job.fd : -1;
}

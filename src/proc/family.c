#include "proc/family.h"

#include "base/file.h"
#include "base/table.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { DECIMAL = 10 };

const char *family_status(struct arena *arena, pid_t id)
{
    AUTO_CLOSE int process = procfs_open(id);
    const char *status = file_read_all(arena, process, "status", NULL);
    return status ? status : "";
}

pid_t family_process_of(pid_t id)
{
    AUTO_ARENA struct arena arena = {0};
    return (pid_t)procfs_status_last_number(family_status(&arena, id), "Tgid");
}

bool family_read_stat(pid_t pid, struct procfs_stat *stat)
{
    AUTO_CLOSE int process = procfs_open(pid);
    return procfs_read_stat(process, pid, stat);
}

bool family_are_siblings(pid_t a, pid_t b)
{
    struct procfs_stat first;
    struct procfs_stat second;
    return family_read_stat(a, &first) && family_read_stat(b, &second) && first.has_only_forked &&
           second.has_only_forked && first.parent == second.parent;
}

/* For kernels that are built without the lists of children. */
static tid_array search_children(struct arena *arena, pid_t pid)
{
    tid_array children = {0};
    const tid_array all = procfs_list_numbers(arena, AT_FDCWD, "/proc");
    ARRAY_EACH (each, &all) {
        struct procfs_stat stat;
        if (family_read_stat(*each, &stat) && stat.parent == pid)
            *ARRAY_ADD(arena, &children) = *each;
    }
    return children;
}

tid_array family_children(struct arena *arena, pid_t pid, pid_t tid)
{
    AUTO_CLOSE int process = procfs_open(pid);
    AUTO_ARENA struct arena scratch = {0};
    const tid_array threads = tid ? (tid_array){&tid, 1, 1} : procfs_list_threads(arena, process);
    tid_array children = {0};
    ARRAY_EACH (thread, &threads) {
        arena_reset(&scratch);
        char *rest =
            file_read_all(&scratch, process, procfs_thread_path(*thread, "children").text, NULL);
        if (!rest && access("/proc/thread-self/children", F_OK) != 0)
            return search_children(arena, pid);
        for (long child; rest && (child = strtol(rest, &rest, DECIMAL)) > 0;)
            *ARRAY_ADD(arena, &children) = (pid_t)child;
    }
    return children;
}

bool family_has_ended(pid_t pid)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_CLOSE int process = procfs_open(pid);
    const char *status = process < 0 ? NULL : file_read_all(&arena, process, "status", NULL);
    /* With hidepid, /proc denies a process that the kernel still owns up to. */
    if (!status)
        return (errno == ENOENT || errno == ESRCH) && getpgid(pid) < 0 && errno == ESRCH;
    return procfs_state_is_dead(*procfs_status_field(status, "State")) &&
           procfs_status_last_number(status, "Threads") <= 1;
}

pid_t family_child_known_as(pid_t pid, pid_t inner_pid)
{
    AUTO_ARENA struct arena arena = {0};
    const tid_array children = family_children(&arena, pid, 0);
    ARRAY_EACH (child, &children) {
        if (procfs_status_last_number(family_status(&arena, *child), "NSpid") ==
            (uint64_t)inner_pid)
            return *child;
    }
    return 0;
}

tid_array family_descendants(struct arena *arena, pid_t pid)
{
    tid_array found = {0};
    tid_array pending = {0};
    struct table seen = {0};
    const pid_t supervisor = getppid();
    *ARRAY_ADD(arena, &pending) = pid;
    while (pending.count) {
        const pid_t next = pending.items[--pending.count];
        if (!table_add(&seen, arena, 0, (uint64_t)next) || next == supervisor ||
            family_has_ended(next))
            continue;
        if (next != pid)
            *ARRAY_ADD(arena, &found) = next;
        const tid_array children = family_children(arena, next, 0);
        for (size_t i = children.count; i-- > 0;)
            *ARRAY_ADD(arena, &pending) = children.items[i];
    }
    return found;
}

static const pid_t *workers;
static size_t worker_count;

void family_set_workers(const pid_t *pids, size_t count)
{
    workers = pids;
    worker_count = count;
}

bool family_is_worker(pid_t pid)
{
    for (size_t i = 0; i < worker_count; i++) {
        if (workers[i] == pid)
            return true;
    }
    return false;
}

bool family_was_held_by_worker(pid_t pid)
{
    AUTO_ARENA struct arena arena = {0};
    const pid_t thread = (pid_t)procfs_status_last_number(family_status(&arena, pid), "TracerPid");
    const pid_t process = thread ? family_process_of(thread) : 0;
    return !process || family_is_worker(process);
}

/* A machine's init does. The first process of a container may be anything, such as sleep. */
bool family_orphans_are_reaped(void)
{
    static const ino_t initial_namespace = 0xeffffffc; /* PID_NS_INIT_INO, in newer headers */
    struct stat namespace;
    return stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino == initial_namespace;
}

#include "proc/procfs.h"

#include "base/file.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    DECIMAL = 10,
    LINE_SIZE = 512,
    PF_FORKNOEXEC = 0x00000040,
    PF_IO_WORKER = 0x00000010,
    PF_USER_WORKER = 0x00004000,
    PF_KTHREAD = 0x00200000,
    STAT_FLAGS_AFTER_STATE = 5, /* parent, group, session, terminal, foreground group, flags */
    STAT_USER_TIME = STAT_FLAGS_AFTER_STATE + 5, /* after four counts of page faults */
    STAT_SYSTEM_TIME,
    STAT_START_TIME = STAT_SYSTEM_TIME + 7, /* after children's times, priorities, threads, timer */
    STAT_CPU = STAT_START_TIME + 17, /* after sizes, addresses, signals and the exit signal */
};

int procfs_open(pid_t id)
{
    char path[sizeof "/proc/-2147483648"];
    snprintf(path, sizeof path, "/proc/%d", id);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

struct procfs_path procfs_thread_path(pid_t tid, const char *name)
{
    struct procfs_path path;
    snprintf(path.text, sizeof path.text, "task/%d/%s", tid, name);
    return path;
}

char *procfs_read(struct arena *arena, int process, pid_t tid, const char *name, size_t *size)
{
    return file_read_all(arena, process, procfs_thread_path(tid, name).text, size);
}

size_t procfs_parse_numbers(const char *text, int base, uint64_t *numbers, size_t count)
{
    size_t found = 0;
    for (; found < count; found++) {
        text += strspn(text, " \t");
        char *end;
        const uint64_t number = strtoull(text, &end, base);
        if (*text == '\n' || end == text)
            break;
        numbers[found] = number;
        text = end;
    }
    return found;
}

const char *procfs_status_field(const char *status, const char *name)
{
    const size_t length = strlen(name);
    for (const char *line = status; *line; line += *line == '\n') {
        if (strncmp(line, name, length) == 0 && line[length] == ':')
            return line + length + 1 + strspn(line + length + 1, " \t");
        line = strchrnul(line, '\n');
    }
    return "";
}

/* Pid namespaces nest 32 deep. */
enum { MOST_STATUS_NUMBERS = 33 };

uint64_t procfs_status_number(const char *status, const char *name, size_t index, int base)
{
    uint64_t numbers[MOST_STATUS_NUMBERS];
    const char *field = procfs_status_field(status, name);
    return index < procfs_parse_numbers(field, base, numbers, COUNT_OF(numbers)) ? numbers[index]
                                                                                 : 0;
}

uint64_t procfs_status_last_number(const char *status, const char *name)
{
    uint64_t numbers[MOST_STATUS_NUMBERS];
    const size_t count = procfs_parse_numbers(procfs_status_field(status, name), DECIMAL, numbers,
                                              COUNT_OF(numbers));
    return count ? numbers[count - 1] : 0;
}

/* Neither flag is enough: on older kernels they mean other things, which any process can have. */
static bool is_kernel_worker(uint64_t flags, const char *name)
{
    if (flags & PF_IO_WORKER)
        return (flags & PF_USER_WORKER) || starts_with(name, "iou-");
    return (flags & PF_USER_WORKER) && (starts_with(name, "vhost-") || starts_with(name, "kvm-"));
}

static uint64_t decimal(const char *text)
{
    return strtoull(text, NULL, DECIMAL);
}

bool procfs_parse_stat(const char *line, struct procfs_stat *stat)
{
    /* The name may hold anything, parentheses included. */
    const char *open = strchr(line, '(');
    const char *close = strrchr(line, ')');
    if (!open || close < open || strlen(close) < strlen(") S "))
        return false;

    /* Few of its many numbers are wanted. */
    const char *fields[STAT_CPU + 1];
    const char *rest = close + strlen(") S");
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        rest = strchrnul(fields[i] = rest + (*rest == ' '), ' ');
    const uint64_t flags = decimal(fields[STAT_FLAGS_AFTER_STATE]);
    *stat = (struct procfs_stat){
        .state = close[strlen(") ")],
        .parent = (pid_t)decimal(fields[0]),
        .start_time = decimal(fields[STAT_START_TIME]),
        .cpu = (int)decimal(fields[STAT_CPU]),
        .is_kernel_thread = flags & PF_KTHREAD,
        .is_kernel_worker = is_kernel_worker(flags, open + 1),
        .has_only_forked = flags & PF_FORKNOEXEC,
        .user_ticks = decimal(fields[STAT_USER_TIME]),
        .system_ticks = decimal(fields[STAT_SYSTEM_TIME]),
    };
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(close - open - 1), open + 1);
    return true;
}

bool procfs_read_stat(int process, pid_t tid, struct procfs_stat *stat)
{
    char line[LINE_SIZE];
    if (!file_read_small(process, procfs_thread_path(tid, "stat").text, line, sizeof line))
        return false;
    errno = EBADMSG;
    return procfs_parse_stat(line, stat);
}

const char *procfs_state_name(char state)
{
    switch (state) {
    case 'R':
        return "running";
    case 'D':
        return "uninterruptible";
    case 'T':
        return "stopped";
    case 't':
        return "traced";
    case 'Z':
    case 'X':
        return "zombie";
    default:
        return "sleeping";
    }
}

tid_array procfs_list_numbers(struct arena *arena, int parent, const char *path)
{
    tid_array tids = {0};
    AUTO_CLOSE int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct dirent64 entries[64];
    ssize_t size = -1;
    while (fd >= 0 && (size = getdents64(fd, entries, sizeof entries)) > 0) {
        for (ssize_t offset = 0; offset < size;) {
            const struct dirent64 *entry = (const void *)((const char *)entries + offset);
            if (isdigit((unsigned char)entry->d_name[0]))
                *ARRAY_ADD(arena, &tids) = (pid_t)strtol(entry->d_name, NULL, DECIMAL);
            offset += entry->d_reclen;
        }
    }
    if (size == 0)
        errno = 0;
    return tids;
}

tid_array procfs_list_threads(struct arena *arena, int process)
{
    return procfs_list_numbers(arena, process, "task");
}

size_t procfs_count_threads(int process)
{
    enum { OWN_LINKS = 2 };
    struct stat status;
    return fstatat(process, "task", &status, 0) == 0 && status.st_nlink > OWN_LINKS
               ? status.st_nlink - OWN_LINKS
               : 0;
}

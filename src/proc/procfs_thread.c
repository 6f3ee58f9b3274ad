#include "proc/procfs_thread.h"

#include "base/file.h"

#include <fcntl.h>
#include <sys/uio.h>

enum { DECIMAL = 10, HEXADECIMAL = 16, LINE_SIZE = 512 };
enum { SCHEDSTAT_CPU_TIME, SCHEDSTAT_WAITING_TIME, SCHEDSTAT_TIMESLICES, SCHEDSTAT_COUNT };

static bool read_line(int process, pid_t tid, const char *name, char line[LINE_SIZE])
{
    return file_read_small(process, procfs_thread_path(tid, name).text, line, LINE_SIZE);
}

enum procfs_sight procfs_read_call(int process, pid_t tid, struct procfs_call *call)
{
    /* "running", or "-1 SP PC" outside a system call, or "NUMBER ARGUMENT... SP PC". */
    enum { OUTSIDE_CALL = 3, INSIDE_CALL = OUTSIDE_CALL + PPS_SYSCALL_ARGUMENTS };
    char line[LINE_SIZE];
    if (!read_line(process, tid, "syscall", line))
        return PROCFS_HIDDEN;
    if (starts_with(line, "running"))
        return PROCFS_RUNNING;
    uint64_t numbers[INSIDE_CALL];
    const size_t count = procfs_parse_numbers(line, 0, numbers, COUNT_OF(numbers));
    if (count != OUTSIDE_CALL && count != INSIDE_CALL)
        return PROCFS_HIDDEN;

    *call = (struct procfs_call){
        .number = PPS_NO_SYSCALL, .sp = numbers[count - 2], .pc = numbers[count - 1]};
    if (count == INSIDE_CALL) {
        call->number = (int64_t)numbers[0];
        memcpy(call->arguments, numbers + 1, sizeof call->arguments);
    }
    /* A thread that is exiting has no user registers. */
    return call->sp ? PROCFS_BLOCKED : PROCFS_RUNNING;
}

/* 0 without scheduler statistics. */
static uint64_t read_schedstat(int process, pid_t tid, size_t index)
{
    char line[LINE_SIZE];
    uint64_t numbers[SCHEDSTAT_COUNT] = {0};
    if (read_line(process, tid, "schedstat", line))
        procfs_parse_numbers(line, DECIMAL, numbers, COUNT_OF(numbers));
    return numbers[index];
}

bool procfs_read_activity(int process, pid_t tid, uint64_t *activity)
{
    *activity = read_schedstat(process, tid, SCHEDSTAT_TIMESLICES);
    if (*activity)
        return true;

    /* These count only once a thread has left the CPU again. */
    AUTO_ARENA struct arena arena = {0};
    const char *status = procfs_read(&arena, process, tid, "status", NULL);
    if (!status)
        return false;
    *activity = procfs_status_last_number(status, "voluntary_ctxt_switches") +
                procfs_status_last_number(status, "nonvoluntary_ctxt_switches") +
                (procfs_status_field(status, "State")[0] == 'R');
    return true;
}

static uint64_t reread_schedstat(int file, size_t index)
{
    char line[LINE_SIZE];
    uint64_t numbers[SCHEDSTAT_COUNT] = {0};
    /* Not pread(), so that a trace tells this from a read of the target's memory. */
    const ssize_t size = preadv(file, &(struct iovec){line, sizeof line - 1}, 1, 0);
    line[MAX(size, 0)] = '\0';
    procfs_parse_numbers(line, DECIMAL, numbers, COUNT_OF(numbers));
    return numbers[index];
}

bool procfs_read_kept_activity(int process, pid_t tid, struct kept_file *place, uint64_t *activity)
{
    const int file = kept_file_open(place, process, tid, "schedstat");
    *activity = file < 0 ? 0 : reread_schedstat(file, SCHEDSTAT_TIMESLICES);
    return *activity || procfs_read_activity(process, tid, activity);
}

nanoseconds procfs_read_time_awake(int process, pid_t tid)
{
    char line[LINE_SIZE];
    uint64_t numbers[SCHEDSTAT_COUNT] = {0};
    if (read_line(process, tid, "schedstat", line))
        procfs_parse_numbers(line, DECIMAL, numbers, COUNT_OF(numbers));
    return (nanoseconds)(numbers[SCHEDSTAT_CPU_TIME] + numbers[SCHEDSTAT_WAITING_TIME]);
}

bool procfs_read_effort(int process, pid_t tid, struct procfs_effort *effort)
{
    *effort = (struct procfs_effort){
        .cpu_time = (nanoseconds)read_schedstat(process, tid, SCHEDSTAT_CPU_TIME)};
    struct procfs_stat stat;
    if (!effort->cpu_time && procfs_read_stat(process, tid, &stat)) {
        effort->cpu_error = SECOND / sysconf(_SC_CLK_TCK);
        effort->cpu_time = (nanoseconds)(stat.user_ticks + stat.system_ticks) * effort->cpu_error;
    }
    AUTO_ARENA struct arena arena = {0};
    const char *status = procfs_read(&arena, process, tid, "status", NULL);
    if (status)
        effort->sleeps = procfs_status_last_number(status, "voluntary_ctxt_switches");
    return status;
}

int procfs_open_cpu_clock(pid_t tid)
{
    AUTO_CLOSE int process = procfs_open(tid);
    return openat(process, procfs_thread_path(tid, "schedstat").text, O_RDONLY | O_CLOEXEC);
}

nanoseconds procfs_read_cpu_clock(int clock)
{
    return (nanoseconds)reread_schedstat(clock, SCHEDSTAT_CPU_TIME);
}

struct procfs_transfers procfs_read_transfers(int process, pid_t tid)
{
    char counts[LINE_SIZE];
    read_line(process, tid, "io", counts);
    return (struct procfs_transfers){
        .bytes_read = procfs_status_last_number(counts, "rchar"),
        .reads = procfs_status_last_number(counts, "syscr"),
        .bytes_written = procfs_status_last_number(counts, "wchar"),
        .writes = procfs_status_last_number(counts, "syscw"),
    };
}

bool procfs_may_have_seccomp(int process, pid_t tid)
{
    AUTO_ARENA struct arena arena = {0};
    const char *status = procfs_read(&arena, process, tid, "status", NULL);
    return !status || procfs_status_last_number(status, "Seccomp");
}

pid_t procfs_read_inner_id(int process, pid_t tid)
{
    AUTO_ARENA struct arena arena = {0};
    const char *status = procfs_read(&arena, process, tid, "status", NULL);
    return status ? (pid_t)procfs_status_last_number(status, "NSpid") : 0;
}

kernel_call_array procfs_parse_kernel_stack(struct arena *arena, char *text)
{
    kernel_call_array calls = {0};
    /* "[<0>] function+0x1c/0x90", and for a module " [name]". */
    for (char *line; (line = strsep(&text, "\n"));) {
        strsep(&line, " ");
        char *symbol = strsep(&line, " ");
        /* On older kernels an address of all ones marks the end. */
        if (!symbol || !*symbol || strcmp(symbol, "0xffffffffffffffff") == 0)
            continue;
        struct kernel_call *call = ARRAY_ADD(arena, &calls);
        call->function = strsep(&symbol, "+");
        call->has_offset = symbol;
        call->offset = symbol ? strtoull(symbol, NULL, HEXADECIMAL) : 0;
        if (line && *line++ == '[')
            call->module = strsep(&line, " ]");
    }
    return calls;
}

bool procfs_read_kernel_stack(struct arena *arena, int process, pid_t tid, kernel_call_array *calls)
{
    char *text = procfs_read(arena, process, tid, "stack", NULL);
    if (text)
        *calls = procfs_parse_kernel_stack(arena, text);
    return text;
}

kernel_call_array procfs_read_wait_channel(struct arena *arena, int process, pid_t tid)
{
    kernel_call_array calls = {0};
    const char *function = procfs_read(arena, process, tid, "wchan", NULL);
    if (function && *function && strcmp(function, "0") != 0)
        ARRAY_ADD(arena, &calls)->function = function;
    return calls;
}

/* What /proc shows of what a thread is doing. process is a descriptor of /proc/PID. */
#ifndef PROC_PROCFS_THREAD_H
#define PROC_PROCFS_THREAD_H

#include "proc/kept_files.h"
#include "proc/procfs.h"

#include <pyperlstack/plugin.h>

enum procfs_sight {
    PROCFS_RUNNING, /* or ending */
    PROCFS_BLOCKED,
    PROCFS_HIDDEN, /* the kernel does not tell, as under gVisor */
};

struct procfs_call {
    int64_t number; /* PPS_NO_SYSCALL if it is blocked outside one, as in a page fault */
    uint64_t arguments[PPS_SYSCALL_ARGUMENTS];
    uint64_t sp, pc;
};

/* Fills in the call of a thread that is blocked. */
enum procfs_sight procfs_read_call(int process, pid_t tid, struct procfs_call *call);

/* A number that changes whenever the thread gets to run, if the kernel shows its calls. */
bool procfs_read_activity(int process, pid_t tid, uint64_t *activity);
/* The same, through a file that is left open in that place, unless the place is NULL. */
bool procfs_read_kept_activity(int process, pid_t tid, struct kept_file *place, uint64_t *activity);

/* For how long it has run, or been ready to. It costs one small read that cannot block. 0 if the
 * kernel does not tell. */
nanoseconds procfs_read_time_awake(int process, pid_t tid);

struct procfs_effort {
    nanoseconds cpu_time;  /* brought up to date at each timer tick */
    nanoseconds cpu_error; /* by how much a difference of two may be too large */
    uint64_t sleeps;       /* 0 if the kernel does not count them */
};

bool procfs_read_effort(int process, pid_t tid, struct procfs_effort *effort);

/* A thread's CPU time, for reading it often. That gives 0 when it is unknown. */
int procfs_open_cpu_clock(pid_t tid);
nanoseconds procfs_read_cpu_clock(int clock);

/* By calls that have ended. All 0 if the kernel does not count them. */
struct procfs_transfers {
    uint64_t bytes_read, reads;
    uint64_t bytes_written, writes;
};

struct procfs_transfers procfs_read_transfers(int process, pid_t tid);

bool procfs_may_have_seccomp(int process, pid_t tid);

/* Its id in its own pid namespace; 0 if the kernel does not tell, as before Linux 4.1. */
pid_t procfs_read_inner_id(int process, pid_t tid);

struct kernel_call {
    const char *function;
    const char *module; /* NULL for the kernel proper */
    bool has_offset;
    uint64_t offset;
};
typedef ARRAY(struct kernel_call) kernel_call_array;

/* Innermost first. */
bool procfs_read_kernel_stack(struct arena *arena, int process, pid_t tid,
                              kernel_call_array *calls);
/* The text is cut up on the way. */
kernel_call_array procfs_parse_kernel_stack(struct arena *arena, char *text);
/* At most the function that it sleeps in, which takes no privilege. */
kernel_call_array procfs_read_wait_channel(struct arena *arena, int process, pid_t tid);

#endif

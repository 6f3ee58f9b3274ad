/*
 * The ways to get a live thread's registers and system call. Whoever reads its stack takes them
 * from struct target_thread, and does not know which way they came.
 */
#ifndef TARGET_REGISTERS_H
#define TARGET_REGISTERS_H

#include "proc/procfs_thread.h"
#include "target/target.h"

/* The few that a blocked thread shows without a stop. process is a descriptor of /proc/PID. */
enum procfs_sight registers_from_procfs(int process, struct target_thread *thread);

/* All of them, of a thread that is in any ptrace stop for the calling thread. */
bool registers_from_ptrace(struct target_thread *thread);

/* glibc registers a list inside each thread's descriptor with the kernel. 0 for none. */
uint64_t registers_find_robust_list(pid_t tid);
/* What glibc's descriptor of a thread tells without a stop; 0 with other C libraries. */
uint64_t registers_find_thread_pointer(struct target *target, pid_t tid);
pid_t registers_find_inner_tid(struct target *target, pid_t tid);

#endif

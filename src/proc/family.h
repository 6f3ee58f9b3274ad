/* Parents and children, from /proc. */
#ifndef PROC_FAMILY_H
#define PROC_FAMILY_H

#include "proc/procfs.h"

/* What our other processes call themselves. */
#define WORKER_NAME "pps-worker"
#define KEEPER_NAME "pps-keeper"

/* The text of /proc/ID/status, or "". */
const char *family_status(struct arena *arena, pid_t id);

/* The process that a thread belongs to; 0 if there is no such thread. */
pid_t family_process_of(pid_t id);

bool family_read_stat(pid_t pid, struct procfs_stat *stat);

/* Whether both are known to be copies that fork() made of one parent. */
bool family_are_siblings(pid_t a, pid_t b);

/* The children that one thread has started or, for a tid of 0, those of all. */
tid_array family_children(struct arena *arena, pid_t pid, pid_t tid);

/* The child that has this id in the process's own pid namespace; 0 if none is known to. */
pid_t family_child_known_as(pid_t pid, pid_t inner_pid);

/* Parents come before their children. Zombies and this worker's program are left out. */
tid_array family_descendants(struct arena *arena, pid_t pid);

/* Whether it is known to be a zombie, or not even that. */
bool family_has_ended(pid_t pid);

/* In a worker: the pids of all workers, which stay where they are and may change. */
void family_set_workers(const pid_t *pids, size_t count);
bool family_is_worker(pid_t pid);
/* For a process that was seen traced: whether that was only another worker, reading it. */
bool family_was_held_by_worker(pid_t pid);

/* Whether our children would be waited for if we ended first. */
bool family_orphans_are_reaped(void);

#endif

/* What a thread would notice of a ptrace stop, given the system call that it is in. */
#ifndef TARGET_STOP_EFFECT_H
#define TARGET_STOP_EFFECT_H

#include "target/target.h"

enum stop_effect {
    STOP_UNNOTICED,
    STOP_RESTARTS_TIMEOUT, /* the call can be repeated, but its timeout would start over */
    STOP_DISTURBS,         /* a short count, or an effect that we do not know */
};

/* process is a descriptor of /proc/PID. */
enum stop_effect stop_effect_on(int process, const struct target_thread *thread);

/* Whether a running thread is likely to be in a long read of a device such as /dev/urandom, which
 * never blocks, so never shows in procfs, and which a stop would cut short. */
bool seems_to_drain_device(int process, pid_t tid);

/* Whether the call fails with EINTR at a stop, and has then done nothing, so can be repeated. */
bool syscall_is_repeatable(int64_t syscall);

/* Whether a stopped thread must repeat its call, lest a filter kill it for the way it resumes. */
bool stop_risks_seccomp(int process, const struct target_thread *thread);

#endif

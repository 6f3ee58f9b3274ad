/* Telling why the kernel will not let us read a process. */
#ifndef TARGET_DENIAL_H
#define TARGET_DENIAL_H

#include "base/error.h"
#include "proc/procfs_process.h"

struct denial_facts {
    uid_t our_uid;
    uid_t their_uid;
    bool same_ids; /* all its user and group ids are ours */
    bool have_ptrace_capability;
    bool dumpable;
    bool it_has_more_capabilities;
    int yama_scope; /* 0 without Yama */
};

struct denial_facts denial_gather(int process, const struct procfs_identity *theirs);
void denial_explain(const struct denial_facts *facts, struct error *error);

/* Whether that is what a failure to read a process says. */
static inline bool denial_is_told_by(const char *message)
{
    return message && starts_with(message, "permission denied");
}

#endif

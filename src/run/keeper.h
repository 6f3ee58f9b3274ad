/*
 * The process that is the parent of a guarded command (guard.h), and of all its orphans. So the
 * command's tree is exactly the keeper's descendants. It signals only its own children, whose pids
 * nobody else can have until it has reaped them.
 */
#ifndef RUN_KEEPER_H
#define RUN_KEEPER_H

#include <signal.h>
#include <stdbool.h>

/* What the command is to find again. */
struct inheritance {
    sigset_t blocked;
    sighandler_t on_child;
};

/* To the keeper. When no more can come, it kills the command if that still runs, and ends. */
struct order {
    bool dooms_tree; /* then it is to kill all its descendants; or else */
    int signal;      /* is to be passed on, unless the command has had it too */
    pid_t sender;
};

/* From the keeper, whenever any of it changes. */
struct news {
    pid_t keeper;   /* 0 if it could not be started, */
    int cause;      /* for this reason */
    int code;       /* CLD_*, or 0 */
    int status;     /* as waitid() gives it */
    pid_t survivor; /* of a doomed tree */
};

/* For a new process in the guard's process group, with every signal blocked. */
_Noreturn void keeper_serve(char **words, const struct inheritance *inheritance, pid_t guard,
                            int socket);

#endif

/* The program that --run starts. It has our terminal, descriptors and signals, as they came. */
#ifndef RUN_COMMAND_H
#define RUN_COMMAND_H

#include "base/error.h"

#include <signal.h>

struct command {
    pid_t pid;
    int gate; /* a socket: the program is executed when it gets a byte, and not if it is closed */
};

bool command_start(struct command *command, char **words, struct error *error);
/* Returns once the program has been executed, or could not be. */
bool command_open_gate(struct command *command);

/* Passes on a signal that was sent to us alone; a terminal's has reached it already. It does
 * nothing if there is no command, and may be called by a handler. */
void command_forward(const siginfo_t *signal);

/* Gives its exit status, or dies of the signal that it died of. */
int command_await(struct command *command);

/* In the new process. It returns only on failure, which it has told of, with the status for that.
 */
int command_execute(char **words);
/* Gives an exit status or dies of a signal, by the code and the status that waitid() gave. */
int command_end_like(int code, int status);

/* The signals of job control. */
static inline bool command_is_stopped_by(int signal)
{
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

#endif

#include "run/command.h"

#include "run/report.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* As in a shell. */
enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127, EXIT_BY_SIGNAL = 128 };

static volatile pid_t running;

int command_execute(char **words)
{
    execvp(*words, words);
    const int cause = errno;
    complain(*words, strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

_Noreturn static void become(char **words, int gate)
{
    char byte = 0;
    /* Under Yama, our workers are no ancestors of it. */
    prctl(PR_SET_PTRACER, getppid());
    if (write(gate, &byte, 1) != 1 || TEMP_FAILURE_RETRY(read(gate, &byte, 1)) != 1)
        _exit(EXIT_NOTHING);
    const int status = command_execute(words);
    send(gate, &byte, 1, MSG_NOSIGNAL);
    _exit(status);
}

bool command_start(struct command *command, char **words, struct error *error)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return FAIL(error, "cannot start %s: %s", *words, strerror(errno));
    AUTO_CLOSE int ours = sockets[0];
    /* An inherited SIG_IGN would hide how it ended. */
    const sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    const pid_t pid = fork();
    if (pid == 0) {
        close(ours);
        signal(SIGCHLD, inherited);
        become(words, sockets[1]);
    }
    close_fd(&sockets[1]);
    char byte;
    if (pid < 0 || TEMP_FAILURE_RETRY(read(ours, &byte, 1)) < 0)
        return FAIL(error, "cannot start %s: %s", *words, strerror(errno));
    *command = (struct command){running = pid, take_fd(&ours)};
    return true;
}

bool command_open_gate(struct command *command)
{
    AUTO_CLOSE int gate = take_fd(&command->gate);
    char byte = 0;
    return send(gate, &byte, 1, MSG_NOSIGNAL) == 1 && TEMP_FAILURE_RETRY(read(gate, &byte, 1)) == 0;
}

void command_forward(const siginfo_t *signal)
{
    if (running && signal->si_code != SI_KERNEL && signal->si_pid != running)
        kill(running, signal->si_signo);
}

static void forward(int number, siginfo_t *signal, void *context)
{
    (void)number, (void)context;
    const int cause = errno;
    command_forward(signal);
    errno = cause;
}

int command_await(struct command *command)
{
    const struct sigaction forwarding = {.sa_sigaction = forward, .sa_flags = SA_SIGINFO};
    sigaction(SIGINT, &forwarding, NULL);
    sigaction(SIGTERM, &forwarding, NULL);
    close_fd(&command->gate);
    /* It stays a zombie, so that its pid is nobody else's for as long as we may signal it. */
    siginfo_t end = {0};
    if (TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)command->pid, &end, WEXITED | WNOWAIT)) != 0)
        return EXIT_NOTHING;
    running = 0;
    waitpid(command->pid, NULL, 0);
    return command_end_like(end.si_code, end.si_status);
}

int command_end_like(int code, int status)
{
    if (code == CLD_EXITED)
        return status;
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0);
    signal(status, SIG_DFL);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, status);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(status);
    return EXIT_BY_SIGNAL + status;
}

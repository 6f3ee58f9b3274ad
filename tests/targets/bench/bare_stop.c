/* bare_stop RATE PID: the least that a sampler does. It stops and releases, and reads nothing. */
#include <sched.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 1;
    const pid_t pid = atoi(argv[2]);
    while (ptrace(PTRACE_SEIZE, pid, NULL, NULL) == 0) {
        ptrace(PTRACE_INTERRUPT, pid, NULL, NULL);
        while (waitpid(pid, NULL, WNOHANG | __WALL) == 0)
            sched_yield();
        ptrace(PTRACE_DETACH, pid, NULL, NULL);
        usleep(1000000 / atoi(argv[1]));
    }
    return 1;
}

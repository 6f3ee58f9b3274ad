/* sandboxed CALL: waits under a seccomp filter that kills it for restart_syscall. */
#include "../native/target.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <time.h>

enum { HOUR = 3600 };

static FRAME void in_sleep(void)
{
    sleep(HOUR);
}

static FRAME void in_poll(void)
{
    poll(NULL, 0, -1);
}

static FRAME void in_futex(void)
{
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    pthread_cond_timedwait(&never, &lock, &(struct timespec){.tv_sec = time(NULL) + HOUR});
}

static FRAME void in_naps(void)
{
    for (;;)
        usleep(1);
}

#define IS(name) (argc > 1 && strcmp(argv[1], name) == 0)

int main(int argc, char **argv)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_restart_syscall, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
        abort();
    /* Called through a pointer, its frame is only a guess without a stop. */
    void (*volatile wait)(void) = IS("sleep")   ? in_sleep
                                  : IS("poll")  ? in_poll
                                  : IS("futex") ? in_futex
                                                : in_naps;
    announce();
    wait();
    return 1;
}

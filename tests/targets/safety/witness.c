/*
 * Threads in every kind of call that a ptrace stop is known to disturb, each counting what should
 * never happen. For each line of input it prints the counts.
 */
#include "../native/target.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <time.h>

enum { BLOCK = 256 * 1024, SHORT_WAIT_MS = 100, LONG_WAIT_S = 100000 };

static atomic_long interrupted, short_counts, wrong_bytes, timeouts, spins;
static atomic_long signals_sent, signals_received, bytes_written, bytes_read;
static atomic_int sending = 1;
static atomic_int spinner_tid;
static int semaphore;

static void count_failure(long result)
{
    if (result < 0 && errno == EINTR)
        interrupted++;
}

static void rest(long microseconds)
{
    count_failure(nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000}, NULL));
}

static int idle_socket(void)
{
    int pair[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = LONG_WAIT_S},
               sizeof(struct timeval));
    return pair[0];
}

static FRAME void poll_events(int milliseconds)
{
    struct epoll_event event;
    const int set = epoll_create1(0);
    for (;;) {
        const int result = epoll_wait(set, &event, 1, milliseconds);
        count_failure(result);
        timeouts += result == 0 && milliseconds == SHORT_WAIT_MS;
    }
}

static FRAME void epoll_for_ever(void)
{
    poll_events(-1);
}

static FRAME void epoll_with_timeout(void)
{
    poll_events(SHORT_WAIT_MS);
}

static FRAME void epoll_busily(void)
{
    poll_events(1);
}

static FRAME void await_signal(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR2);
    for (;;)
        count_failure(sigtimedwait(&set, NULL, &(struct timespec){.tv_sec = LONG_WAIT_S}));
}

static FRAME void await_semaphore(void)
{
    for (;;)
        count_failure(semop(semaphore, &(struct sembuf){.sem_op = -1}, 1));
}

static FRAME void read_socket(void)
{
    char byte;
    for (const int fd = idle_socket();;)
        count_failure(read(fd, &byte, 1));
}

static FRAME void receive_all(void)
{
    int pair[2];
    char bytes[2];
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair);
    for (send(pair[1], "x", 1, 0);; short_counts++)
        recv(pair[0], bytes, sizeof bytes, MSG_WAITALL);
}

static FRAME void write_unread(void)
{
    static char block[BLOCK];
    int ends[2];
    for (pipe2(ends, 0);; short_counts++)
        count_failure(write(ends[1], block, sizeof block));
}

static int stream[2];

static FRAME void write_stream(void)
{
    static unsigned char block[BLOCK];
    for (size_t i = 0; i < sizeof block; i++)
        block[i] = (unsigned char)i;
    for (;;) {
        const ssize_t written = write(stream[1], block, sizeof block);
        short_counts += written != sizeof block;
        bytes_written += written;
    }
}

static FRAME void read_stream(void)
{
    unsigned char piece[4096];
    for (;; rest(2000)) {
        const ssize_t size = read(stream[0], piece, sizeof piece);
        count_failure(size);
        for (ssize_t i = 0; i < size; i++)
            wrong_bytes += piece[i] != (unsigned char)(bytes_read + i);
        bytes_read += size;
    }
}

static void on_signal(int number)
{
    (void)number;
    signals_received++;
}

static FRAME void spin(void)
{
    signal(SIGRTMIN, on_signal);
    spinner_tid = own_tid();
    /* So that it does not starve the tests, but is always there to be stopped. */
    for (nice(10);;)
        spins++;
}

/* Real-time signals queue, so each must arrive. */
static FRAME void send_signals(void)
{
    for (;; rest(500)) {
        if (spinner_tid && sending && signals_sent - signals_received < 100) {
            signals_sent++;
            syscall(SYS_tgkill, getpid(), spinner_tid, SIGRTMIN);
        }
    }
}

#define ROLE(function)                                                                             \
    {                                                                                              \
#function, function                                                                        \
    }

static struct role {
    const char *name;
    void (*play)(void);
} roles[] = {
    ROLE(epoll_for_ever),  ROLE(epoll_with_timeout), ROLE(epoll_busily), ROLE(await_signal),
    ROLE(await_semaphore), ROLE(read_socket),        ROLE(receive_all),  ROLE(write_unread),
    ROLE(write_stream),    ROLE(read_stream),        ROLE(spin),         ROLE(send_signals),
};

static void *act(void *role)
{
    prctl(PR_SET_NAME, ((struct role *)role)->name);
    announce();
    ((struct role *)role)->play();
    return NULL;
}

int main(void)
{
    semaphore = semget(IPC_PRIVATE, 1, 0600);
    pipe2(stream, 0);
    printf("{\"roles\": %zu, \"semaphore\": %d}\n", sizeof roles / sizeof *roles, semaphore);
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
        start_thread_at(act, &roles[i]);

    for (char line[16]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        sending = strcmp(line, "quiet\n") != 0;
        printf("{\"interrupted\": %ld, \"short_counts\": %ld, \"wrong_bytes\": %ld, "
               "\"timeouts\": %ld, \"spins\": %ld, \"signals_sent\": %ld, "
               "\"signals_received\": %ld, \"bytes_written\": %ld}\n",
               interrupted, short_counts, wrong_bytes, timeouts, spins, signals_sent,
               signals_received, bytes_written);
    }
}

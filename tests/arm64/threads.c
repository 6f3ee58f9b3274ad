/*
 * A thread for each way in which a stack on aarch64 can be hard to read. Each reports its callers
 * as the compiler's own unwinder finds them, and its thread pointer. For each line of input, the
 * main thread then reports how many system calls have failed.
 */
#include <alloca.h>
#include <execinfo.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noipa)) static

enum { MOST_FRAMES = 32, SIGNAL_STACK_SIZE = 1 << 17, BULK = 200, AN_HOUR_IN_MS = 3600000 };

static sem_t reported, never;
static int nothing_happens;
static _Atomic int failed_calls;
static volatile int for_ever = 1;
static __thread const char *scenario;

FRAME void report(void)
{
    void *callers[MOST_FRAMES];
    const int count = backtrace(callers, MOST_FRAMES);
    printf("{\"scenario\": \"%s\", \"tid\": %d, \"thread_pointer\": \"%p\", \"callers\": [",
           scenario, gettid(), __builtin_thread_pointer());
    for (int i = 2; i < count; i++)
        printf("%s\"%p\"", i > 2 ? ", " : "", callers[i]);
    puts("]}");
    sem_post(&reported);
}

FRAME void in_futex(void)
{
    report();
    while (for_ever)
        failed_calls += sem_wait(&never) != 0;
}

FRAME void in_epoll(void)
{
    struct epoll_event event;
    report();
    while (for_ever)
        failed_calls += epoll_wait(nothing_happens, &event, 1, -1) != 0;
}

/* syscall() keeps its return address in the link register. */
#define WAIT_IN_LEAF(timeout)                                                                      \
    (failed_calls += syscall(SYS_epoll_pwait, nothing_happens, &(struct epoll_event){0}, 1,        \
                             timeout, NULL, 0) != 0)

FRAME void in_leaf(void)
{
    report();
    while (for_ever)
        WAIT_IN_LEAF(AN_HOUR_IN_MS);
}

FRAME void in_one_of_two_calls(void)
{
    report();
    while (for_ever) {
        WAIT_IN_LEAF(-1);
        WAIT_IN_LEAF(AN_HOUR_IN_MS);
    }
}

FRAME void with_alloca(void)
{
    memset(alloca(for_ever * BULK), 0, BULK);
    __asm__ volatile("" ::: "memory");
    in_leaf();
}

FRAME void spin(void)
{
    while (for_ever) {
    }
}

FRAME void spinning(void)
{
    report();
    spin();
}

/* Mostly in the vdso and at times in the PLT, neither of which has unwind tables. */
FRAME void reading_clock(void)
{
    struct timespec now;
    report();
    while (for_ever)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

FRAME void handler(int number)
{
    (void)number;
    in_futex();
}

FRAME void handle_on_own_stack(int number)
{
    static __thread char memory[SIGNAL_STACK_SIZE];
    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL);
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
}

FRAME void in_handler(void)
{
    handle_on_own_stack(SIGUSR1);
    raise(SIGUSR1);
}

FRAME void after_null_call(void)
{
    void (*volatile null)(void) = NULL;
    handle_on_own_stack(SIGSEGV);
    report();
    scenario = "null_handler";
    null();
}

/* Like generated code: no tables, and its record is not at the end of its frame. */
void call_without_tables(void (*function)(void));
__asm__(".text\n"
        ".type call_without_tables, %function\n"
        "call_without_tables:\n"
        "    stp x29, x30, [sp, #-96]!\n"
        "    mov x29, sp\n"
        "    blr x0\n"
        "    ldp x29, x30, [sp], #96\n"
        "    ret\n"
        ".size call_without_tables, . - call_without_tables\n");

FRAME void sleep_unreported(void)
{
    while (for_ever)
        sem_wait(&never);
}

FRAME void without_tables(void)
{
    report();
    call_without_tables(sleep_unreported);
}

FRAME void leaf_by_pointer(void)
{
    void (*volatile pointer)(void) = in_leaf;
    pointer();
}

// clang-format off
#define SCENARIOS(X)                                                                               \
    X(in_futex) X(in_epoll) X(in_leaf) X(in_one_of_two_calls) X(leaf_by_pointer) X(with_alloca)    \
    X(in_handler) X(after_null_call) X(without_tables) X(spinning) X(reading_clock)
// clang-format on

FRAME void *run(void *name)
{
    scenario = name;
#define RUN_IF_NAMED(function)                                                                     \
    if (strcmp(name, #function) == 0)                                                              \
        function();
    SCENARIOS(RUN_IF_NAMED)
    return NULL;
}

FRAME uintptr_t own_signature(void)
{
    fflush(stdout);
    return ((const uintptr_t *)__builtin_frame_address(0))[1] ^
           (uintptr_t)__builtin_return_address(0);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    sem_init(&reported, 0, 0);
    sem_init(&never, 0, 0);
    nothing_happens = epoll_create1(0);
    for (int i = 1; i < argc; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, run, argv[i]);
        sem_wait(&reported);
        if (strcmp(argv[i], "after_null_call") == 0)
            sem_wait(&reported);
    }
    /* One signature in 128 is all zeros, so there are several tries. */
    const uintptr_t signature =
        own_signature() | own_signature() | own_signature() | own_signature();
    do
        printf("{\"failed_calls\": %d, \"signed\": %d}\n", failed_calls, signature != 0);
    while (getchar() == '\n');
    return 0;
}

/* misleading SHAPE: hangs with a stack that invites a wrong answer. */
#include "target.h"

#include <sys/epoll.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { BUFFER_SIZE = 4096 };

static volatile int forever = 1;

/* No tracer may stop this call, so the frame pointer has to be found on the stack. */
#define WAIT_INTO(buffer) epoll_wait(epoll_create1(0), (void *)(buffer), 1, 3600 * 1000)

static FRAME void fixed_frame(int size)
{
    char buffer[BUFFER_SIZE];
    if (size)
        WAIT_INTO(buffer);
    KEEP_FRAME();
}

static FRAME void variable_frame(int size)
{
    char buffer[size + 1];
    if (size)
        WAIT_INTO(buffer);
    KEEP_FRAME();
}

static FRAME void returned_inner(int variable)
{
    variable ? variable_frame(0) : fixed_frame(0);
    KEEP_FRAME();
}

static FRAME void returned_outer(int variable)
{
    volatile char padding[BUFFER_SIZE / 8];
    padding[0] = 0;
    returned_inner(variable + padding[0]);
    KEEP_FRAME();
}

/* The buffer of the second call still holds the frames of the first. */
static FRAME void call_twice(int variable)
{
    announce();
    returned_outer(variable);
    variable ? variable_frame(BUFFER_SIZE) : fixed_frame(BUFFER_SIZE);
    KEEP_FRAME();
}

static FRAME void zero_return_address(void)
{
    ((void *volatile *)__builtin_frame_address(0))[1] = NULL;
    announce();
    while (forever)
        pause();
}

/* As coroutine libraries start a stack. */
static void jump_to_new_stack(void (*body)(void))
{
    enum { STACK_SIZE = 64 * 1024 };
    char *stack = mmap(NULL, 2 * STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stack, STACK_SIZE, PROT_READ | PROT_WRITE);
    __asm__ volatile("mov %0, %%rsp; push $0; jmp *%1" ::"r"(stack + STACK_SIZE), "r"(body));
}

enum { CONTEXT_COUNT = 2, CONTEXT_STACK_SIZE = 32 * 1024 };
static ucontext_t scheduler, contexts[CONTEXT_COUNT];

static FRAME void yield_then_hang(int index)
{
    swapcontext(&contexts[index], &scheduler);
    announce();
    while (forever)
        pause();
}

/* The frames of another context lie just past the end of this one's stack. */
static void run_contexts(void)
{
    static char stacks[CONTEXT_COUNT][CONTEXT_STACK_SIZE];
    for (volatile int i = 0; i < CONTEXT_COUNT; i++) {
        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        makecontext(&contexts[i], (void (*)(void))yield_then_hang, 1, i);
        swapcontext(&scheduler, &contexts[i]);
    }
    setcontext(&contexts[0]);
}

#define IS(name) (argc > 1 && strcmp(argv[1], name) == 0)

int main(int argc, char **argv)
{
    if (IS("zeroed"))
        zero_return_address();
    if (IS("coroutine"))
        jump_to_new_stack(zero_return_address);
    if (IS("contexts"))
        run_contexts();
    call_twice(IS("variable"));
    return 0;
}

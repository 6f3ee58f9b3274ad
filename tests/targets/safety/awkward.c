/* awkward STATE: gets into a state that trips tracers up. */
#include "../native/target.h"

#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

static char **arguments;

static FRAME void *bystander(void *unused)
{
    announce();
    for (;;)
        pause();
    return unused;
}

/* The parent is in uninterruptible sleep until the child has read a byte. */
static FRAME void await_vfork_child(void)
{
    static char byte;
    announce();
    if (vfork() == 0) // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        _exit(syscall(SYS_read, STDIN_FILENO, &byte, 1) != 1);
    announce();
    KEEP_FRAME();
}

static void *short_life(void *unused)
{
    return unused;
}

static FRAME void *churn(void *unused)
{
    for (announce();;) {
        pthread_t thread;
        pthread_create(&thread, NULL, short_life, NULL);
        pthread_join(thread, NULL);
    }
    return unused;
}

static FRAME void *execute_self(void *unused)
{
    usleep(2000);
    execv(arguments[0], (char *[]){arguments[0], "exec", "again", NULL});
    return unused;
}

static FRAME void *spin(void *unused)
{
    for (;;)
        KEEP_FRAME();
    return unused;
}

/* Pages that the kernel waits for somebody to supply, and nobody does. */
static char *unserved_pages(size_t size)
{
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const int fd = (int)syscall(SYS_userfaultfd, 0);
    struct uffdio_register range = {{(unsigned long)pages, size}, UFFDIO_REGISTER_MODE_MISSING, 0};
    if (ioctl(fd, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) != 0 ||
        ioctl(fd, UFFDIO_REGISTER, &range) != 0) {
        puts("{\"unsupported\": true}");
        exit(0);
    }
    return pages;
}

static FRAME void *touch_unserved_page(void *page)
{
    announce();
    *(volatile char *)page = 1;
    return NULL;
}

static void *pause_on_unserved_stack(void *page)
{
    announce();
    __asm__ volatile("mov %0, %%rsp; 1: mov %1, %%eax; syscall; jmp 1b" ::"b"(page),
                     "i"(SYS_pause));
    return NULL;
}

/* The kernel adds a thread to the process, which never runs the program's code. */
static void start_ring_thread(void)
{
    struct io_uring_params parameters = {.flags = IORING_SETUP_SQPOLL, .sq_thread_idle = 1};
    if (syscall(SYS_io_uring_setup, 1, &parameters) < 0 ||
        !(parameters.features & IORING_FEAT_NATIVE_WORKERS))
        puts("{\"unsupported\": true}");
    announce();
}

#define IS(name) (strcmp(argv[1], name) == 0)

int main(int argc, char **argv)
{
    enum { PAGE = 4096 };
    arguments = argv;
    if (IS("vfork")) {
        start_thread_at(bystander, NULL);
        await_vfork_child();
    } else if (IS("churn")) {
        start_thread_at(churn, NULL);
        start_thread_at(churn, NULL);
    } else if (IS("spawn")) {
        announce();
        getchar();
        start_thread_at(bystander, NULL);
    } else if (IS("exec")) {
        if (argc == 2)
            announce();
        start_thread_at(spin, NULL);
        start_thread_at(execute_self, NULL);
    } else if (IS("dying")) {
        start_thread_at(spin, NULL);
        announce();
        usleep((useconds_t)atoi(argv[2]));
        _exit(42);
    } else if (IS("io_uring")) {
        start_ring_thread();
    } else if (IS("userfaultfd")) {
        char *pages = unserved_pages(4 * PAGE);
        start_thread_at(touch_unserved_page, pages);
        start_thread_at(pause_on_unserved_stack, pages + 2 * PAGE);
    }
    for (;;)
        pause();
}

/* A thread that sleeps, on request one that spins, and one that does what each line of input says:
 * "left" or "right" (wait for the next line there), "load FILE", "exec FILE" or "exit". */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char line[4096];
static pthread_barrier_t started;
static pid_t sleeper_tid, spinner_tid;
static volatile int spinning;

static void await_line(void)
{
    printf("{\"sleeper\": %d, \"spinner\": %d}\n", sleeper_tid, spinner_tid);
    fflush(stdout);
    if (!fgets(line, sizeof line, stdin))
        exit(0);
    line[strcspn(line, "\n")] = '\0';
}

static void left(void)
{
    await_line();
}

static void right(void)
{
    await_line();
}

static void load(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    void (*visit)(void (*)(void)) = (void (*)(void (*)(void)))dlsym(library, "visit");
    visit(await_line);
    dlclose(library);
}

static void obey(char **argv)
{
    for (await_line(); strcmp(line, "exit") != 0;) {
        if (strcmp(line, "left") == 0)
            left();
        else if (strcmp(line, "right") == 0)
            right();
        else if (strncmp(line, "load ", strlen("load ")) == 0)
            load(line + strlen("load "));
        else
            execl(line + strlen("exec "), "successor", argv[1], NULL);
    }
}

static void *sleep_for_ever(void *unused)
{
    pthread_setname_np(pthread_self(), "sleeper");
    sleeper_tid = gettid();
    pthread_barrier_wait(&started);
    pause();
    return unused;
}

static void *spin_for_ever(void *unused)
{
    pthread_setname_np(pthread_self(), "spinner");
    spinner_tid = gettid();
    for (;;)
        spinning = 1;
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    pthread_barrier_init(&started, NULL, 2);
    pthread_create(&thread, NULL, sleep_for_ever, NULL);
    pthread_barrier_wait(&started);
    if (argc > 1 && strcmp(argv[1], "spin") == 0) {
        pthread_create(&thread, NULL, spin_for_ever, NULL);
        while (!spinning)
            sched_yield();
    }
    obey(argv);
    return 0;
}

/* What the C scenes share. Each thread names its role just before it blocks for good. */
#ifndef SCENE_H
#define SCENE_H

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), abort()))
#define SCENE(function)                                                                            \
    {                                                                                              \
        .name = #function, .play = (function)                                                      \
    }

enum { LONG_SECONDS = 3000, LONG_MILLISECONDS = LONG_SECONDS * 1000 };

struct scene {
    const char *name;
    void (*play)(void);
};

/* The ids are those of whoever mounted /proc, also from within a pid namespace. */
static inline void announce(const char *role)
{
    char self[64] = "";
    char line[128];
    CHECK(readlink("/proc/thread-self", self, sizeof self - 1) > 0);
    const int length = snprintf(line, sizeof line, "[\"%s\", \"%s\"]\n", role, self);
    CHECK(write(STDOUT_FILENO, line, (size_t)length) == length);
}

static inline _Noreturn void doze(const char *role)
{
    announce(role);
    for (;;)
        sleep(LONG_SECONDS);
}

static inline pthread_t spawn(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, argument) == 0);
    return thread;
}

static inline struct timespec much_later(void)
{
    return (struct timespec){.tv_sec = time(NULL) + LONG_SECONDS};
}

/* The list ends with a NULL name. */
static inline int play(const struct scene *scenes, int argc, char **argv)
{
    for (; argc > 1 && scenes->name; scenes++) {
        if (strcmp(scenes->name, argv[1]) == 0)
            scenes->play();
    }
    return EXIT_FAILURE;
}

#endif

/* Two threads that each want the mutex that the other holds. */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t each_has_one;

static void take_both(pthread_mutex_t *ours, pthread_mutex_t *theirs)
{
    pthread_mutex_lock(ours);
    pthread_barrier_wait(&each_has_one);
    if (ours == &first) {
        puts("{}");
        fflush(stdout);
    }
    pthread_mutex_lock(theirs);
}

static void *other(void *unused)
{
    prctl(PR_SET_NAME, "right");
    take_both(&second, &first);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_barrier_init(&each_has_one, NULL, 2);
    pthread_create(&thread, NULL, other, NULL);
    prctl(PR_SET_NAME, "left");
    take_both(&first, &second);
    return 0;
}

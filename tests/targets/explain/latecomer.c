/* Two threads wait for news that nobody brings. SIGPIPE, which counts as no request, has the second
 * start a third. */
#include "../native/target.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t news = PTHREAD_COND_INITIALIZER;

static void *await_news(void *unused)
{
    pthread_mutex_lock(&mutex);
    for (announce();;)
        pthread_cond_wait(&news, &mutex);
    return unused;
}

static void start_another(int number)
{
    (void)number;
    start_thread_at(await_news, NULL); // NOLINT(bugprone-signal-handler): the thread only waits.
}

int main(void)
{
    signal(SIGPIPE, start_another);
    start_thread_at(await_news, NULL);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    await_news(NULL);
}

/* Native code for the Python targets to call through ctypes. */
#include <pthread.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default"), noinline))

typedef void callback(void);

EXPORT int bridge_call(callback *function)
{
    function();
    return getpid(); /* so that it is no tail call */
}

EXPORT int bridge_sleep(void)
{
    return pause() + 1;
}

EXPORT void *bridge_thread_main(void *function)
{
    if (function)
        bridge_call((callback *)function);
    bridge_sleep();
    return NULL;
}

/* The thread never runs Python unless it is given a function. */
EXPORT int bridge_start_thread(callback *function)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, bridge_thread_main, (void *)function);
}

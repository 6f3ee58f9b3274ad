#include "base/crew.h"

#include "base/error.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

/* The machine has other work to do, and a helper takes as long to start as a few dozen jobs. */
enum { MOST_HELPERS = 3, JOBS_FOR_A_HELPER = 64 };

struct crew {
    crew_job *job;
    void *context;
    size_t count;
    atomic_size_t next;
    pthread_t helpers[MOST_HELPERS];
    size_t helper_count;
    atomic_bool done[];
};

static bool do_next_job(struct crew *crew)
{
    const size_t number = atomic_fetch_add(&crew->next, 1);
    if (number >= crew->count)
        return false;
    crew->job(crew->context, number);
    atomic_store_explicit(&crew->done[number], true, memory_order_release);
    return true;
}

static void *work(void *crew)
{
    while (do_next_job(crew))
        continue;
    return NULL;
}

static size_t helpers_for(size_t count)
{
    cpu_set_t cpus;
    const size_t wanted = MIN(count / JOBS_FOR_A_HELPER, MOST_HELPERS);
    /* It fails where there are more CPUs than the set has room for. */
    if (!wanted || sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return wanted;
    return MIN(wanted, (size_t)CPU_COUNT(&cpus) - 1);
}

struct crew *crew_start(size_t count, crew_job *job, void *context)
{
    struct crew *crew = allocate_or_die(sizeof *crew + count * sizeof *crew->done);
    crew->job = job;
    crew->context = context;
    crew->count = count;
    const size_t wanted = helpers_for(count);
    while (crew->helper_count < wanted &&
           pthread_create(&crew->helpers[crew->helper_count], NULL, work, crew) == 0)
        crew->helper_count++;
    return crew;
}

static void join_helpers(struct crew *crew)
{
    while (crew->helper_count)
        pthread_join(crew->helpers[--crew->helper_count], NULL);
}

void crew_await(struct crew *crew, size_t number)
{
    while (!atomic_load_explicit(&crew->done[number], memory_order_acquire)) {
        if (!do_next_job(crew))
            join_helpers(crew);
    }
}

void crew_finish(struct crew *crew)
{
    work(crew);
    join_helpers(crew);
    free(crew);
}

#include "base/parallel.h"

#include "base/error.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

/* The machine has other work to do, and a helper takes as long to start as a few dozen jobs. */
enum { MOST_HELPERS = 3, JOBS_FOR_A_HELPER = 64 };

struct parallel_jobs {
    parallel_job *job;
    void *context;
    size_t count;
    atomic_size_t next;
    pthread_t helpers[MOST_HELPERS];
    size_t helper_count;
    atomic_bool done[];
};

static bool do_next_job(struct parallel_jobs *jobs)
{
    const size_t number = atomic_fetch_add(&jobs->next, 1);
    if (number >= jobs->count)
        return false;
    jobs->job(jobs->context, number);
    atomic_store_explicit(&jobs->done[number], true, memory_order_release);
    return true;
}

static void *work(void *jobs)
{
    while (do_next_job(jobs))
        continue;
    return NULL;
}

static size_t helpers_for(size_t count, size_t spared_cpus)
{
    cpu_set_t cpus;
    const size_t wanted = MIN(count / JOBS_FOR_A_HELPER, MOST_HELPERS);
    /* It fails where there are more CPUs than the set has room for. */
    if (!wanted || sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return wanted;
    const size_t others = (size_t)CPU_COUNT(&cpus) - 1;
    return MIN(wanted, others - MIN(others, spared_cpus));
}

struct parallel_jobs *parallel_start(size_t count, size_t spared_cpus, parallel_job *job,
                                     void *context)
{
    struct parallel_jobs *jobs = allocate_or_die(sizeof *jobs + count * sizeof *jobs->done);
    jobs->job = job;
    jobs->context = context;
    jobs->count = count;
    const size_t wanted = helpers_for(count, spared_cpus);
    while (jobs->helper_count < wanted &&
           pthread_create(&jobs->helpers[jobs->helper_count], NULL, work, jobs) == 0)
        jobs->helper_count++;
    return jobs;
}

static void join_helpers(struct parallel_jobs *jobs)
{
    while (jobs->helper_count)
        pthread_join(jobs->helpers[--jobs->helper_count], NULL);
}

void parallel_await(struct parallel_jobs *jobs, size_t number)
{
    while (!atomic_load_explicit(&jobs->done[number], memory_order_acquire)) {
        if (!do_next_job(jobs))
            join_helpers(jobs);
    }
}

void parallel_finish(struct parallel_jobs *jobs)
{
    work(jobs);
    join_helpers(jobs);
    free(jobs);
}

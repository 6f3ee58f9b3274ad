#include "base/parallel.h"
#include "unit.h"

#include <stdatomic.h>

enum { MOST_JOBS = 5000 };

static void count_run(void *context, size_t number)
{
    atomic_int *runs = context;
    runs[number]++;
}

TEST(each_job_is_done_once_and_before_it_is_used)
{
    static const size_t counts[] = {0, 1, 63, 64, MOST_JOBS};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        atomic_int runs[MOST_JOBS] = {0};
        struct parallel_jobs *jobs = parallel_start(counts[i], 0, count_run, runs);
        for (size_t number = 0; number < counts[i] / 2; number++) {
            parallel_await(jobs, number);
            assert_int_equal(runs[number], 1);
        }
        parallel_finish(jobs);
        for (size_t number = 0; number < MOST_JOBS; number++)
            assert_int_equal(runs[number], number < counts[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_job_is_done_once_and_before_it_is_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "run/roster.h"
#include "unit.h"

/* Whether a watch wants another snapshot of a process that has slept since before its last one. */
static bool is_due(nanoseconds since_snapshot, nanoseconds rest_before_snapshot)
{
    AUTO_ARENA struct arena arena = {0};
    struct watched watched = {.examined_at = clock_now() - since_snapshot};
    watched.motion.latest_run = watched.examined_at - rest_before_snapshot;
    struct roster roster = {0};
    *ARRAY_ADD(&arena, &roster.members) = &watched;
    return roster_rank(&roster, &arena).count;
}

TEST(a_process_that_ran_just_before_its_snapshot_is_soon_due_again)
{
    assert_true(is_due(6 * SECOND, 10 * MILLISECOND));
}

TEST(one_that_had_long_rested_is_left_alone_for_longer)
{
    assert_false(is_due(6 * SECOND, 2 * SECOND));
    assert_true(is_due(31 * SECOND, 2 * SECOND));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_process_that_ran_just_before_its_snapshot_is_soon_due_again),
        cmocka_unit_test(one_that_had_long_rested_is_left_alone_for_longer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

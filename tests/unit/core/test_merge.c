#include "snapshot/merge.h"
#include "unit.h"

/* Frame 2 is a signal's return, which owns nothing; the two before it are on a signal stack. */
static const struct extent frames[] = {{900, 920}, {920, 950}, {950, 950}, {100, 200}, {200, 300}};

#define EXPECT(anchors, ...) expect(anchors, COUNT_OF(anchors), (const size_t[][2]){__VA_ARGS__})

/* Each expectation is a segment and its frame. */
static void expect(const struct anchor *anchors, size_t count, const size_t expected[][2])
{
    struct placement placements[8];
    merge_segments(frames, COUNT_OF(frames), anchors, count, placements);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(placements[i].segment, expected[i][0]);
        assert_int_equal(placements[i].frame, expected[i][1]);
    }
}

TEST(an_address_belongs_to_the_frame_that_starts_at_it)
{
    const struct anchor anchors[] = {{ANCHOR_ADDRESS, 199}, {ANCHOR_ADDRESS, 200}};
    EXPECT(anchors, {0, 3}, {1, 4});
}

TEST(two_runtimes_interleave_across_stacks)
{
    const struct anchor anchors[] = {
        {ANCHOR_ADDRESS, 910}, {ANCHOR_ADDRESS, 250}, {ANCHOR_FRAME, 1}, {ANCHOR_FRAME, 3}};
    EXPECT(anchors, {0, 0}, {2, 1}, {3, 3}, {1, 4});
}

TEST(within_a_frame_lower_addresses_then_earlier_reports_are_inner)
{
    const struct anchor anchors[] = {
        {ANCHOR_ADDRESS, 180}, {ANCHOR_ADDRESS, 120}, {ANCHOR_FRAME, 4}, {ANCHOR_FRAME, 4}};
    EXPECT(anchors, {1, 3}, {0, 3}, {2, 4}, {3, 4});
}

TEST(what_has_no_place_comes_last_in_its_own_order)
{
    const struct anchor anchors[] = {{ANCHOR_ADDRESS, 950},
                                     {ANCHOR_NONE, 0},
                                     {ANCHOR_FRAME, 5},
                                     {ANCHOR_ADDRESS, 300},
                                     {ANCHOR_FRAME, 0}};
    EXPECT(anchors, {4, 0}, {0, MERGE_UNPLACED}, {1, MERGE_UNPLACED}, {2, MERGE_UNPLACED},
           {3, MERGE_UNPLACED});
}

TEST(without_native_frames_nothing_is_placed)
{
    struct placement placement;
    merge_segments(NULL, 0, &(struct anchor){ANCHOR_ADDRESS, 100}, 1, &placement);
    assert_int_equal(placement.frame, MERGE_UNPLACED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_belongs_to_the_frame_that_starts_at_it),
        cmocka_unit_test(two_runtimes_interleave_across_stacks),
        cmocka_unit_test(within_a_frame_lower_addresses_then_earlier_reports_are_inner),
        cmocka_unit_test(what_has_no_place_comes_last_in_its_own_order),
        cmocka_unit_test(without_native_frames_nothing_is_placed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

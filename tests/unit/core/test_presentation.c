#include "base/utf8.h"
#include "elf/demangle.h"
#include "snapshot/view.h"
#include "unit.h"

TEST(only_invalid_bytes_are_repaired)
{
    static const char *const cases[][2] = {
        {"gr\xc3\xbc\xc3\x9f \xf0\x9f\x90\xaa\n", "gr\xc3\xbc\xc3\x9f \xf0\x9f\x90\xaa\n"},
        {"\xff", "\\xff"},
        {"cut \xe2\x82", "cut \\xe2\\x82"},
        {"\xc0\xaf overlong", "\\xc0\\xaf overlong"},
        {"\xed\xa0\x80 surrogate", "\\xed\\xa0\\x80 surrogate"},
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"},
    };
    AUTO_ARENA struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(utf8_repair(&arena, cases[i][0]), cases[i][1]);
}

TEST(a_symbol_that_explodes_stays_mangled)
{
    /* Each template takes the one before it twice. */
    AUTO_ARENA struct arena arena = {0};
    const char *symbol = "_Z1f1AIiiE";
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++) {
        symbol = arena_format(&arena, "%sS_IS%c_S%c_E", symbol, *digit, *digit);
        if (*digit == '0')
            assert_string_equal(demangle(&arena, symbol),
                                "f(A<int, int>, A<A<int, int>, A<int, int> >)");
    }
    assert_string_equal(demangle(&arena, symbol), symbol);
}

/* Each letter is a frame. */
static void expect_recursion(const char *letters, size_t period, size_t count)
{
    AUTO_ARENA struct arena arena = {0};
    frame_array frames = {0};
    for (const char *letter = letters; *letter; letter++) {
        struct frame *frame = ARENA_NEW(&arena, struct frame);
        *frame = (struct frame){.kind = "toy", .function = arena_copy(&arena, letter, 1)};
        *ARRAY_ADD(&arena, &frames) = frame;
    }
    const struct recursion found = view_find_recursion(frames.items, frames.count);
    assert_int_equal(found.period, period);
    assert_int_equal(found.count, count);
}

TEST(recursion_is_folded_by_its_shortest_period)
{
    expect_recursion("aaaaaaaaaaaaaaaab", 1, 16);
    expect_recursion("abcabcabcabcab", 3, 4);
    expect_recursion("aaaaaaabaaaaaaabaaaaaaabaaaaaaab", 8, 4);
    expect_recursion("aaab", 1, 1);
    expect_recursion("baaaaaaaaaaaaaaa", 1, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_invalid_bytes_are_repaired),
        cmocka_unit_test(a_symbol_that_explodes_stays_mangled),
        cmocka_unit_test(recursion_is_folded_by_its_shortest_period),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

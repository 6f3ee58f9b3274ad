#include "python/layout.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static int32_t field_of(struct py_release release, enum py_field field)
{
    struct py_layout layout;
    assert_int_equal(py_layout_load(release, &layout), PY_LAYOUT_KNOWN);
    return layout.at[field];
}

static void patch_releases_fall_on_their_side_of_a_change(void **state)
{
    (void)state;
    assert_int_equal(field_of((struct py_release){3, 7, 0, 0}, GC_HEADER_SIZE), 24);
    assert_int_equal(field_of((struct py_release){3, 7, 3, 0}, GC_HEADER_SIZE), 24);
    assert_int_equal(field_of((struct py_release){3, 7, 4, 0}, GC_HEADER_SIZE), 32);
    assert_int_equal(field_of((struct py_release){3, 7, 99, 0}, GC_HEADER_SIZE), 32);
    assert_int_equal(field_of((struct py_release){3, 10, 5, 0}, TASK_WAITER), 144);
    assert_int_equal(field_of((struct py_release){3, 10, 6, 0}, TASK_WAITER), 152);
}

static void builds_have_their_own_layouts(void **state)
{
    (void)state;
    assert_int_equal(field_of((struct py_release){3, 15, 0, PY_BUILD_STANDARD}, OBJECT_TYPE), 8);
    assert_int_equal(field_of((struct py_release){3, 15, 0, PY_BUILD_FREE_THREADED}, OBJECT_TYPE),
                     24);
    assert_int_equal(field_of((struct py_release){2, 7, 18, PY_BUILD_DEBUG}, OBJECT_TYPE), 24);
    assert_int_equal(field_of((struct py_release){3, 13, 0, 0}, THREAD_CFRAME), PY_ABSENT);
}

static void unknown_releases_are_told_apart(void **state)
{
    (void)state;
    struct py_layout layout;
    assert_int_equal(py_layout_load((struct py_release){3, 99, 0, 0}, &layout), PY_LAYOUT_NEWER);
    assert_int_equal(py_layout_load((struct py_release){3, 5, 9, 0}, &layout), PY_LAYOUT_NONE);
    assert_int_equal(py_layout_load((struct py_release){2, 6, 9, 0}, &layout), PY_LAYOUT_NONE);
    assert_int_equal(py_layout_load((struct py_release){4, 0, 0, 0}, &layout), PY_LAYOUT_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patch_releases_fall_on_their_side_of_a_change),
        cmocka_unit_test(builds_have_their_own_layouts),
        cmocka_unit_test(unknown_releases_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "layout.h"

#include <stddef.h>
#include <string.h>

struct setting {
    enum py_field field;
    int32_t value;
};

struct row {
    struct py_release release;
    struct py_release like; /* an earlier row, which the settings amend */
    const struct setting *settings;
};

/* clang-format off */
#define KEY(major, minor, patch, build) {major, minor, patch, PY_BUILD_##build}
#define NO_KEY {0}
#define ABSENT PY_ABSENT
#define END {PY_FIELD_COUNT, 0}
#define LAYOUT(release, like, ...) {release, like, (const struct setting[]){__VA_ARGS__}},
/* clang-format on */

/* In order of release. */
static const struct row rows[] = {
#include "layouts.inc"
};
static const struct row *const rows_end = rows + sizeof rows / sizeof *rows;

static void apply(const struct row *row, struct py_layout *layout)
{
    for (const struct row *earlier = rows; earlier < row; earlier++)
        if (memcmp(&earlier->release, &row->like, sizeof row->like) == 0)
            apply(earlier, layout);
    for (const struct setting *setting = row->settings; setting->field != PY_FIELD_COUNT; setting++)
        layout->at[setting->field] = setting->value;
}

enum py_layout_match py_layout_load(struct py_release release, struct py_layout *layout)
{
    const struct row *chosen = NULL;
    const struct row *latest = NULL;
    for (const struct row *row = rows; row < rows_end; row++) {
        if (row->release.build != release.build || row->release.major != release.major)
            continue;
        latest = row;
        if (row->release.minor == release.minor &&
            (!chosen || chosen->release.patch < release.patch))
            chosen = row;
    }
    if (!chosen && (!latest || release.minor < latest->release.minor))
        return PY_LAYOUT_NONE;

    for (size_t field = 0; field < PY_FIELD_COUNT; field++)
        layout->at[field] = PY_ABSENT;
    apply(chosen ? chosen : latest, layout);
    return chosen ? PY_LAYOUT_KNOWN : PY_LAYOUT_NEWER;
}

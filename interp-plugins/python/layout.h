/* Where each release of CPython keeps what. tools/layouts/python_probe.c defines the fields. */
#ifndef PYTHON_LAYOUT_H
#define PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

enum py_field {
#include "fields.inc"
    PY_FIELD_COUNT,
};

enum py_build {
    PY_BUILD_STANDARD = 0,
    PY_BUILD_DEBUG = 1,
    PY_BUILD_FREE_THREADED = 2,
    PY_BUILD_FREE_THREADED_DEBUG = PY_BUILD_FREE_THREADED | PY_BUILD_DEBUG,
};

struct py_release {
    uint8_t major;
    uint8_t minor;
    uint8_t patch;
    uint8_t build; /* enum py_build */
};

#define PY_ABSENT INT32_MIN

/* Offsets, sizes and constants; PY_ABSENT where the release has no such thing. */
struct py_layout {
    int32_t at[PY_FIELD_COUNT];
};

enum py_layout_match {
    PY_LAYOUT_KNOWN,
    PY_LAYOUT_NEWER, /* the layout is that of the latest known release */
    PY_LAYOUT_NONE,
};

/* Takes the first row of the same minor version that is not before the release, or its last. */
enum py_layout_match py_layout_load(struct py_release release, struct py_layout *layout);

#endif

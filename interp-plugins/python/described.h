/* The offsets that CPython publishes about itself, which follow changes within a minor version. */
#ifndef PYTHON_DESCRIBED_H
#define PYTHON_DESCRIBED_H

#include "python.h"

/* The start of _Py_DebugOffsets, which is the same in every release that has it (from 3.13). */
struct py_description {
    char cookie[8];
    uint64_t version;
    uint64_t is_free_threaded;
};

bool py_read_description(const struct python *py, struct py_description *description);

/* Amends the layout. False when the runtime's account contradicts it. */
bool py_adopt_runtime_offsets(struct python *py);

/* The same for _asyncio's account, if that is loaded and has one (from 3.14). */
bool py_adopt_asyncio_offsets(struct python *py);

#endif

/* Reads a range of the target's memory in order. After a failure every read gives 0. */
#ifndef V8_CURSOR_H
#define V8_CURSOR_H

#include "v8/heap.h"

enum { V8_CURSOR_BUFFER = 128 };

struct v8_cursor {
    struct pps_host *host;
    struct v8_bytes bytes;
    uint64_t offset; /* of the next byte; may be assigned to */
    bool failed;
    uint64_t buffer_offset;
    uint32_t buffered;
    uint8_t buffer[V8_CURSOR_BUFFER];
};

static inline bool v8_cursor_has_more(const struct v8_cursor *cursor)
{
    return !cursor->failed && cursor->offset < cursor->bytes.size;
}

uint8_t v8_next_byte(struct v8_cursor *cursor);
/* A little-endian number of at most four bytes. */
uint32_t v8_next_fixed(struct v8_cursor *cursor, unsigned size);
/* Seven bits a byte, the lowest first. */
uint64_t v8_next_varint(struct v8_cursor *cursor);

#endif

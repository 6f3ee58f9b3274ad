/* The content of an input as lines of UTF-8, whichever way a text editor or a shell stored them. */
#ifndef INPUT_LINES_H
#define INPUT_LINES_H

#include "input/input.h"

#include <iconv.h>

/* Bytes that grow at the end. A zeroed buffer is empty. */
struct buffer {
    char *bytes;
    size_t size;
    size_t capacity;
};

/* Leaves a NUL after them. */
void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_free(struct buffer *buffer);

/* Without its line ending, and with a NUL after it; it may hold others. */
struct line {
    const char *text;
    size_t size;
    size_t number;
    /* A very long line comes in parts, so that an array on one line need not fit in memory. */
    bool is_continuation;
    bool is_unfinished;
};

struct lines {
    struct input *input;
    struct buffer text; /* read, and not yet handed out from `taken` on */
    size_t taken;
    struct buffer undecoded;
    bool is_wide;
    iconv_t converter;
    struct buffer current;
    struct line line;
};

#define AUTO_LINES CLEANUP(lines_close)

/* Starts at the input's current piece. */
bool lines_open(struct lines *lines, struct input *input, struct error *error);
/* Valid until the next call. NULL at the end. */
const struct line *lines_next(struct lines *lines);
void lines_close(struct lines *lines);

#endif

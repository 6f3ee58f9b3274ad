/*
 * Finding the JSON objects in a file as people keep it: one a line, pretty-printed or in an array,
 * and perhaps tagged and interleaved by a launcher. Only their extents are found here, so that each
 * is parsed alone, damage costs only the one that it hits, and memory follows the largest.
 */
#ifndef INPUT_RECORDS_H
#define INPUT_RECORDS_H

#include "input/input.h"

struct record {
    const char *text;
    size_t size;
    size_t first_line;
    const char *label; /* from its tag, or NULL */
};

struct record_handler {
    /* False stops the search. */
    bool (*found)(void *context, const struct record *record);
    /* is_stray: what was there did not even start as JSON does. */
    void (*damaged)(void *context, size_t line, const char *problem, bool is_stray);
    void *context;
};

bool records_find(struct input *input, const struct record_handler *handler, struct error *error);

#endif

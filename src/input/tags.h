/* What launchers put before the lines that they collect, to say whose they are. */
#ifndef INPUT_TAGS_H
#define INPUT_TAGS_H

#include "base/macros.h"

struct tag {
    size_t size; /* with what parts it from the text; 0 if there is no tag */
    const char *name;
    size_t name_size;
    bool is_open_mpi;
};

/* The tag that a line starts with. No line of JSON looks as if it had one. */
struct tag tag_at(const char *line);

/* Open MPI tags each piece that it reads from a rank, so other tags may follow within the line.
 * The first of those, or NULL. */
const char *tag_find_open_mpi(const char *text, size_t size);

#endif

/* Where the output goes. A file is replaced in one step at the end, or not at all. */
#ifndef RUN_DESTINATION_H
#define RUN_DESTINATION_H

#include "base/arena.h"
#include "base/error.h"

#include <stdio.h>

struct destination {
    FILE *stream;
    const char *name;      /* for messages */
    const char *replaces;  /* NULL when the stream is the destination itself */
    const char *temporary; /* where it goes first */
    bool has_name;         /* whether it is there yet */
    int cause;             /* of the first failed write */
};

/* path is NULL for standard output. */
bool destination_open(struct destination *destination, struct arena *arena, const char *path,
                      struct error *error);

/* For output that is read as it comes: it is added to the file at once. */
bool destination_open_log(struct destination *destination, const char *path, struct error *error);

bool destination_open_stderr(struct destination *destination, struct error *error);

/* For a file that only this user is to read, whatever it replaces. */
bool destination_open_private(struct destination *destination, struct arena *arena,
                              const char *path, struct error *error);

/* False once anything could not be written. */
bool destination_flush(struct destination *destination);

/* Unless keep is set, a file that was to be replaced stays as it was. */
bool destination_close(struct destination *destination, bool keep, struct error *error);

#endif

/* The output formats. A new one is a file that prints it, and a row in formats.c. */
#ifndef FORMAT_FORMATS_H
#define FORMAT_FORMATS_H

#include "aggregate/groups.h"
#include "format/each_call.h"
#include "format/flame.h"
#include "format/pen.h"

struct format {
    const char *name;
    const char *between; /* two snapshots; may be NULL */
    bool has_all_frames; /* whatever the view, since it is narrowed when it is read back */
    bool is_binary;

    /* Either these three... */
    void (*print_snapshot)(const struct pen *pen, const struct snapshot *snapshot);
    void (*print_groups)(const struct pen *pen, const struct groups *groups);
    void (*print_call)(const struct pen *pen, const struct one_call *call);
    /* ...or this one, which gets the counted stacks of the whole run at its end. */
    bool (*print_flame)(FILE *stream, const struct flame_graph *graph, struct error *error);
};

/* The first is the default, and the list ends with a NULL name. */
extern const struct format formats[];

/* NULL if there is none. */
const struct format *format_named(const char *name);

#endif

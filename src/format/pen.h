/* Writing text for people. All that may come from a target goes through here, and is escaped. */
#ifndef FORMAT_PEN_H
#define FORMAT_PEN_H

#include "snapshot/view.h"

#include <stdio.h>

struct pen {
    FILE *stream; /* NULL only measures */
    bool colour;
    enum frame_view view;
    bool brief;       /* no stacks */
    bool all_threads; /* none is folded away */
    bool tasks;       /* all that loops have open is listed */
    bool dated;       /* a heading says when its snapshot was taken */
};

enum ink { INK_PLAIN, INK_HEADING, INK_FAINT, INK_SCRIPT, INK_PLACE, INK_DOUBT, INK_ALARM };

enum pen_base { PEN_DECIMAL = 10, PEN_HEXADECIMAL = 16 };
enum { PEN_LONGEST_PREFIX = 8 };

/* These return the number of characters written. */
size_t pen_text(const struct pen *pen, enum ink ink, const char *text);
size_t pen_format(const struct pen *pen, enum ink ink, const char *format, ...) PRINTF_LIKE(3);
/* For what is on every line, since printf() would take longer than all the rest. */
size_t pen_number(const struct pen *pen, enum ink ink, const char *prefix, uint64_t number,
                  enum pen_base base);

void pen_spaces(const struct pen *pen, size_t count);
void pen_newline(const struct pen *pen);

#endif

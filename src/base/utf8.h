/* Making text of whatever bytes a target holds. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include "base/arena.h"

#include <stdio.h>

/* The length of the character that starts the text, or 0 if it is not valid UTF-8. */
size_t utf8_decode(const char *text, uint32_t *code_point);

/* A copy in which each byte that is not valid UTF-8 reads \xNN. NULL stays NULL. */
const char *utf8_repair(struct arena *arena, const char *text);

/* False for whatever could move the cursor or reorder a line. */
bool utf8_is_printable(uint32_t code_point);

/* Writes text for a terminal, escaping what is not printable.
 * Returns the number of characters written, and only counts them when the stream is NULL. */
size_t utf8_print(FILE *stream, const char *text);

#endif

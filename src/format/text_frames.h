#ifndef FORMAT_TEXT_FRAMES_H
#define FORMAT_TEXT_FRAMES_H

#include "format/pen.h"

/* A stack, a frame a line, with recursion folded. truncated may be NULL. */
void text_print_stack(const struct pen *pen, const frame_array *frames, const char *truncated);

#endif

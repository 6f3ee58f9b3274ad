#include "format/pen.h"

#include "base/utf8.h"

enum { USUAL_LENGTH = 256 };

size_t pen_text(const struct pen *pen, enum ink ink, const char *text)
{
    static const char *const escapes[] = {
        [INK_HEADING] = "\033[1m", [INK_FAINT] = "\033[2m",  [INK_SCRIPT] = "\033[1;32m",
        [INK_PLACE] = "\033[36m",  [INK_DOUBT] = "\033[33m", [INK_ALARM] = "\033[1;31m",
    };
    const char *escape = pen->stream && pen->colour ? escapes[ink] : NULL;
    if (escape)
        fputs_unlocked(escape, pen->stream);
    const size_t width = utf8_print(pen->stream, text);
    if (escape)
        fputs_unlocked("\033[0m", pen->stream);
    return width;
}

size_t pen_format(const struct pen *pen, enum ink ink, const char *format, ...)
{
    char text[USUAL_LENGTH];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (length >= 0 && (size_t)length < sizeof text)
        return pen_text(pen, ink, text);

    AUTO_ARENA struct arena arena = {0};
    va_start(arguments, format);
    const char *long_text = arena_vformat(&arena, format, arguments);
    va_end(arguments);
    return pen_text(pen, ink, long_text);
}

size_t pen_number(const struct pen *pen, enum ink ink, const char *prefix, uint64_t number,
                  enum pen_base base)
{
    char text[PEN_LONGEST_PREFIX + sizeof "18446744073709551615"];
    char *start = text + sizeof text;
    *--start = '\0';
    do
        *--start = "0123456789abcdef"[number % base];
    while (number /= base);
    const size_t length = strnlen(prefix, PEN_LONGEST_PREFIX);
    return pen_text(pen, ink, memcpy(start - length, prefix, length));
}

void pen_spaces(const struct pen *pen, size_t count)
{
    for (size_t i = 0; pen->stream && i < count; i++)
        putc_unlocked(' ', pen->stream);
}

void pen_newline(const struct pen *pen)
{
    if (pen->stream)
        putc_unlocked('\n', pen->stream);
}

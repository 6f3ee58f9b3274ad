#include "base/utf8.h"

enum {
    ASCII_END = 0x80,
    CONTINUATION_BITS = 6,
    CONTINUATION_MARK = 0x80,
    CONTINUATION_MASK = 0x3f,
    SURROGATE_FIRST = 0xd800,
    SURROGATE_LAST = 0xdfff,
    UNICODE_LAST = 0x10ffff,
    BYTE_ESCAPE_LENGTH = sizeof "\\xNN" - 1,
};

size_t utf8_decode(const char *text, uint32_t *code_point)
{
    static const struct {
        unsigned char mark, payload;
        uint32_t smallest;
    } leads[] = {{0x00, 0x7f, 0}, {0xc0, 0x1f, 0x80}, {0xe0, 0x0f, 0x800}, {0xf0, 0x07, 0x10000}};

    const unsigned char *bytes = (const unsigned char *)text;
    for (size_t extra = 0; extra < COUNT_OF(leads); extra++) {
        if ((bytes[0] & ~leads[extra].payload) != leads[extra].mark)
            continue;
        uint32_t value = bytes[0] & leads[extra].payload;
        for (size_t i = 1; i <= extra; i++) {
            if ((bytes[i] & ~CONTINUATION_MASK) != CONTINUATION_MARK)
                return 0;
            value = value << CONTINUATION_BITS | (bytes[i] & CONTINUATION_MASK);
        }
        if (value < leads[extra].smallest || value > UNICODE_LAST ||
            (value >= SURROGATE_FIRST && value <= SURROGATE_LAST))
            return 0;
        *code_point = value;
        return extra + 1;
    }
    return 0;
}

static size_t valid_prefix(const char *text)
{
    size_t length = 0;
    for (size_t step = 1; text[length] && step; length += step) {
        uint32_t ignored;
        step = (unsigned char)text[length] < ASCII_END ? 1 : utf8_decode(text + length, &ignored);
    }
    return length;
}

const char *utf8_repair(struct arena *arena, const char *text)
{
    if (!text)
        return NULL;
    const size_t valid = valid_prefix(text);
    char *copy = arena_allocate(arena, valid + strlen(text + valid) * BYTE_ESCAPE_LENGTH + 1);
    char *out = copy;
    for (size_t run = valid;; run = valid_prefix(text)) {
        out = mempcpy(out, text, run);
        text += run;
        if (!*text)
            return copy;
        out += snprintf(out, BYTE_ESCAPE_LENGTH + 1, "\\x%02x", (unsigned char)*text++);
    }
}

bool utf8_is_printable(uint32_t code_point)
{
    static const struct {
        uint32_t first, last;
    } controls[] = {
        {0x0000, 0x001f}, /* C0 */
        {0x007f, 0x009f}, /* DEL and C1 */
        {0x061c, 0x061c}, /* Arabic letter mark */
        {0x200e, 0x200f}, /* direction marks */
        {0x2028, 0x202e}, /* line separators, direction overrides */
        {0x2066, 0x2069}, /* direction isolates */
    };
    for (size_t i = 0; i < COUNT_OF(controls) && code_point >= controls[i].first; i++) {
        if (code_point <= controls[i].last)
            return false;
    }
    return true;
}

static size_t print_escape(FILE *stream, uint32_t value)
{
    char escape[sizeof "\\uNNNNNNNN"];
    if (value == '\n' || value == '\t' || value == '\r')
        snprintf(escape, sizeof escape, "\\%c", value == '\n' ? 'n' : value == '\t' ? 't' : 'r');
    else if (value <= UINT8_MAX)
        snprintf(escape, sizeof escape, "\\x%02x", value);
    else
        snprintf(escape, sizeof escape, "\\u%04x", value);
    if (stream)
        fputs_unlocked(escape, stream);
    return strlen(escape);
}

size_t utf8_print(FILE *stream, const char *text)
{
    size_t characters = 0;
    while (*text) {
        const char *run = text;
        for (; *text >= ' ' && *text <= '~'; text++)
            characters++;
        uint32_t code_point = 0;
        size_t length = 0;
        while (*text && (length = utf8_decode(text, &code_point)) &&
               utf8_is_printable(code_point)) {
            text += length;
            characters++;
        }
        if (stream)
            fwrite_unlocked(run, 1, (size_t)(text - run), stream);
        if (*text) {
            characters += print_escape(stream, length ? code_point : (unsigned char)*text);
            text += length ? length : 1;
        }
    }
    return characters;
}

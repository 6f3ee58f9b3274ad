#include "input/lines.h"

#define LONGEST_PART (256 * KIB)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { UTF16_UNIT = 2, CONVERSION_SIZE = 4096 };

void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    if (!buffer->bytes || size >= buffer->capacity - buffer->size) {
        buffer->capacity = MAX(buffer->size + size + 1, buffer->capacity * 2);
        char *larger = realloc(buffer->bytes, buffer->capacity);
        if (!larger)
            die_out_of_memory();
        buffer->bytes = larger;
    }
    *(char *)mempcpy(buffer->bytes + buffer->size, bytes, size) = '\0';
    buffer->size += size;
}

static void buffer_drop_start(struct buffer *buffer, size_t size)
{
    buffer->size -= size;
    memmove(buffer->bytes, buffer->bytes + size, buffer->size + 1);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

/* Windows PowerShell stores whatever it redirects in UTF-16. */
static const char *wide_encoding_of(const unsigned char *start, size_t size)
{
    if (size >= UTF16_UNIT && memcmp(start, "\xff\xfe", UTF16_UNIT) == 0)
        return "UTF-16LE";
    if (size >= UTF16_UNIT && memcmp(start, "\xfe\xff", UTF16_UNIT) == 0)
        return "UTF-16BE";
    return NULL;
}

static void convert_piece(struct lines *lines)
{
    buffer_append(&lines->undecoded, lines->input->piece, lines->input->piece_size);
    char *in = lines->undecoded.bytes;
    size_t in_left = lines->undecoded.size;
    for (int cause = E2BIG; cause == E2BIG || cause == EILSEQ;) {
        char converted[CONVERSION_SIZE];
        char *out = converted;
        size_t room = sizeof converted;
        cause = iconv(lines->converter, &in, &in_left, &out, &room) == (size_t)-1 ? errno : 0;
        buffer_append(&lines->text, converted, sizeof converted - room);
        if (cause == EILSEQ) {
            /* No JSON has a NUL, so the line will count as damaged. */
            buffer_append(&lines->text, "", 1);
            in += UTF16_UNIT;
            in_left -= UTF16_UNIT;
        }
    }
    buffer_drop_start(&lines->undecoded, lines->undecoded.size - in_left);
}

static void take_piece(struct lines *lines)
{
    if (lines->is_wide)
        convert_piece(lines);
    else
        buffer_append(&lines->text, lines->input->piece, lines->input->piece_size);
}

bool lines_open(struct lines *lines, struct input *input, struct error *error)
{
    *lines = (struct lines){.input = input};
    const char *encoding = wide_encoding_of(input->piece, input->piece_size);
    if (encoding && (intptr_t)(lines->converter = iconv_open("UTF-8", encoding)) == -1)
        return FAIL(error, "this is %s, which the C library cannot convert here; save it as UTF-8",
                    encoding);
    lines->is_wide = encoding;
    take_piece(lines);
    return true;
}

void lines_close(struct lines *lines)
{
    if (lines->is_wide)
        iconv_close(lines->converter);
    buffer_free(&lines->text);
    buffer_free(&lines->undecoded);
    buffer_free(&lines->current);
}

static bool read_more(struct lines *lines)
{
    buffer_drop_start(&lines->text, lines->taken);
    lines->taken = 0;
    if (!input_next(lines->input))
        return false;
    take_piece(lines);
    return true;
}

/* How much of the text is the next line, with its ending, or the next part of it. */
static size_t measure_line(struct lines *lines, bool *is_unfinished)
{
    for (;;) {
        const char *start = lines->text.bytes + lines->taken;
        const size_t left = lines->text.size - lines->taken;
        const char *end = memchr(start, '\n', left);
        *is_unfinished = !end && left >= LONGEST_PART;
        /* Not within a launcher's tag or a line ending. */
        if (*is_unfinished && !(end = memrchr(start, '}', left)))
            return left;
        if (end)
            return (size_t)(end + 1 - start);
        if (!read_more(lines))
            return left;
    }
}

const struct line *lines_next(struct lines *lines)
{
    struct line *line = &lines->line;
    line->is_continuation = line->is_unfinished;
    line->number += !line->is_continuation;
    size_t size = measure_line(lines, &line->is_unfinished);
    if (!size)
        return NULL;
    const char *start = lines->text.bytes + lines->taken;
    lines->taken += size;

    /* Files that were joined have one each. */
    if (!line->is_continuation && starts_with(start, BYTE_ORDER_MARK)) {
        start += strlen(BYTE_ORDER_MARK);
        size -= strlen(BYTE_ORDER_MARK);
    }
    while (size && (start[size - 1] == '\n' || start[size - 1] == '\r'))
        size--;
    lines->current.size = 0;
    buffer_append(&lines->current, start, size);
    line->text = lines->current.bytes;
    line->size = size;
    return line;
}

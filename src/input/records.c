#include "input/records.h"

#include "base/array.h"
#include "base/table.h"
#include "input/lines.h"
#include "input/tags.h"

#include <stdio.h>

/* Several times a stack of a million frames. */
#define LARGEST_RECORD (1 * GIB)
#define CUT_SHORT "the snapshot that starts here is cut short or damaged"
/* White space, what an array puts around them, and the separator of RFC 7464. */
#define BETWEEN_RECORDS " \t\r[],\x1e"
#define USUAL_START "{\"schema\""

enum { LONGEST_QUOTE = 60 };

/* The text under one tag. */
struct channel {
    const char *label; /* NULL for the text without a tag */
    struct buffer record;
    size_t depth; /* 0 between records */
    bool in_string;
    bool after_backslash;
    size_t first_line;
    size_t array_line;   /* on which the array that is still open began, or 0 */
    size_t indent;       /* of the line on which the latest record began */
    bool is_spread;      /* that record began with a brace alone: it is pretty-printed */
    size_t stray_line;   /* the latest that was reported */
    bool skips_the_rest; /* of a record that was reported */
};

struct finder {
    const struct record_handler *handler;
    struct arena arena;
    struct table by_tag;
    ARRAY(struct channel *) channels;
    struct channel untagged;
    struct channel *current;
    bool is_open_mpi;
    size_t line;
    size_t indent;
    bool stopped;
};

static void report(struct finder *finder, size_t line, const char *problem, bool is_stray)
{
    finder->handler->damaged(finder->handler->context, line, problem, is_stray);
}

static void forget_record(struct channel *channel)
{
    buffer_free(&channel->record);
    channel->depth = 0;
    channel->in_string = channel->after_backslash = false;
}

static void abandon(struct finder *finder, struct channel *channel, const char *problem)
{
    if (channel->depth)
        report(finder, channel->first_line, problem, false);
    forget_record(channel);
}

static void deliver(struct finder *finder, struct channel *channel)
{
    const struct record record = {channel->record.bytes, channel->record.size, channel->first_line,
                                  channel->label};
    finder->stopped = !finder->handler->found(finder->handler->context, &record);
    forget_record(channel);
}

/* Returns how much of the text belongs to the record. */
static size_t extend_record(struct finder *finder, struct channel *channel, const char *text,
                            size_t size)
{
    size_t used = 0;
    do {
        const char byte = text[used++];
        if (channel->in_string) {
            channel->in_string = channel->after_backslash || byte != '"';
            channel->after_backslash = !channel->after_backslash && byte == '\\';
        } else {
            channel->in_string = byte == '"';
            channel->depth += byte == '{';
            channel->depth -= byte == '}';
        }
    } while (channel->depth && used < size);

    buffer_append(&channel->record, text, used);
    if (!channel->depth) {
        deliver(finder, channel);
    } else if (channel->record.size > LARGEST_RECORD) {
        abandon(finder, channel, "the snapshot that starts here is larger than 1 GiB");
        channel->skips_the_rest = true;
    }
    return used;
}

static void report_stray(struct finder *finder, struct channel *channel, const char *text,
                         size_t size)
{
    char problem[ERROR_MESSAGE_SIZE];
    snprintf(problem, sizeof problem, "this is not part of a snapshot: %s%s%.*s%s",
             channel->label ? channel->label : "", channel->label ? ": " : "",
             (int)MIN(size, LONGEST_QUOTE), text, size > LONGEST_QUOTE ? "..." : "");
    if (channel->stray_line != finder->line)
        report(finder, finder->line, problem, true);
    channel->stray_line = finder->line;
}

/* Returns how much to skip of text that is not JSON. */
static size_t skip_stray(struct finder *finder, struct channel *channel, const char *text,
                         size_t size)
{
    const char *start = memmem(text, size, USUAL_START, strlen(USUAL_START));
    const size_t skipped = start ? (size_t)(start - text) : size;
    /* A prefix, such as a log's time stamp, is harmless. The remains of a snapshot are not. */
    const bool is_prefix = start && !memchr(text, '"', skipped) && !memchr(text, '}', skipped);
    if (!is_prefix && !channel->skips_the_rest)
        report_stray(finder, channel, text, skipped);
    /* One report is enough for all the lines of a pretty-printed object that has lost its start. */
    if (start) {
        channel->skips_the_rest = false;
    } else if (!channel->skips_the_rest && *text == '"' && finder->indent) {
        channel->skips_the_rest = true;
        channel->indent = channel->is_spread ? channel->indent : finder->indent - 1;
        channel->is_spread = true;
    }
    return skipped;
}

static void take_text(struct finder *finder, const char *text, size_t size)
{
    struct channel *channel = finder->current;
    for (size_t used; size && !finder->stopped; text += used, size -= used) {
        if (channel->depth) {
            used = extend_record(finder, channel, text, size);
        } else if (*text && strchr(BETWEEN_RECORDS, *text)) {
            /* A bracket before anything else starts a prefix, such as a log's time stamp. */
            if (*text == '[' && (size == 1 || text[1] == '{'))
                channel->array_line = finder->line;
            else if (*text == ']')
                channel->array_line = 0;
            used = 1;
        } else if (*text == '{' && (!channel->skips_the_rest || starts_with(text, USUAL_START))) {
            channel->skips_the_rest = false;
            channel->first_line = finder->line;
            channel->indent = finder->indent;
            channel->is_spread = 1 + strspn(text + 1, " \t") >= size;
            used = extend_record(finder, channel, text, size);
        } else {
            used = skip_stray(finder, channel, text, size);
        }
    }
}

/* Whether a line begins a record whatever came before, which is how damage ends. Launchers break
 * long lines anywhere, so under a tag it takes more than a brace. */
static bool begins_record(const struct finder *finder, const char *text, size_t size)
{
    const struct channel *channel = finder->current;
    if (finder->indent > channel->indent || finder->indent >= size || text[finder->indent] != '{')
        return false;
    const bool is_alone = finder->indent + 1 == size;
    return !channel->label || (is_alone && channel->is_spread) ||
           starts_with(text + finder->indent, USUAL_START);
}

static struct channel *channel_for(struct finder *finder, const char *line, const struct tag *tag)
{
    if (!tag->size)
        return &finder->untagged;
    struct channel *channel = table_get(&finder->by_tag, tag->size, hash_bytes(line, tag->size));
    if (!channel) {
        channel = ARENA_NEW(&finder->arena, struct channel);
        channel->label = arena_copy(&finder->arena, tag->name, tag->name_size);
        *table_cell(&finder->by_tag, &finder->arena, tag->size, hash_bytes(line, tag->size)) =
            channel;
        *ARRAY_ADD(&finder->arena, &finder->channels) = channel;
    }
    return channel;
}

/* Takes the tag that the text starts with, if any, and returns its size. */
static size_t begin_piece(struct finder *finder, const char *text, size_t size)
{
    const struct tag tag = tag_at(text);
    struct channel *channel = finder->current = channel_for(finder, text, &tag);
    finder->is_open_mpi = tag.is_open_mpi;
    finder->indent = strspn(text + tag.size, " \t");
    if (begins_record(finder, text + tag.size, size - tag.size)) {
        abandon(finder, channel, CUT_SHORT);
        channel->skips_the_rest = false;
    }
    return tag.size;
}

static void take_line(struct finder *finder, const struct line *line)
{
    const char *end = line->text + line->size;
    finder->line = line->number;
    const char *text =
        line->text + (line->is_continuation ? 0 : begin_piece(finder, line->text, line->size));
    for (const char *tag;
         finder->is_open_mpi && (tag = tag_find_open_mpi(text, (size_t)(end - text)));) {
        take_text(finder, text, (size_t)(tag - text));
        text = tag + begin_piece(finder, tag, (size_t)(end - tag));
    }
    take_text(finder, text, (size_t)(end - text));

    /* Under a tag, the line break may be the launcher's, in the middle of a word. */
    struct channel *channel = finder->current;
    if (!line->is_unfinished && channel->depth && !channel->label) {
        buffer_append(&channel->record, "\n", 1);
        channel->in_string = channel->after_backslash = false;
    }
}

bool records_find(struct input *input, const struct record_handler *handler, struct error *error)
{
    AUTO_LINES struct lines lines = {0};
    if (!lines_open(&lines, input, error))
        return false;
    struct finder finder = {.handler = handler};
    finder.current = &finder.untagged;
    *ARRAY_ADD(&finder.arena, &finder.channels) = &finder.untagged;
    for (const struct line *line; !finder.stopped && (line = lines_next(&lines));)
        take_line(&finder, line);
    ARRAY_EACH (channel, &finder.channels) {
        if (finder.stopped)
            forget_record(*channel);
        else if ((*channel)->array_line && !(*channel)->depth && !(*channel)->skips_the_rest)
            report(&finder, (*channel)->array_line, "the array that starts here is cut short",
                   false);
        abandon(&finder, *channel, CUT_SHORT);
    }
    arena_free(&finder.arena);
    return true;
}

#include "capture/script_frames.h"

#define LARGEST_SOURCE_FILE (32 * MIB)
#define MOST_SOURCE_BYTES (256 * MIB)

enum { LONGEST_SOURCE_LINE = 200 };

/* The lines of a file, or none if the target's user may not read it. */
static const string_array *source_lines(struct snapshot_builder *builder, const char *path)
{
    void **cell = table_text_cell(&builder->source_files, builder->scratch, path);
    if (*cell)
        return *cell;
    string_array *lines = *cell = ARENA_NEW(builder->scratch, string_array);
    size_t size = 0;
    char *text = target_read_file(
        builder->capture->target, builder->scratch, path,
        MIN(LARGEST_SOURCE_FILE, MOST_SOURCE_BYTES - builder->source_bytes), &size);
    builder->source_bytes += size;

    for (char *line; (line = strsep(&text, "\n"));) {
        line += strspn(line, " \t");
        size_t length = strlen(line);
        while (length && strchr(" \t\r", line[length - 1]))
            length--;
        line[length] = '\0';
        if (length > LONGEST_SOURCE_LINE) {
            size_t cut = LONGEST_SOURCE_LINE - strlen("...");
            for (uint32_t ignored; cut && !utf8_decode(line + cut, &ignored);)
                cut--;
            memcpy(line + cut, "...", sizeof "...");
        }
        *ARRAY_ADD(builder->scratch, lines) = line;
    }
    return lines;
}

/* NULL for an empty one. */
static const char *quoted_line(struct snapshot_builder *builder, const char *given,
                               const char *file, uint32_t line)
{
    if (!builder->capture->options->source)
        return NULL;
    if (!given && file && line) {
        const string_array *lines = source_lines(builder, file);
        given = line <= lines->count ? lines->items[line - 1] : NULL;
    }
    return given && *given ? builder_text(builder, given) : NULL;
}

static const struct frame *convert(struct snapshot_builder *builder,
                                   const struct script_frame *script, uint32_t extra_flags)
{
    const struct pps_frame *given = &script->public;
    struct frame *frame = ARENA_NEW(builder->arena, struct frame);
    *frame = (struct frame){
        .kind = builder_text(builder, given->kind ? given->kind : "script"),
        .function = builder_text(builder, given->function),
        .place = {builder_text(builder, given->file), given->line, given->column},
        .flags = extra_flags | (given->flags & PPS_FRAME_INTERNAL ? FRAME_INTERNAL : 0) |
                 (given->flags & PPS_FRAME_INLINED ? FRAME_INLINED : 0) |
                 (given->flags & PPS_FRAME_APPROXIMATE ? FRAME_APPROXIMATE : 0) |
                 (given->flags & PPS_FRAME_LIBRARY ? FRAME_LIBRARY : 0) |
                 (given->flags & PPS_FRAME_HANDLER ? FRAME_HANDLER : 0) |
                 (given->flags & PPS_FRAME_BY_LINE ? FRAME_BY_LINE : 0) |
                 (given->flags & PPS_FRAME_UNDECODED ? FRAME_UNDECODED : 0),
        .tier = builder_text(builder, given->tier),
        .detail = builder_text(builder, given->detail),
        .interpreter = builder_text(builder, given->interpreter),
        .qualified = builder_text(builder, given->qualified),
        .source_line = quoted_line(builder, given->source_line, given->file, given->line),
        .original_source_line = quoted_line(builder, given->original_source_line,
                                            given->original_file, given->original_line),
        .original = {builder_text(builder, given->original_file), given->original_line,
                     given->original_column},
    };
    if (script->locals.count)
        ARRAY_RESERVE(builder->arena, &frame->locals, script->locals.count);
    ARRAY_EACH (local, &script->locals) {
        *ARRAY_ADD(builder->arena, &frame->locals) =
            (struct local){builder_text(builder, local->name), builder_text(builder, local->value),
                           local->is_argument};
    }
    return frame;
}

/* Threads of a pool and levels of a recursion repeat their frames, so each is stored once. Only
 * the addresses of the strings are compared, which is cheap and never wrong. */
static const struct frame *shared(struct snapshot_builder *builder,
                                  const struct script_frame *script, uint32_t extra_flags)
{
    struct memo {
        const struct pps_frame *given;
        const struct frame *frame;
    };
    if (script->locals.count)
        return convert(builder, script, extra_flags);
    const struct pps_frame *given = &script->public;
    /* A recursion may take turns between tiers, or between a frame and one inlined into it. */
    const uint64_t variant =
        hash_mix(hash_mix(hash_mix(0, extra_flags), given->flags), (uintptr_t)given->tier);
    void **cell = table_cell(&builder->script_frames, builder->scratch,
                             hash_mix(hash_mix(variant, given->line), given->column),
                             (uintptr_t)given->function);
    struct memo *memo = *cell;
    if (!memo)
        *cell = memo = ARENA_NEW(builder->scratch, struct memo);
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): zeroed
    if (!memo->given || memcmp(memo->given, given, sizeof *given) != 0 ||
        (memo->frame->flags & FRAME_UNPLACED) != extra_flags)
        *memo = (struct memo){given, convert(builder, script, extra_flags)};
    return memo->frame;
}

void script_frames_append(struct snapshot_builder *builder, const struct pps_stack *stack,
                          uint32_t extra_flags, frame_array *frames)
{
    ARRAY_EACH (each, &stack->frames) {
        struct script_frame *script = *each;
        if (!script->in_snapshot || (script->in_snapshot->flags & FRAME_UNPLACED) != extra_flags)
            script->in_snapshot = shared(builder, script, extra_flags);
        *ARRAY_ADD(builder->arena, frames) = script->in_snapshot;
    }
}

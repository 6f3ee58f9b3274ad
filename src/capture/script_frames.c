#include "capture/script_frames.h"

#define LARGEST_SOURCE_FILE (32 * MIB)
#define MOST_SOURCE_BYTES (256 * MIB)

enum { LONGEST_SOURCE_LINE = 200 };

/* The lines of a file, or none if the target's user may not read it. */
static const string_array *source_lines(struct assembly *assembly, const char *path)
{
    void **cell = table_text_cell(&assembly->source_files, assembly->scratch, path);
    if (*cell)
        return *cell;
    string_array *lines = *cell = ARENA_NEW(assembly->scratch, string_array);
    size_t size = 0;
    char *text = target_read_file(
        assembly->capture->target, assembly->scratch, path,
        MIN(LARGEST_SOURCE_FILE, MOST_SOURCE_BYTES - assembly->source_bytes), &size);
    assembly->source_bytes += size;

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
        *ARRAY_ADD(assembly->scratch, lines) = line;
    }
    return lines;
}

static const char *source_line_of(struct assembly *assembly, const struct pps_frame *frame)
{
    if (frame->source_line || !frame->file || !frame->line)
        return frame->source_line;
    const string_array *lines = source_lines(assembly, frame->file);
    return frame->line <= lines->count ? lines->items[frame->line - 1] : NULL;
}

static const struct frame *convert(struct assembly *assembly, const struct script_frame *script,
                                   uint32_t extra_flags)
{
    const struct pps_frame *given = &script->public;
    const char *source_line =
        assembly->capture->options->source ? source_line_of(assembly, given) : NULL;
    struct frame *frame = ARENA_NEW(assembly->arena, struct frame);
    *frame = (struct frame){
        .kind = assembly_text(assembly, given->kind ? given->kind : "script"),
        .function = assembly_text(assembly, given->function),
        .place = {assembly_text(assembly, given->file), given->line, given->column},
        .flags = extra_flags | (given->flags & PPS_FRAME_INTERNAL ? FRAME_INTERNAL : 0) |
                 (given->flags & PPS_FRAME_INLINED ? FRAME_INLINED : 0) |
                 (given->flags & PPS_FRAME_APPROXIMATE ? FRAME_APPROXIMATE : 0) |
                 (given->flags & PPS_FRAME_UNDECODED ? FRAME_UNDECODED : 0),
        .tier = assembly_text(assembly, given->tier),
        .detail = assembly_text(assembly, given->detail),
        .interpreter = assembly_text(assembly, given->interpreter),
        .source_line = source_line && *source_line ? assembly_text(assembly, source_line) : NULL,
        .original = {assembly_text(assembly, given->original_file), given->original_line,
                     given->original_column},
    };
    if (script->locals.count)
        ARRAY_RESERVE(assembly->arena, &frame->locals, script->locals.count);
    ARRAY_EACH (local, &script->locals) {
        *ARRAY_ADD(assembly->arena, &frame->locals) =
            (struct local){assembly_text(assembly, local->name),
                           assembly_text(assembly, local->value), local->is_argument};
    }
    return frame;
}

/* Threads of a pool and levels of a recursion repeat their frames, so each is stored once. Only
 * the addresses of the strings are compared, which is cheap and never wrong. */
static const struct frame *shared(struct assembly *assembly, const struct script_frame *script,
                                  uint32_t extra_flags)
{
    struct memo {
        const struct pps_frame *given;
        const struct frame *frame;
    };
    if (script->locals.count)
        return convert(assembly, script, extra_flags);
    const struct pps_frame *given = &script->public;
    void **cell = table_cell(&assembly->script_frames, assembly->scratch,
                             hash_mix(hash_mix(extra_flags, given->line), given->column),
                             (uintptr_t)given->function);
    struct memo *memo = *cell;
    if (!memo)
        *cell = memo = ARENA_NEW(assembly->scratch, struct memo);
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): zeroed
    if (!memo->given || memcmp(memo->given, given, sizeof *given) != 0 ||
        (memo->frame->flags & FRAME_UNPLACED) != extra_flags)
        *memo = (struct memo){given, convert(assembly, script, extra_flags)};
    return memo->frame;
}

void script_frames_append(struct assembly *assembly, const struct pps_stack *stack,
                          uint32_t extra_flags, frame_array *frames)
{
    ARRAY_EACH (each, &stack->frames) {
        struct script_frame *script = *each;
        if (!script->in_snapshot || (script->in_snapshot->flags & FRAME_UNPLACED) != extra_flags)
            script->in_snapshot = shared(assembly, script, extra_flags);
        *ARRAY_ADD(assembly->arena, frames) = script->in_snapshot;
    }
}

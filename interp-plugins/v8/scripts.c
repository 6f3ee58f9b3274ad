#include "v8/scripts.h"

#include "v8/map_files.h"
#include "v8/tables.h"

/* Fields of a Script that follow others. */
enum {
    NAME_TO_LINE_OFFSET = PPS_WORD,
    NAME_TO_COLUMN_OFFSET = 2 * PPS_WORD,
    NAME_TO_ID = 6 * PPS_WORD,
    FLAGS_TO_SOURCE_URL = PPS_WORD,
    FLAGS_TO_MAP_URL = 2 * PPS_WORD,
    COMPILED_BY_EVAL = 1,
};

struct v8_position {
    struct v8_position *next;
    struct pps_frame *frame;
    struct v8_script *script;
    uint32_t offset;
};

static const char scripts;
static const char line_indexes;
static const char positions;

static uint32_t smi_or_zero(const struct v8 *v8, struct v8_object object, int64_t offset)
{
    int32_t value;
    return v8_smi_field(v8, object, offset, &value) ? (uint32_t)value : 0;
}

bool v8_is_library(const char *file)
{
    return pps_starts_with(file, "node:") || strstr(file, "/node_modules/");
}

/* Nearly every package has maps, and few of their users want to wait for them. */
static bool wants_map(const struct pps_host *host, const struct v8_script *script)
{
    return (host->wants & PPS_WANT_SOURCE) || !v8_is_library(script->name);
}

static struct v8_script *read_script(const struct v8 *v8, struct v8_object object, int32_t tid)
{
    struct v8_script *script = pps_allocate(v8->host, 1, sizeof *script);
    const int64_t name = v8->is.script.name;
    const int64_t flags = v8->release->script_flags;

    /* A sourceURL comment replaces the embedder's name and offsets. */
    script->name = v8_string(v8, v8_field(v8, object, flags + FLAGS_TO_SOURCE_URL));
    if (!script->name || !*script->name) {
        script->name = v8_string(v8, v8_field(v8, object, name));
        script->origin.line = smi_or_zero(v8, object, name + NAME_TO_LINE_OFFSET);
        script->origin.column = smi_or_zero(v8, object, name + NAME_TO_COLUMN_OFFSET);
    }
    if (!script->name || !*script->name)
        script->name = "<anonymous>";
    script->is_eval = smi_or_zero(v8, object, flags) & COMPILED_BY_EVAL;
    script->source = v8_text_hold(v8, v8_field(v8, object, v8->is.script.source));
    /* A later Worker may get the same addresses, and numbers its scripts from the start again. */
    script->id = smi_or_zero(v8, object, name + NAME_TO_ID);
    script->identity =
        pps_hash(pps_hash(pps_hash(0, script->source.length), (uint32_t)tid), script->id);
    if (wants_map(v8->host, script))
        script->map_url = v8_text_hold(v8, v8_field(v8, object, flags + FLAGS_TO_MAP_URL));
    return script;
}

struct v8_script *v8_script(const struct v8 *v8, struct v8_object object, int32_t tid)
{
    void **cell = pps_cell(v8->host, &scripts, object.address);
    const struct v8_script *known = *cell;
    /* After the pause, another script may have been moved to its place. */
    if (!known || known->id != smi_or_zero(v8, object, v8->is.script.name + NAME_TO_ID))
        *cell = read_script(v8, object, tid);
    return *cell;
}

void v8_place_frame(struct v8 *v8, struct pps_frame *frame, struct v8_script *script,
                    int32_t offset)
{
    if (!*frame->function)
        frame->function = script->is_eval ? "eval" : "<anonymous>";
    frame->file = script->name;
    if (v8_is_library(script->name))
        frame->flags |= PPS_FRAME_LIBRARY;
    if (offset == V8_NO_POSITION || v8->release_is_guessed)
        frame->flags |= PPS_FRAME_APPROXIMATE;
    if (offset == V8_NO_POSITION)
        return;
    struct v8_position *position = pps_allocate(v8->host, 1, sizeof *position);
    *position = (struct v8_position){v8->positions, frame, script, (uint32_t)offset};
    v8->positions = position;
}

/* A large source is scanned once however many samples are taken. */
static struct v8_line_index *line_index(struct pps_host *host, const struct v8_script *script)
{
    if (script->source.copy)
        return v8_line_index_new(host, PPS_FOR_SNAPSHOT, script->source.length);
    struct kept {
        uint64_t length;
        struct v8_line_index *index;
    };
    void **cell = host->cell(host, PPS_FOR_TARGET, &line_indexes,
                             pps_hash(script->identity, script->source.address));
    struct kept *kept = *cell;
    if (!kept || kept->length != script->source.length) {
        *cell = kept = host->allocate(host, PPS_FOR_TARGET, sizeof *kept);
        kept->length = script->source.length;
        kept->index = v8_line_index_new(host, PPS_FOR_TARGET, kept->length);
    }
    return kept->index;
}

static void finish_position(struct pps_host *host, const struct v8_position *position)
{
    struct v8_script *script = position->script;
    struct pps_frame *frame = position->frame;
    struct v8_location location;
    if (!script->lines)
        script->lines = line_index(host, script);
    if (!v8_locate(host, &script->source, script->lines, position->offset, &location)) {
        host->warn(host, "v8-source", "the source of %s cannot be read, so lines are missing",
                   script->name);
        return;
    }
    const int32_t line = (int32_t)(1 + location.line + script->origin.line);
    const int32_t column =
        (int32_t)(1 + location.column + (location.line == 0 ? script->origin.column : 0));
    if (line > 0 && column > 0) {
        frame->line = line;
        frame->column = column;
    }
    if (host->wants & PPS_WANT_SOURCE)
        frame->source_line = v8_line_text(host, &script->source, position->offset, location.column);
    if (!script->map_sought && wants_map(host, script))
        script->map = v8_load_source_map(host, script->name, &script->map_url, script->identity);
    script->map_sought = true;
    if (script->map)
        v8_apply_source_map(host, script->map, location, frame);
}

void v8_finish_positions(struct v8 *v8)
{
    struct pps_host *host = v8->host;
    for (const struct v8_position *position = v8->positions; position; position = position->next) {
        /* A deep recursion has thousands of frames at a few positions. */
        void **cell = pps_cell(
            host, &positions, pps_hash(pps_hash(0, (uintptr_t)position->script), position->offset));
        const struct v8_position *same = *cell;
        if (!same || same->script != position->script || same->offset != position->offset) {
            finish_position(host, position);
            *cell = (void *)position;
            continue;
        }
        struct pps_frame *frame = position->frame;
        frame->line = same->frame->line;
        frame->column = same->frame->column;
        frame->source_line = same->frame->source_line;
        frame->original_file = same->frame->original_file;
        frame->original_line = same->frame->original_line;
        frame->original_column = same->frame->original_column;
        frame->original_source_line = same->frame->original_source_line;
    }
    v8->positions = NULL;
}

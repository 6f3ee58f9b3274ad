#include "frame.h"

#include <string.h>

enum { FIRST_CAPACITY = 8, MOST_FRAMES = 1 << 22 };

/* A folder named for a release, as in lib/python3.13t/ or lib/python311.zip/. */
static bool is_below_release_folder(const char *file, const char *start)
{
    const char *found = strstr(file, start);
    const char *release = found ? found + strlen(start) : "";
    return *release >= '0' && *release <= '9';
}

static bool is_library_file(const char *file)
{
    return pps_starts_with(file, "<frozen ") || is_below_release_folder(file, "/lib/python") ||
           is_below_release_folder(file, "/lib64/python") || strstr(file, "/site-packages/") ||
           strstr(file, "/dist-packages/");
}

struct py_code *py_code_at(struct python *py, uint64_t address)
{
    static const char codes = 0;
    void **cached = pps_cell(py->host, &codes, address);
    if (*cached || py_kind_of(py, address) != PY_CODE)
        return *cached;

    struct py_code code = {
        .address = address,
        .name = py_text(py, pps_word(py, address, CODE_NAME)),
        .file = py_text(py, pps_word(py, address, CODE_FILE)),
        .first_line = pps_int(py, address, CODE_FIRST_LINE),
        .length = (int64_t)pps_word(py, address, OBJECT_LENGTH),
        .first_traceable = pps_int(py, address, CODE_FIRST_TRACEABLE),
        .known_offset = -1,
    };
    code.qualified_name = pps_has(py, CODE_QUALIFIED_NAME)
                              ? py_text(py, pps_word(py, address, CODE_QUALIFIED_NAME))
                              : code.name;
    if (!code.name || !code.qualified_name || !code.file ||
        !py_copy_bytes(py, pps_word(py, address, CODE_LINE_TABLE), &code.line_table))
        return NULL;
    code.is_library = is_library_file(code.file);
    *cached = memcpy(pps_allocate(py->host, 1, sizeof code), &code, sizeof code);
    return *cached;
}

static enum py_line_format line_format(const struct python *py)
{
    if (py_since_3(py, 11))
        return PY_LINES_LOCATIONS;
    if (py_since_3(py, 10))
        return PY_LINES_RANGES;
    return py_is_2(py) ? PY_LINES_UNSIGNED_STEPS : PY_LINES_SIGNED_STEPS;
}

struct py_position py_code_position(const struct python *py, struct py_code *code, int64_t offset)
{
    if (offset < 0)
        return (struct py_position){.line = code->first_line > 0 ? (uint32_t)code->first_line : 0};
    if (offset != code->known_offset) {
        code->known_offset = offset;
        code->known_position =
            py_position_at(line_format(py), code->line_table, code->first_line, (uint64_t)offset);
    }
    return code->known_position;
}

/* From 3.14 a reference has tag bits, all of which are set if it is a bare integer. */
static uint64_t untag(const struct python *py, uint64_t reference)
{
    const uint64_t tags = (uint64_t)pps_value(py, REFERENCE_TAG_BITS);
    return tags != 0 && (reference & tags) == tags ? 0 : reference & ~tags;
}

/* In a free-threaded build each thread may run its own copy. */
static uint64_t instructions_of(const struct python *py, uint64_t frame, uint64_t code)
{
    const uint32_t copy = (uint32_t)pps_int(py, frame, FRAME_BYTECODE_INDEX);
    if (copy == 0)
        return pps_member(py, code, CODE_INSTRUCTIONS);
    const uint64_t copies = pps_word(py, code, CODE_THREAD_COPIES);
    return pps_word_at(py->host,
                       pps_member(py, copies, THREAD_COPIES_ENTRIES) + (uint64_t)copy * PPS_WORD);
}

uint64_t py_frame_of_object(const struct python *py, uint64_t object)
{
    return pps_has(py, FRAME_OBJECT_FRAME) ? pps_word(py, object, FRAME_OBJECT_FRAME) : object;
}

bool py_read_frame(struct python *py, uint64_t address, struct py_frame *frame)
{
    *frame = (struct py_frame){.address = address};
    frame->code = py_code_at(py, untag(py, pps_word(py, address, FRAME_CODE)));
    if (!frame->code)
        return false;
    if (pps_has(py, FRAME_LAST_INSTRUCTION)) {
        frame->offset = pps_int(py, address, FRAME_LAST_INSTRUCTION);
        frame->offset *= py_since_3(py, 10) ? PY_CODE_UNIT : 1;
        return py_kind_of(py, address) == PY_FRAME;
    }
    const uint64_t code = frame->code->address;
    frame->offset =
        (int64_t)(pps_word(py, address, FRAME_INSTRUCTION) - instructions_of(py, address, code));
    return frame->offset >= -PY_CODE_UNIT && frame->offset / PY_CODE_UNIT <= frame->code->length;
}

/* Python does not show a frame that has yet to reach its first real instruction, and some that it
 * makes for its own ends never do. */
static bool is_incomplete(const struct python *py, const struct py_frame *frame)
{
    return pps_has(py, CODE_FIRST_TRACEABLE) &&
           frame->offset < frame->code->first_traceable * PY_CODE_UNIT &&
           pps_byte(py, frame->address, FRAME_OWNER) != pps_value(py, FRAME_OWNER_GENERATOR);
}

/* From 3.12 the evaluator links in a frame on the C stack, below those that it runs. */
static bool is_entry_frame(const struct python *py, uint64_t address)
{
    return pps_has(py, FRAME_OWNER_ENTRY) &&
           pps_byte(py, address, FRAME_OWNER) >= pps_value(py, FRAME_OWNER_ENTRY);
}

/* In 3.11 each evaluator has a cframe on the C stack, which points to its innermost frame. */
struct cframe {
    uint64_t address;
    uint64_t outer;
    uint64_t outer_frame;
};

static struct cframe read_cframe(const struct python *py, uint64_t address)
{
    const uint64_t outer = pps_word(py, address, CFRAME_PREVIOUS);
    return (struct cframe){address, outer, pps_word(py, outer, CFRAME_FRAME)};
}

static void advance_to_runner(const struct python *py, struct cframe *cframe, uint64_t frame)
{
    struct pps_cycle_guard guard = {0};
    while (cframe->outer_frame == frame && !pps_cycles(&guard, cframe->outer))
        *cframe = read_cframe(py, cframe->outer);
}

static void reserve_frames(const struct python *py, struct py_frames *frames, size_t capacity)
{
    struct py_frame *items = pps_allocate(py->host, capacity, sizeof *items);
    if (frames->count > 0)
        memcpy(items, frames->items, frames->count * sizeof *items);
    frames->items = items;
    frames->capacity = capacity;
}

void py_append_frame(const struct python *py, struct py_frames *frames, struct py_frame frame)
{
    if (frames->count == frames->capacity)
        reserve_frames(py, frames, frames->capacity ? 2 * frames->capacity : FIRST_CAPACITY);
    frames->items[frames->count++] = frame;
}

static struct py_frames read_frames(struct python *py, uint64_t address, uint64_t last,
                                    uint64_t innermost_cframe)
{
    struct py_frames frames = {0};
    /* The threads of a pool are equally deep. */
    if (address != last && py->last_depth > 0)
        reserve_frames(py, &frames, py->last_depth);
    struct cframe cframe = read_cframe(py, innermost_cframe);
    const uint64_t link = cframe.outer_frame;
    /* From 3.12 the entry frames are the anchors. */
    if (pps_has(py, FRAME_OWNER_ENTRY))
        cframe = (struct cframe){0};
    bool has_met_link = false;
    struct pps_cycle_guard guard = {0};
    size_t anchored = 0;
    while (address != 0 && address != last) {
        struct py_frame frame;
        has_met_link |= address == link;
        if (pps_cycles(&guard, address) || frames.count == MOST_FRAMES)
            break;
        if (is_entry_frame(py, address)) {
            while (anchored < frames.count)
                frames.items[anchored++].anchor = address;
        } else if (!py_read_frame(py, address, &frame)) {
            break;
        } else {
            advance_to_runner(py, &cframe, address);
            frame.anchor = cframe.address;
            if (!is_incomplete(py, &frame))
                py_append_frame(py, &frames, frame);
        }
        if (!pps_read_member(py, address, FRAME_PREVIOUS, &address))
            break;
    }
    py->last_depth = frames.count;
    frames.is_broken = address != 0 && address != last;
    frames.is_unlinked = innermost_cframe != 0 && !has_met_link && address != link;
    return frames;
}

struct py_frames py_read_chain(struct python *py, uint64_t address)
{
    return read_frames(py, address, 0, 0);
}

static struct py_frames read_from_link(struct python *py, uint64_t link, uint64_t last,
                                       uint64_t cframe)
{
    uint64_t innermost = 0;
    if (link != 0 && !PPS_READ(py->host, link, &innermost))
        return (struct py_frames){.is_broken = true};
    return read_frames(py, innermost, last, cframe);
}

struct py_frames py_read_cframe_frames(struct python *py, uint64_t cframe)
{
    return read_from_link(py, pps_member(py, cframe, CFRAME_FRAME), 0, cframe);
}

struct py_frames py_read_thread_frames(struct python *py, uint64_t thread_state)
{
    if (pps_has(py, THREAD_CFRAME))
        return py_read_cframe_frames(py, pps_word(py, thread_state, THREAD_CFRAME));
    return read_from_link(py, pps_member(py, thread_state, THREAD_FRAME),
                          pps_word(py, thread_state, THREAD_BASE_FRAME), 0);
}

uint64_t py_top_of(const struct python *py, uint64_t thread_state)
{
    return pps_has(py, THREAD_CFRAME) ? pps_word(py, thread_state, THREAD_CFRAME)
                                      : pps_word(py, thread_state, THREAD_FRAME);
}

bool py_runs_top(const struct python *py, const struct pps_thread *thread, uint64_t top)
{
    if (pps_has(py, FRAME_LAST_INSTRUCTION))
        return top != 0 && pps_stack_has_word(py->host, thread, 0, thread->frame_count, top);
    struct pps_cycle_guard guard = {0};
    while (!pps_has(py, THREAD_CFRAME) && top != 0 && !is_entry_frame(py, top))
        top = pps_cycles(&guard, top) ? 0 : pps_word(py, top, FRAME_PREVIOUS);
    return pps_stack_holds(thread, top);
}

bool py_frame_has_left(const struct python *py, uint64_t thread_state, uint64_t frame)
{
    if (pps_byte(py, frame, FRAME_OWNER) == pps_value(py, FRAME_OWNER_GENERATOR)) {
        const uint64_t generator = frame - (uint64_t)pps_value(py, GENERATOR_INLINE_FRAME);
        return (int8_t)pps_byte(py, generator, GENERATOR_STATE) != pps_value(py, STATE_EXECUTING);
    }
    const struct pps_range unused = {pps_word(py, thread_state, THREAD_DATA_STACK_TOP),
                                     pps_word(py, thread_state, THREAD_DATA_STACK_LIMIT)};
    return pps_range_holds(unused, frame);
}

bool py_suspended_frame(struct python *py, uint64_t generator, struct py_frame *frame)
{
    if (py_kind_of(py, generator) != PY_GENERATOR)
        return false;
    /* States are in the order of a frame's life. */
    if (pps_has(py, GENERATOR_INLINE_FRAME))
        return (int8_t)pps_byte(py, generator, GENERATOR_STATE) < pps_value(py, STATE_EXECUTING) &&
               py_read_frame(py, pps_member(py, generator, GENERATOR_INLINE_FRAME), frame);
    return py_read_frame(py, pps_word(py, generator, GENERATOR_FRAME), frame) &&
           !py_is_evaluated(py, frame);
}

bool py_is_evaluated(const struct python *py, const struct py_frame *frame)
{
    /* The evaluator keeps the top of the value stack to itself. */
    return pps_has(py, FRAME_STACK_DEPTH) ? pps_int(py, frame->address, FRAME_STACK_DEPTH) < 0
                                          : pps_word(py, frame->address, FRAME_STACK_POINTER) == 0;
}

bool py_frame_is(const struct py_frame *frame, const char *file_ending, const char *function)
{
    if (function && strcmp(frame->code->name, function) != 0)
        return false;
    const size_t length = strlen(frame->code->file);
    const size_t ending = strlen(file_ending);
    return length >= ending && strcmp(frame->code->file + length - ending, file_ending) == 0;
}

uint64_t py_variable_count(struct python *py, const struct py_code *code)
{
    return py_sequence_of(py, pps_word(py, code->address, CODE_LOCAL_NAMES)).count +
           py_sequence_of(py, pps_word(py, code->address, CODE_CELL_NAMES)).count +
           py_sequence_of(py, pps_word(py, code->address, CODE_FREE_NAMES)).count;
}

uint64_t py_slot(const struct python *py, const struct py_frame *frame, uint64_t index)
{
    return untag(
        py, pps_word_at(py->host, pps_member(py, frame->address, FRAME_SLOTS) + index * PPS_WORD));
}

struct pps_array py_suspended_stack(struct python *py, const struct py_frame *frame)
{
    const uint64_t variables = py_variable_count(py, frame->code);
    const uint64_t slots = pps_member(py, frame->address, FRAME_SLOTS);
    uint64_t used = 0;
    if (pps_has(py, FRAME_STACK_POINTER))
        used = (pps_word(py, frame->address, FRAME_STACK_POINTER) - slots) / PPS_WORD;
    else if (pps_has(py, FRAME_STACK_DEPTH))
        used = variables + (uint32_t)pps_int(py, frame->address, FRAME_STACK_DEPTH);
    else
        used = (uint32_t)pps_int(py, frame->address, FRAME_SLOTS_USED);
    return (struct pps_array){slots + variables * PPS_WORD,
                              used - variables <= UINT16_MAX ? used - variables : 0};
}

bool py_is_of_asyncio(const struct py_frame *frame)
{
    return frame->code->is_library && strstr(frame->code->file, "/asyncio/") &&
           !strstr(frame->code->file, "-packages/");
}

const char *py_base_name(const char *file)
{
    const char *slash = strrchr(file, '/');
    return slash ? slash + 1 : file;
}

const struct py_frame *py_user_frame(const struct py_frames *frames)
{
    for (size_t i = 0; i < frames->count; i++)
        if (!frames->items[i].code->is_library)
            return &frames->items[i];
    return NULL;
}

/* Python frames and their code objects. */
#ifndef PYTHON_FRAME_H
#define PYTHON_FRAME_H

#include "tables.h"

struct py_code {
    uint64_t address;
    const char *name;
    const char *qualified_name; /* the same, before 3.11 */
    const char *file;
    bool is_library; /* of Python itself or an installed package, and so not the user's own */
    int32_t first_line;
    struct py_bytes line_table;
    /* From 3.11, in code units. */
    int64_t length;
    int64_t first_traceable;
    /* The last look-up, since frames that share code mostly share the place too. */
    int64_t known_offset;
    struct py_position known_position;
    struct pps_frame *last_report; /* likewise */
};

struct py_frame {
    uint64_t address;
    struct py_code *code;
    int64_t offset;  /* of the current instruction; negative before the first */
    uint64_t anchor; /* from 3.11: an address in the C frame that runs it, or 0 */
};

/* Innermost first. */
struct py_frames {
    struct py_frame *items;
    size_t count;
    size_t capacity;
    bool is_broken;   /* more were to follow, but could not be read */
    bool is_unlinked; /* they do not lead on to those of the cframe before their own */
};

/* NULL unless it is a code object. */
struct py_code *py_code_at(struct python *py, uint64_t address);

/* The address of the frame that an object of the class `frame` stands for. */
uint64_t py_frame_of_object(const struct python *py, uint64_t object);
bool py_read_frame(struct python *py, uint64_t address, struct py_frame *frame);
void py_append_frame(const struct python *py, struct py_frames *frames, struct py_frame frame);

/* A frame and its callers; those of a thread state. */
struct py_frames py_read_chain(struct python *py, uint64_t address);
struct py_frames py_read_thread_frames(struct python *py, uint64_t thread_state);

/* The word of a thread state that leads to its frames. */
uint64_t py_top_of(const struct python *py, uint64_t thread_state);
/* Whether the thread's stack shows that it runs the innermost of them. It reads no code object. */
bool py_runs_top(const struct python *py, const struct pps_thread *thread, uint64_t top);

/* In 3.11 and 3.12 each evaluator has a cframe, which points to its innermost frame. */
struct py_frames py_read_cframe_frames(struct python *py, uint64_t cframe);
/* Whether the frame, though it may still be readable, has returned or yielded. */
bool py_frame_has_left(const struct python *py, uint64_t thread_state, uint64_t frame);

/* The frame of a generator or coroutine; false unless it waits to be resumed or started. */
bool py_suspended_frame(struct python *py, uint64_t generator, struct py_frame *frame);

/* Before 3.11: whether an evaluator is running it. */
bool py_is_evaluated(const struct python *py, const struct py_frame *frame);

struct py_position py_code_position(const struct python *py, struct py_code *code, int64_t offset);

/* Whether it runs the function of that name (any, if NULL) in a file whose path ends so. */
bool py_frame_is(const struct py_frame *frame, const char *file_ending, const char *function);

/* A frame's slots hold its variables and then its value stack. */
uint64_t py_variable_count(struct python *py, const struct py_code *code);
uint64_t py_slot(const struct python *py, const struct py_frame *frame, uint64_t index);
/* The value stack of a frame that has yielded; empty for one that is running or has ended. */
struct pps_array py_suspended_stack(struct python *py, const struct py_frame *frame);

/* As findings name a file. */
const char *py_base_name(const char *file);
/* The innermost frame of the user's own code, or NULL. */
const struct py_frame *py_user_frame(const struct py_frames *frames);

bool py_is_of_asyncio(const struct py_frame *frame);

#endif

/* The plugin's state for one target. */
#ifndef V8_V8_H
#define V8_V8_H

#include "kit/memory.h"
#include "v8/layout.h"

enum { V8_EVENT_LOOP_FUNCTIONS = 2 };

enum { V8_FUTILE_SEARCHES = 251 };

struct v8 {
    struct pps_host *host;
    const struct pps_module *module; /* the program or libnode.so */
    const struct v8_release *release;
    struct v8_metadata is;
    const char *version;
    bool release_is_guessed;

    uint64_t version_text; /* its address, as a landmark in V8's constant data */
    uint64_t uv_run;
    uint64_t resting_places[3]; /* where libuv waits for work */
    uint64_t event_loop[V8_EVENT_LOOP_FUNCTIONS];
    uint64_t check_immediate; /* the callback of a handle that every Environment has */
    bool counts_turns;
    uint64_t *futile_searches; /* hashes of the calls whose methods had no alias */
    struct {
        uint64_t queue, link; /* offsets in an Environment and in the wrapper of a request */
    } requests;

    /* These are left by walk() for finish(). */
    struct v8_loop *loops;
    struct v8_job *jobs; /* that the threads of libuv's pool are running */
    bool main_awaits_child;
    bool first_thread_runs_own_code; /* as opposed to only Node's and that of packages */

    struct v8_builtins *builtins;  /* NULL until they are needed and found */
    struct v8_position *positions; /* left by walk() for finish() */
};

#endif

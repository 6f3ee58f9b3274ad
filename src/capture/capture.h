/* From an open target to a snapshot. This runs in the worker. */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H

#include "capture/kept_stacks.h"
#include "capture/request.h"
#include "dump/image.h"
#include "plugin/host.h"
#include "waits/waits.h"

/* What is kept from one snapshot of a target to the next. */
struct capture {
    const struct capture_options *options;
    struct target *target;
    struct modules modules;
    struct plugin_host plugins;
    struct evidence evidence;
    struct thread_selection selection;
    struct wait_reader *waits; /* NULL leaves waits to the plugins alone */
    uint64_t earlier_snapshots;
    struct kept_stacks kept;
    struct table stops; /* how many each tid has had, in all attempts at this snapshot */
    nanoseconds longest_pause;
    bool sleepers_fit_survey;
    bool saw_new_modules; /* in this snapshot */
    bool probe_is_stale;
};

/* Takes over the target. */
struct capture *capture_create(struct capture_options *options, struct target *target,
                               struct elf_cache *files, uint64_t disabled_plugins);
/* Gives back its descriptors and most of its memory until the next snapshot. */
void capture_set_aside(struct capture *capture);
void capture_destroy(struct capture *capture);

struct snapshot *capture_take(struct capture *capture, const struct thread_selection *selection,
                              struct arena *arena, struct error *error);
/* Of the snapshot that was just taken, if the options asked for one. */
struct image *capture_image(struct capture *capture, struct arena *arena);

nanoseconds capture_longest_hold(const struct capture_options *options);

/* A tracer stops threads itself, and reads one at a time while the others run. It surveys the
 * target at first, and whenever its mappings may have changed. */
bool capture_survey_for_tracer(struct capture *capture, bool probes_again, struct error *error);
/* The thread must stay where it is during the walk, but need not for the finish. */
const struct thread_evidence *capture_walk_traced(struct capture *capture,
                                                  const struct target_thread *source);
void capture_finish_traced(struct capture *capture);

#endif

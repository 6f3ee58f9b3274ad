/*
 * The worker is the process that touches targets and runs plugins. Any of that can block for ever
 * or crash, and when it dies the kernel lets its target go.
 */
#ifndef CAPTURE_WORKER_H
#define CAPTURE_WORKER_H

#include "capture/request.h"
#include "capture/time_limit.h"
#include "snapshot/snapshot.h"

enum { MOST_WORKERS = 4 };

/* What has crashed or hung a worker for this target, and is left out of the next try. */
struct exclusions {
    uint64_t plugins;
    bool debug_files;
    bool waits;
};

struct answer {
    const struct image *image; /* it lasts as long as the snapshot */
    struct snapshot *snapshot; /* NULL when the rest applies */
    struct error error;
    bool has_ended; /* the process is known to be gone */
};

/* What it allocates from the arena, the supervisor can read. */
typedef void errand(void *context, struct arena *shared);

/* Shared memory, at the same address in both processes. They take turns, passing a byte over a
 * socket; a core's descriptor travels with the byte. */
struct mailbox {
    struct vital_signs signs;
    errand *errand; /* NULL when the request applies */
    void *errand_context;
    struct capture_request request;
    struct exclusions exclusions;
    struct answer answer;
    pid_t workers[MOST_WORKERS]; /* in the first mailbox only */
    struct arena arena;          /* the rest of the shared memory */
};

bool turn_pass(int socket, int fd);
/* False when the other side is gone. *fd is -1 when none came along. */
bool turn_await(int socket, int *fd);

/* The errand that ends a run for a worker that is to serve another. */
void worker_forget(void *context, struct arena *shared);

_Noreturn void worker_serve(struct capture_options options, struct mailbox *mailbox, int socket);

#endif

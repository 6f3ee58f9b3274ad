/* Running the plugins against one target. */
#ifndef PLUGIN_HOST_H
#define PLUGIN_HOST_H

#include "plugin/evidence.h"
#include "plugin/loader.h"

enum { NO_PLUGIN = -1 };

struct plugin_session {
    struct pps_host services;
    struct plugin_host *host;
    const struct pps_plugin *plugin;
    int index; /* in the plugin set */
    enum pps_probe_result presence;
    struct pps_runtime runtime;
    struct table cells[PPS_FOR_TARGET + 1];
    struct heap heap;
    nanoseconds deadline; /* after it, reads fail */
    unsigned reads;
    bool out_of_time;
};

struct plugin_host {
    /* Set by the owner. */
    struct plugin_set *set;
    uint64_t disabled; /* a bit for each plugin of the set */
    struct modules *modules;
    struct evidence *evidence;
    uint32_t wants;
    size_t max_frames;
    struct unwinder *unwinder;
    _Atomic int *running; /* says whom to blame for a crash: a plugin's index, or NO_PLUGIN */

    struct arena arena;                      /* PPS_FOR_TARGET */
    ARRAY(struct plugin_session *) sessions; /* of the runtimes that are present */
    struct remark_log probe_log;
    bool probing;
    nanoseconds deadline; /* for all plugins together */
};

/* Until when the plugins may read, in whatever callbacks come next. */
void plugin_host_set_deadline(struct plugin_host *host, nanoseconds deadline);
/* Forgets the earlier probe. */
void plugin_host_probe(struct plugin_host *host);
bool plugin_host_has_unreadable(const struct plugin_host *host);
/* For each new evidence. */
void plugin_host_begin(struct plugin_host *host);
struct step_helper plugin_host_stepper(struct plugin_host *host);
void plugin_host_preview(struct plugin_host *host, struct thread_evidence *sleeper);
void plugin_host_walk(struct plugin_host *host);
void plugin_host_finish(struct plugin_host *host);
void plugin_host_free(struct plugin_host *host);

#endif

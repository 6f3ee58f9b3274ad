/* A plugin that does what -DWALK, -DPROBE, -DABI and -DSCRIPT say, to exercise the host. */
#include <pyperlstack/plugin.h>

#ifndef ABI
#define ABI PPS_ABI_VERSION
#endif
#ifndef PROBE
#define PROBE ready
#endif
#ifndef SCRIPT
#define SCRIPT "script.toy"
#endif

static volatile int forever = 1;

static enum pps_probe_result ready(struct pps_host *host, struct pps_runtime *runtime)
{
    struct pps_symbol symbol;
    runtime->version = "1.0";
    return host->find_symbol(host, host->module(host, 0), "outer", &symbol) ? PPS_READY
                                                                            : PPS_ABSENT;
}

static enum pps_probe_result unreadable(struct pps_host *host, struct pps_runtime *runtime)
{
    ready(host, runtime);
    runtime->problem = "version 1.0 is too new";
    return PPS_UNREADABLE;
}

static void add(struct pps_host *host, struct pps_stack *segment, const char *function)
{
    struct pps_frame *frame = host->add_frame(host, segment);
    frame->function = function;
    frame->file = SCRIPT;
    frame->line = 2;
}

/* frames[0] to frames[4] are pause, hang, inner, outer and main. */
static void orderly(struct pps_host *host, void *state)
{
    const struct pps_thread *thread = host->thread(host, 0);
    add(host, host->segment_at_frame(host, thread, 4), "called_by_main");
    add(host, host->segment_at_address(host, thread, thread->frames[2]->sp), "called_by_inner");
    host->hide_native(host, thread, 2);
    host->name_thread(host, thread, "toy\033[2J\n\xff");
    const struct pps_mapping *first = host->mapping(host, 0);
    if (first == host->mapping_at(host, first->start) && !host->mapping(host, SIZE_MAX))
        host->flag_thread(host, thread, "busy");
}

static void lost(struct pps_host *host, void *state)
{
    add(host, host->segment_at_address(host, host->thread(host, 0), 1), "nowhere");
}

static void crash(struct pps_host *host, void *state)
{
    orderly(host, state);
    __builtin_trap();
}

static enum pps_probe_result crash_early(struct pps_host *host, struct pps_runtime *runtime)
{
    __builtin_trap();
}

static void spin(struct pps_host *host, void *state)
{
    while (forever)
        continue;
}

static void read_for_ever(struct pps_host *host, void *state)
{
    orderly(host, state);
    for (uint8_t byte; pps_read_u8(host, host->module(host, 0)->start, &byte);)
        continue;
}

PPS_PLUGIN(toy) = {
    .abi_version = ABI,
    .size = sizeof(struct pps_plugin),
    .name = "toy",
    .versions = "Toy 1.0",
    .probe = PROBE,
    .walk = WALK,
};

/* The V8 plugin: JavaScript frames of Node.js. docs/v8.md says how it works. */
#include "v8/cpu.h"
#include "v8/death.h"
#include "v8/deno.h"
#include "v8/hangs.h"
#include "v8/helpers.h"
#include "v8/loops.h"
#include "v8/natives.h"
#include "v8/scripts.h"
#include "v8/tasks.h"
#include "v8/walk.h"
#include "v8/wasm.h"

enum { VERSION_LIMIT = 64 };

/* Returns NULL, or why this V8 cannot be read. */
static const char *prepare(struct v8 *v8)
{
    struct pps_host *host = v8->host;
    int32_t major;
    int32_t minor;
    if (!PPS_READ(host, pps_export(host, "_ZN2v88internal7Version6major_E"), &major) ||
        !PPS_READ(host, pps_export(host, "_ZN2v88internal7Version6minor_E"), &minor))
        return "does not export its version";
    const char *text = NULL;
    if (PPS_READ(host, pps_export(host, "_ZN2v88internal7Version15version_string_E"),
                 &v8->version_text))
        text = host->read_string(host, v8->version_text, VERSION_LIMIT);
    v8->version = text ? host->format(host, PPS_FOR_TARGET, "%s", text)
                       : host->format(host, PPS_FOR_TARGET, "%d.%d", major, minor);

    v8->release = v8_release_for(major, minor);
    v8->release_is_guessed = v8->release->major != major || v8->release->minor != minor;
    const char *missing = v8_read_metadata(host, v8->module, v8->release, &v8->is);
    if (missing)
        return host->format(host, PPS_FOR_TARGET, "does not export %s", missing);
    if (v8->is.tagged_size != PPS_WORD)
        return "is built with pointer compression";
    if (!v8_cpu_is_tested(major, minor))
        host->note(host, "v8-cpu", "V8 %s has not been tested on this processor", v8->version);
    v8_find_event_loop(v8);
    v8_find_resting_places(v8);
    return NULL;
}

static enum pps_probe_result probe_deno(struct pps_host *host, struct pps_runtime *runtime)
{
    runtime->version = v8_version_in_deno(host);
    if (!runtime->version)
        return PPS_ABSENT;
    runtime->problem =
        host->format(host, PPS_FOR_TARGET, "V8 %s (Deno) exports no metadata", runtime->version);
    return PPS_UNREADABLE;
}

static enum pps_probe_result probe(struct pps_host *host, struct pps_runtime *runtime)
{
    struct pps_symbol symbol;
    const struct pps_module *module =
        host->find_export(host, "_ZN2v88internal7Version6major_E", &symbol);
    if (!module)
        module = host->find_export(host, "_ZN2v82V810GetVersionEv", &symbol);
    if (!module)
        return probe_deno(host, runtime);

    struct v8 *v8 = host->allocate(host, PPS_FOR_TARGET, sizeof *v8);
    *v8 = (struct v8){.host = host, .module = module};
    v8->futile_searches =
        host->allocate(host, PPS_FOR_TARGET, V8_FUTILE_SEARCHES * sizeof *v8->futile_searches);
    runtime->state = v8;
    const char *problem = prepare(v8);
    runtime->version = v8->version;
    if (!problem)
        return PPS_READY;
    runtime->problem =
        host->format(host, PPS_FOR_TARGET, "V8 %s %s", v8->version ? v8->version : "here", problem);
    return PPS_UNREADABLE;
}

static struct v8 *with_host(void *state, struct pps_host *host)
{
    struct v8 *v8 = state;
    v8->host = host;
    return v8;
}

static enum pps_step_result step(struct pps_host *host, void *state,
                                 const struct pps_native_frame *frame,
                                 const struct pps_registers *registers,
                                 struct pps_registers *caller)
{
    return v8_step(with_host(state, host), frame, registers, caller);
}

static void walk(struct pps_host *host, void *state)
{
    v8_walk(with_host(state, host));
}

static void finish(struct pps_host *host, void *state)
{
    v8_finish_natives(with_host(state, host));
    v8_finish_wasm(state);
    v8_finish_loops(state);
    v8_report_death(state);
    v8_report_tasks(state);
    v8_finish_positions(state);
}

PPS_LANDMARKS(v8, "_ZN2v88internal7Version6major_E _ZN2v82V810GetVersionEv napi_create_function");

PPS_PLUGIN(v8) = {
    .abi_version = PPS_ABI_VERSION,
    .size = sizeof(struct pps_plugin),
    .name = "v8",
    .versions = "Node.js 18 to 26 (V8 10.1 to 14.6)",
    .probe = probe,
    .step = step,
    .walk = walk,
    .finish = finish,
};

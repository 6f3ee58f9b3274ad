#include "plugin/services.h"

void plugin_host_free(struct plugin_host *host)
{
    arena_free(&host->arena);
    host->sessions = (__typeof__(host->sessions)){0};
    host->probe_log = (struct remark_log){0};
}

void plugin_host_probe(struct plugin_host *host)
{
    plugin_host_free(host);
    host->probing = true;
    for (size_t i = 0; i < host->set->plugins.count; i++) {
        if ((host->disabled >> i) & 1U)
            continue;
        struct plugin_session *session = ARENA_NEW(&host->arena, struct plugin_session);
        *session = (struct plugin_session){
            .services = {.size = sizeof session->services, .wants = host->wants},
            .host = host,
            .plugin = &host->set->plugins.items[i].descriptor,
            .index = (int)i,
        };
        services_add_reading(&session->services);
        services_add_reporting(&session->services);

        *host->running = session->index;
        session->presence = session->plugin->probe(&session->services, &session->runtime);
        *host->running = NO_PLUGIN;
        if (session->presence != PPS_ABSENT)
            *ARRAY_ADD(&host->arena, &host->sessions) = session;
    }
    host->probing = false;
}

bool plugin_host_has_unreadable(const struct plugin_host *host)
{
    bool any = false;
    ARRAY_EACH (session, &host->sessions)
        any |= (*session)->presence == PPS_UNREADABLE;
    return any;
}

void plugin_host_begin(struct plugin_host *host)
{
    ARRAY_EACH (session, &host->sessions) {
        (*session)->cells[PPS_FOR_SNAPSHOT] = (struct table){0};
        (*session)->out_of_time = false;
    }
}

static enum pps_step_result step(void *context, const struct pps_native_frame *frame,
                                 const struct pps_registers *registers,
                                 struct pps_registers *caller)
{
    struct plugin_host *host = context;
    const struct pps_registers preserved = *caller;
    ARRAY_EACH (each, &host->sessions) {
        struct plugin_session *session = *each;
        if (session->presence != PPS_READY || !session->plugin->step)
            continue;
        *host->running = session->index;
        const enum pps_step_result result = session->plugin->step(
            &session->services, session->runtime.state, frame, registers, caller);
        *host->running = NO_PLUGIN;
        if (result != PPS_STEP_DECLINED)
            return result;
        *caller = preserved;
    }
    return PPS_STEP_DECLINED;
}

struct step_helper plugin_host_stepper(struct plugin_host *host)
{
    return (struct step_helper){step, host};
}

static void call(struct plugin_session *session, void (*callback)(struct pps_host *, void *))
{
    if (session->presence != PPS_READY || !callback)
        return;
    *session->host->running = session->index;
    callback(&session->services, session->runtime.state);
    *session->host->running = NO_PLUGIN;
    if (session->out_of_time)
        session->services.warn(&session->services, "plugin-timeout",
                               "the %s plugin ran out of time, so some of its frames are missing; "
                               "raise --timeout",
                               session->plugin->name);
    session->out_of_time = false;
}

void plugin_host_walk(struct plugin_host *host)
{
    ARRAY_EACH (session, &host->sessions)
        call(*session, (*session)->plugin->walk);
}

void plugin_host_finish(struct plugin_host *host)
{
    ARRAY_EACH (session, &host->sessions)
        call(*session, (*session)->plugin->finish);
}

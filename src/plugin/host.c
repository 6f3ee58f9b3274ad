#include "plugin/services.h"

#include <time.h>

void plugin_host_free(struct plugin_host *host)
{
    arena_free(&host->arena);
    host->sessions = (__typeof__(host->sessions)){0};
    host->probe_log = (struct remark_log){0};
}

/* So that one plugin cannot starve the next. */
static void give_time(struct plugin_session *session, bool none_follows)
{
    const nanoseconds deadline = session->host->deadline;
    session->deadline = none_follows ? deadline : deadline - (deadline - clock_now()) / 2;
}

void plugin_host_set_deadline(struct plugin_host *host, nanoseconds deadline)
{
    host->deadline = deadline;
    /* The plugins' steps alternate, so their shares end in turn, and leave time for the walks. */
    nanoseconds spare = host->sessions.count > 1 ? deadline - clock_now() : 0;
    ARRAY_EACH (session, &host->sessions) {
        spare /= 2;
        (*session)->deadline = deadline - spare;
    }
}

static bool has_landmark(struct pps_host *services, const char *name)
{
    const struct pps_module *program = services->module(services, 0);
    struct pps_symbol symbol;
    if (*name == '.')
        return program && services->find_section(services, program, name, &symbol);
    if (*name == '/')
        return program && strstr(program->name, name + 1);
    return services->find_export(services, name, &symbol);
}

static enum pps_probe_result probe(struct plugin_session *session, struct loaded_plugin *plugin)
{
    struct pps_host *services = &session->services;
    bool may_apply = plugin->descriptor.probe;
    ARRAY_EACH (landmark, &plugin->landmarks)
        may_apply = may_apply || has_landmark(services, *landmark);
    if (!may_apply)
        return PPS_ABSENT;
    session->runtime.problem = plugin_load(plugin, &session->host->arena);
    return session->runtime.problem ? PPS_UNREADABLE
                                    : session->plugin->probe(services, &session->runtime);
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
        services_add_unwinding(&session->services);
        services_add_waits(&session->services);

        give_time(session, i + 1 == host->set->plugins.count);
        *host->running = session->index;
        session->presence = probe(session, &host->set->plugins.items[i]);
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

static bool is_last(const struct plugin_session *session)
{
    return session == session->host->sessions.items[session->host->sessions.count - 1];
}

void plugin_host_begin(struct plugin_host *host)
{
    ARRAY_EACH (session, &host->sessions) {
        (*session)->services.wants = host->wants;
        (*session)->cells[PPS_FOR_SNAPSHOT] = (struct table){0};
        (*session)->heap = (struct heap){0};
        (*session)->out_of_time = false;
    }
    plugin_host_set_deadline(host, host->deadline);
}

static enum pps_step_result step(void *context, enum step_turn turn,
                                 const struct pps_native_frame *frame,
                                 const struct pps_registers *registers,
                                 struct pps_registers *caller)
{
    struct plugin_host *host = context;
    const struct pps_registers preserved = *caller;
    const int walking = *host->running;
    ARRAY_EACH (each, &host->sessions) {
        struct plugin_session *session = *each;
        const struct pps_plugin *plugin = session->plugin;
        __auto_type stepper = turn == BEFORE_TABLES ? plugin->step_first : plugin->step;
        if (session->presence != PPS_READY || !stepper)
            continue;
        *host->running = session->index;
        const enum pps_step_result result =
            stepper(&session->services, session->runtime.state, frame, registers, caller);
        *host->running = walking;
        if (result != PPS_STEP_DECLINED)
            return result;
        *caller = preserved;
    }
    return PPS_STEP_DECLINED;
}

struct step_helper plugin_host_stepper(struct plugin_host *host)
{
    struct step_helper helper = {.step = step, .context = host};
    ARRAY_EACH (session, &host->sessions)
        helper.goes_first |= (*session)->plugin->step_first != NULL;
    return helper;
}

void plugin_host_preview(struct plugin_host *host, struct thread_evidence *sleeper)
{
    sleeper->was_previewed = true;
    ARRAY_EACH (each, &host->sessions) {
        struct plugin_session *session = *each;
        if (session->presence != PPS_READY || !session->plugin->preview)
            continue;
        *host->running = session->index;
        session->plugin->preview(&session->services, session->runtime.state, &sleeper->public);
        *host->running = NO_PLUGIN;
    }
}

static void call(struct plugin_session *session, void (*callback)(struct pps_host *, void *))
{
    if (session->presence != PPS_READY || !callback)
        return;
    give_time(session, is_last(session));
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
    const uint64_t now = target_runs_on(host->modules->target) ? (uint64_t)time(NULL) : 0;
    ARRAY_EACH (session, &host->sessions) {
        (*session)->services.now = now;
        call(*session, (*session)->plugin->walk);
    }
}

static void note_unanswered(struct plugin_session *session)
{
    struct pps_host *services = &session->services;
    const uint32_t unanswered = session->plugin->unanswered & services->wants;
    if (unanswered & PPS_WANT_LOCALS)
        services->note(services, "option-unused", "--locals does not apply to %s",
                       session->plugin->name);
    if (unanswered & PPS_WANT_TASKS)
        services->note(services, "option-unused", "--tasks does not apply to %s",
                       session->plugin->name);
}

void plugin_host_finish(struct plugin_host *host)
{
    ARRAY_EACH (session, &host->sessions) {
        call(*session, (*session)->plugin->finish);
        note_unanswered(*session);
    }
}

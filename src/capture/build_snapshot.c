#include "capture/build_snapshot.h"

#include "capture/build_threads.h"
#include "capture/build_waits.h"
#include "capture/unread_runtimes.h"
#include "snapshot/shortfalls.h"
#include "target/rank.h"

#include <sys/utsname.h>

static void add_remark(struct snapshot_builder *builder, const struct target_remark *remark)
{
    struct snapshot *snapshot = builder->snapshot;
    snapshot_remark(remark->incomplete ? &snapshot->warnings : &snapshot->notes, builder->arena,
                    remark->code ? remark->code : "plugin", "%s", remark->message);
}

static void describe_process(struct snapshot_builder *builder)
{
    const struct target *target = builder->capture->target;
    struct snapshot *snapshot = builder->snapshot;
    struct utsname machine;
    struct tm utc;
    char time[sizeof "-2147483648-12-31T23:59:59Z"];
    if (uname(&machine) == 0)
        snapshot->host = utf8_repair(builder->arena, machine.nodename);
    if (gmtime_r(&target->time, &utc) && strftime(time, sizeof time, "%FT%TZ", &utc))
        snapshot->time = arena_string(builder->arena, time);

    snapshot->pid = target->pid;
    snapshot->from_core = target->backend->reads_core;
    snapshot->has_rank = rank_find(builder->capture->target, &snapshot->rank);
    snapshot->pause_us = (uint64_t)howmany(builder->capture->longest_pause, MICROSECOND);
    ARRAY_EACH (word, &target->command)
        *ARRAY_ADD(builder->arena, &snapshot->command) = builder_text(builder, *word);
    ARRAY_EACH (remark, &target->remarks)
        add_remark(builder, remark);
    if (builder->capture->options->kernel && snapshot->from_core)
        snapshot_remark(&snapshot->notes, builder->arena, "kernel-not-in-core",
                        "a core holds no kernel frames");
}

static void describe_signal(struct snapshot_builder *builder)
{
    struct fatal_signal *signal = &builder->snapshot->signal;
    *signal = builder->capture->target->signal;
    signal->name = builder_text(builder, signal->name);
}

static void describe_modules(struct snapshot_builder *builder)
{
    const struct modules *modules = &builder->capture->modules;
    bool any_missing = false;
    ARRAY_RESERVE(builder->arena, &builder->snapshot->modules, modules->list.count);
    ARRAY_EACH (each, &modules->list) {
        const struct module *module = *each;
        *ARRAY_ADD(builder->arena, &builder->snapshot->modules) =
            (struct loaded_module){builder_text(builder, module->public.path), module->public.start,
                                   builder_text(builder, module->build_id)};
        if (module->problem.message)
            add_remark(builder, &module->problem);
        any_missing |= module->problem.message && !module_file(module);
    }
    if (any_missing && !target_has_own_files(modules->target))
        add_remark(builder, &(struct target_remark){
                                "files-needed",
                                "names and frames need those files: point to them with --exe, "
                                "--sysroot, --debug-dir or DEBUGINFOD_URLS",
                                true});
}

static void describe_runtimes(struct snapshot_builder *builder)
{
    const struct plugin_host *host = &builder->capture->plugins;
    struct snapshot *snapshot = builder->snapshot;
    ARRAY_EACH (each, &host->sessions) {
        const struct plugin_session *session = *each;
        const struct pps_runtime *runtime = &session->runtime;
        *ARRAY_ADD(builder->arena, &snapshot->runtimes) =
            (struct runtime){builder_text(builder, session->plugin->name),
                             builder_text(builder, runtime->version), session->heap};
        if (session->presence != PPS_READY)
            snapshot_remark(&snapshot->warnings, builder->arena, WARNING_RUNTIME_UNREADABLE,
                            "no %s frames: %s", session->plugin->name,
                            runtime->problem ? runtime->problem : "the runtime cannot be read");
    }
    ARRAY_EACH (remark, &host->probe_log.remarks)
        add_remark(builder, remark);
    ARRAY_EACH (remark, &host->evidence->log.remarks)
        add_remark(builder, remark);
}

static void report_missing_threads(struct snapshot_builder *builder)
{
    const struct thread_selection *selection = &builder->capture->selection;
    for (size_t i = 0; i < selection->count; i++) {
        const struct thread_range *range = &selection->ranges[i];
        bool found = false;
        ARRAY_EACH (thread, &builder->snapshot->threads)
            found |= range_holds(range, thread->tid,
                                 thread->inner_tid ? thread->inner_tid : thread->tid);
        if (!found)
            snapshot_remark(&builder->snapshot->warnings, builder->arena, "no-such-thread",
                            "there is no thread %d%s", range->first,
                            range->last == range->first
                                ? ""
                                : arena_format(builder->scratch, " to %d", range->last));
    }
}

static struct snapshot_builder begin_building(struct capture *capture, struct arena *arena)
{
    struct snapshot_builder builder = {
        .capture = capture,
        .snapshot = ARENA_NEW(arena, struct snapshot),
        .arena = arena,
        .scratch = &capture->evidence.arena,
        .kept_frames = {.arena = arena, .scratch = &capture->evidence.arena},
    };
    describe_process(&builder);
    describe_signal(&builder);
    describe_modules(&builder);
    describe_runtimes(&builder);
    return builder;
}

struct snapshot *build_outline(struct capture *capture, struct arena *arena)
{
    return begin_building(capture, arena).snapshot;
}

struct snapshot *build_snapshot(struct capture *capture, struct arena *arena, struct error *error)
{
    struct snapshot_builder builder = begin_building(capture, arena);
    unread_runtimes_report(&builder);
    build_threads(&builder);
    if (!builder.snapshot->threads.count) {
        error_set(error, capture->selection.count ? NO_SUCH_THREAD : "the process has ended");
        return NULL;
    }
    build_resources(&builder);
    build_loops(&builder);
    report_missing_threads(&builder);
    snapshot_report_shortfalls(builder.snapshot, arena);
    return builder.snapshot;
}

#include "capture/capture.h"

#include "capture/build_snapshot.h"
#include "capture/native_frames.h"
#include "capture/sampled_stacks.h"
#include "capture/time_limit.h"
#include "dump/extras.h"
#include "target/cpu.h"
#include "target/kernel_stack.h"
#include "target/live_traced.h"
#include "target/page_log.h"
#include "waits/calls.h"

#include <sys/syscall.h>

enum {
    MOST_ATTEMPTS = 4,
    THREADS_IN_CROWD = 64,
    THREADS_FOR_A_MOVER = 16,
    /* Placing script frames can take the whole stack, however few frames are wanted. */
    SHORTEST_WALK = 10000,
    HOLD_SHARE_OF_TIMEOUT = 5,
};

#define TIME_TO_READ_A_THREAD (250 * MICROSECOND) /* generously */
#define SHORTEST_HOLD_LIMIT (2 * SECOND)
/* Lets a thread get out of the state that spoilt the last attempt. */
#define TIME_BETWEEN_ATTEMPTS (200 * MICROSECOND)

struct capture *capture_create(struct capture_options *options, struct target *target,
                               struct elf_cache *files, uint64_t disabled_plugins)
{
    struct capture *capture = allocate_or_die(sizeof *capture);
    capture->options = options;
    capture->target = target;
    capture->modules =
        (struct modules){.target = target, .search = &options->search, .cache = files};
    capture->plugins = (struct plugin_host){
        .set = &options->plugins,
        .disabled = disabled_plugins,
        .modules = &capture->modules,
        .evidence = &capture->evidence,
        .wants = (options->locals ? PPS_WANT_LOCALS : 0) | (options->source ? PPS_WANT_SOURCE : 0) |
                 (options->tasks ? PPS_WANT_TASKS : 0) | (target->signal.name ? PPS_WANT_DEATH : 0),
        .max_frames = MAX(options->max_frames, SHORTEST_WALK),
        .running = &own_vital_signs()->running_plugin,
    };
    if (options->image)
        page_cache_start_log(target->cache);
    return capture;
}

void capture_set_aside(struct capture *capture)
{
    arena_free(&capture->evidence.arena);
    capture->evidence = (struct evidence){0};
    target_set_aside(capture->target);
}

void capture_destroy(struct capture *capture)
{
    if (!capture)
        return;
    arena_free(&capture->evidence.arena);
    kept_stacks_forget(&capture->kept);
    unwinder_destroy(capture->plugins.unwinder);
    plugin_host_free(&capture->plugins);
    modules_free(&capture->modules);
    target_close(capture->target);
    free(capture);
}

/* The plugins are told to give up well before the time limit would take their results along. */
static void give_plugins_time(struct capture *capture)
{
    const nanoseconds now = clock_now();
    plugin_host_set_deadline(&capture->plugins, now + (own_vital_signs()->deadline - now) * 2 / 3);
}

static void learn_modules(struct capture *capture)
{
    const bool modules_changed = modules_refresh(&capture->modules);
    give_plugins_time(capture);
    if (modules_changed || capture->probe_is_stale)
        plugin_host_probe(&capture->plugins);
    capture->probe_is_stale = false;
    if (modules_changed) {
        capture->saw_new_modules = true;
        kept_stacks_forget(&capture->kept);
        unwinder_destroy(capture->plugins.unwinder);
        capture->plugins.unwinder = unwinder_create(
            &capture->modules, plugin_host_stepper(&capture->plugins), capture->plugins.max_frames);
    }
    plugin_host_begin(&capture->plugins);
}

static void list_new_threads(struct capture *capture)
{
    struct evidence *evidence = &capture->evidence;
    while (evidence->threads.count < capture->target->threads.count) {
        struct thread_evidence *thread = ARENA_NEW(&evidence->arena, struct thread_evidence);
        thread->source = capture->target->threads.items[evidence->threads.count];
        thread->public.selected =
            selection_holds(&capture->selection, thread->source->tid, thread->source->inner_tid);
        *ARRAY_ADD(&evidence->arena, &evidence->threads) = thread;
    }
}

static void unwind_thread(struct capture *capture, struct thread_evidence *thread)
{
    const struct target_thread *source = thread->source;
    thread->unwound = thread->public.selected && source->registers.known && !source->gone;
    thread->native = thread->unwound ? unwind(capture->plugins.unwinder, &capture->evidence.arena,
                                              &source->registers)
                                     : (struct native_stack){0};
}

/* musl has neither unwind tables nor frame pointers, so its frames stay guesses whatever is known.
 * It shows no thread pointer either. */
static bool more_registers_may_help(const struct thread_evidence *thread)
{
    const struct native_stack *stack = &thread->native;
    if (stack->truncated || thread->source->thread_pointer)
        return stack->truncated || stack->has_guesses;
    for (size_t i = 1; i < stack->frames.count; i++) {
        const struct pps_native_frame *callee = stack->frames.items[i - 1];
        if (native_frame_of(stack->frames.items[i])->provenance == FOUND_BY_GUESS &&
            (callee->function_start || !callee->module))
            return true;
    }
    return false;
}

static bool is_read_in_hold(const struct target_thread *thread)
{
    return thread->will_stop || thread->restless || thread->sample;
}

static bool read_code(const void *modules, uint64_t address, void *buffer, size_t size)
{
    return modules_read_constant(modules, address, buffer, size);
}

/* A handler that passes a watchdog's signal on hides the wait that the signal was sent for. */
static void look_behind_handler(struct capture *capture, struct thread_evidence *thread)
{
    struct target_thread *source = thread->source;
    const struct target *target = capture->target;
    /* Unless the handler has let the signal in, that arrives once it has returned. */
    const bool has_returned = source->syscall == PPS_NO_SYSCALL;
    if (source->tid != target->signal.tid || target->signal.sender_pid != target->pid ||
        !(has_returned || source->syscall == SYS_tgkill))
        return;
    source->actual_syscall = source->syscall;
    const struct pps_registers *saved = has_returned ? &source->registers : NULL;
    for (size_t i = 1; i < thread->native.frames.count && !saved; i++)
        saved = thread->native.frames.items[i]->registers;
    source->is_relaying =
        saved && cpu_take_interrupted_wait(source, saved, read_code, &capture->modules);
}

/* A sleeper that needs all its registers to be sure of its stack is stopped after all, if it would
 * not notice. */
static void unwind_if_asleep(struct capture *capture, struct thread_evidence *thread)
{
    struct target_thread *source = thread->source;
    if (is_read_in_hold(source))
        return;
    unwind_thread(capture, thread);
    look_behind_handler(capture, thread);
    if (source->may_stop &&
        (more_registers_may_help(thread) || (capture->waits && futex_needs_registers(source)))) {
        source->will_stop = true;
        thread->unwound = false;
        return;
    }
    if (capture->waits)
        waits_observe_sleeper(capture->waits, source);
    thread->is_settled = source->sleep_id;
}

/* Pays for what is slow only the first time, before a thread waits for it. */
static void prepare_to_stop(struct capture *capture)
{
    bool any_in_hold = false;
    ARRAY_EACH (thread, &capture->target->threads)
        any_in_hold |= is_read_in_hold(*thread);
    if (!any_in_hold)
        return;
    modules_open_files(&capture->modules);
    unwinder_warm_up(capture->plugins.unwinder);
    if (capture->target->cache->log)
        page_log_reserve(capture->target->cache->log);
}

static void log_stacks(struct capture *capture, bool in_hold)
{
    ARRAY_EACH (each, &capture->evidence.threads) {
        const struct thread_evidence *thread = *each;
        if (thread->unwound && is_read_in_hold(thread->source) == in_hold)
            extras_read_thread(capture->target, thread->source, &thread->native);
    }
}

static void publish(struct target *target, struct thread_evidence *thread)
{
    const struct target_thread *source = thread->source;
    struct pps_thread *public = &thread->public;
    public->tid = source->tid;
    public->is_main = source->tid == target->pid;
    public->inner_tid = source->inner_tid;
    public->thread_pointer = source->thread_pointer;
    public->syscall = call_number(target, source);
    memcpy(public->syscall_arguments, source->syscall_arguments, sizeof public->syscall_arguments);
    thread_evidence_publish_frames(thread);
}

static void settle(struct capture *capture, struct thread_evidence *thread)
{
    cpu_infer_syscall(thread->source, read_code, &capture->modules);
    publish(capture->target, thread);
    sampled_stacks_choose(capture, thread->source);
    if (capture->waits)
        waits_note_stack(capture->waits, thread->source, &thread->native);
}

/* The target runs on after the survey, and may put one library in the place of another. */
static bool stacks_fit_survey(struct capture *capture, bool settled)
{
    struct table confirmed = {0};
    const struct pps_module *last = NULL;
    ARRAY_EACH (thread, &capture->evidence.threads) {
        if ((*thread)->is_settled != settled)
            continue;
        ARRAY_EACH (frame, &(*thread)->native.frames) {
            const struct pps_module *module = (*frame)->module;
            if (!module && !mapping_at(&capture->target->mappings, (*frame)->pc))
                return false;
            if (!module || module == last)
                continue;
            last = module;
            void **cell = table_cell(&confirmed, &capture->evidence.arena, 0, (uintptr_t)module);
            if (!*cell && !modules_confirm(&capture->modules, module_of(module)))
                return false;
            *cell = &confirmed;
        }
    }
    return true;
}

/* Other threads can change a sleeper's variables and tasks, and the kernel its own frames. */
static bool may_keep_stacks(const struct capture *capture)
{
    const struct capture_options *options = capture->options;
    return !capture->waits && !options->locals && !options->tasks && !options->kernel;
}

/* A process of one thread has no pause to spare, and a saved core is to be of one moment. */
static bool may_preview(const struct capture *capture, const struct thread_evidence *thread)
{
    return thread->is_settled && thread->unwound && thread != capture->evidence.threads.items[0] &&
           !capture->target->cache->log;
}

/* A crowd takes so long to read that a timer's thread would spoil every first attempt. */
static bool will_wake_in_crowd(struct capture *capture, struct process_clocks *clocks,
                               const struct target_thread *thread)
{
    const size_t count = capture->target->listed_threads;
    if (count < THREADS_IN_CROWD || !thread->may_stop || is_read_in_hold(thread))
        return false;
    const struct call *call = syscall_find(call_number(capture->target, thread));
    nanoseconds left;
    return call &&
           call_timeout(&capture->modules, clocks, call, thread->syscall_arguments, &left) &&
           left > 0 && left < (nanoseconds)count * TIME_TO_READ_A_THREAD;
}

/* Done before the hold, to keep it out of the pause. */
static void read_sleepers(struct capture *capture, bool takes_short_cuts)
{
    struct target *target = capture->target;
    if (!may_keep_stacks(capture))
        kept_stacks_forget(&capture->kept);
    struct process_clocks clocks = {.pid = target->pid};
    for (size_t i = 0; i < target->threads.count || target->backend->add_thread(target); i++) {
        list_new_threads(capture);
        struct thread_evidence *thread = capture->evidence.threads.items[i];
        if (takes_short_cuts && thread->public.selected && !is_read_in_hold(thread->source))
            thread->kept = kept_stacks_find(&capture->kept, thread->source);
        thread->public.selected &= !thread->kept;
        if (thread->public.selected && will_wake_in_crowd(capture, &clocks, thread->source))
            thread->source->will_stop = true;
        unwind_if_asleep(capture, thread);
        if (thread->is_settled)
            settle(capture, thread);
        if (takes_short_cuts && may_preview(capture, thread))
            plugin_host_preview(&capture->plugins, thread);
    }
    /* Those pages may be older than the last threads' stacks. */
    page_cache_forget(target->cache);
    capture->sleepers_fit_survey = stacks_fit_survey(capture, true);
}

static void unwind_afresh(struct capture *capture, struct thread_evidence *thread)
{
    *thread = (struct thread_evidence){
        .public.selected = thread->public.selected || thread->kept,
        .source = thread->source,
    };
    unwind_thread(capture, thread);
}

static void unwind_the_rest(struct capture *capture)
{
    list_new_threads(capture);
    ARRAY_EACH (thread, &capture->evidence.threads) {
        if (!(*thread)->unwound && !(*thread)->is_settled)
            unwind_thread(capture, *thread);
    }
    struct target *target = capture->target;
    if (!target_runs_on(target) ||
        (capture->sleepers_fit_survey && stacks_fit_survey(capture, false)))
        return;
    target->backend->survey_mappings(target);
    page_cache_forget(target->cache);
    learn_modules(capture);
    ARRAY_EACH (thread, &capture->evidence.threads)
        unwind_afresh(capture, *thread);
}

static void while_held(void *context)
{
    struct capture *capture = context;
    unwind_the_rest(capture);
    ARRAY_EACH (thread, &capture->evidence.threads) {
        if (!(*thread)->is_settled)
            settle(capture, *thread);
    }
    if (capture->waits)
        waits_observe(capture->waits);
    const bool has_lent = capture->options->walks_samples && sampled_stacks_lend(capture);
    plugin_host_walk(&capture->plugins);
    if (has_lent)
        page_cache_set_overlay(capture->target->cache, NULL);
    if (capture->target->cache->log)
        log_stacks(capture, true);
}

nanoseconds capture_longest_hold(const struct capture_options *options)
{
    return MAX(options->timeout / HOLD_SHARE_OF_TIMEOUT, SHORTEST_HOLD_LIMIT);
}

static bool hold(struct capture *capture, struct error *error)
{
    struct vital_signs *signs = own_vital_signs();
    struct target *target = capture->target;
    const nanoseconds overall = signs->deadline;
    if (target_runs_on(target))
        time_limit_set(MIN(overall, clock_now() + capture_longest_hold(capture->options)));
    signs->holding = target_runs_on(target);
    give_plugins_time(capture);
    const bool held = target->backend->hold(target, while_held, capture, error);
    signs->holding = false;
    time_limit_set(overall);
    capture->longest_pause = MAX(capture->longest_pause, target->pause);
    return held;
}

static void forget_evidence(struct evidence *evidence)
{
    arena_reset(&evidence->arena);
    *evidence = (struct evidence){.arena = evidence->arena};
}

static bool attempt(struct capture *capture, int number, enum insistence insistence,
                    struct error *error)
{
    struct target *target = capture->target;
    struct evidence *evidence = &capture->evidence;
    struct page_log *log = target->cache->log;
    if (log)
        log->is_sealed = false;
    forget_evidence(evidence);
    if (!target->backend->survey(target, insistence, error))
        return false;
    capture->plugins.wants &= ~(uint32_t)PPS_WANT_STACKS_ONLY;
    capture->plugins.wants |= capture->waits ? 0 : PPS_WANT_STACKS_ONLY;
    learn_modules(capture);
    evidence->may_retry = target_runs_on(target) && number + 1 < MOST_ATTEMPTS;
    if (capture->waits)
        waits_begin(capture->waits, &capture->modules);
    read_sleepers(capture, insistence != STOP_SLEEPERS);
    if (capture->options->kernel)
        kernel_stacks_read(target);
    prepare_to_stop(capture);
    sampled_stacks_request(capture);
    if (!hold(capture, error))
        return false;
    if (log) {
        log->is_sealed = true;
        log_stacks(capture, false);
    }
    target->backend->verify(target);
    if (sampled_stacks_adopt(capture) && !stacks_fit_survey(capture, false))
        sampled_stacks_disown(capture);
    return true;
}

static bool is_worth_retrying(const struct capture *capture, int number)
{
    bool spoilt = capture->evidence.wants_retry || capture->target->may_lack_threads ||
                  sampled_stacks_want_retry(capture);
    bool any_alive = false;
    ARRAY_EACH (each, &capture->evidence.threads) {
        const struct thread_evidence *thread = *each;
        const struct target_thread *source = thread->source;
        any_alive |= !source->gone;
        spoilt |= thread->was_previewed && !target_thread_slept_through(source);
        if (!thread->public.selected || source->gone)
            continue;
        if (source->sample || (source->lacked_cpu && source->no_registers))
            continue;
        /* A broken stack may only mean that the mappings changed after the survey. */
        spoilt |= source->moved || (number == 0 && thread->native.truncated && source->may_stop);
    }
    return capture->evidence.may_retry && (spoilt || !any_alive);
}

/* To stop many threads takes long. If only a few have woken, it may do to stop those. */
static enum insistence insistence_after(const struct target *target, enum insistence last)
{
    size_t movers = 0;
    ARRAY_EACH (thread, &target->threads)
        movers += (*thread)->moved;
    const bool are_few = movers && movers * THREADS_FOR_A_MOVER <= target->threads.count;
    return are_few && last == LEAVE_SLEEPERS ? STOP_MOVERS : STOP_SLEEPERS;
}

/* The search of other processes is told to give up well before the time limit would end it. */
static void explain(struct capture *capture, struct snapshot *snapshot, struct arena *arena)
{
    struct vital_signs *signs = own_vital_signs();
    const nanoseconds now = clock_now();
    const nanoseconds limit = MIN(signs->deadline - now, capture_longest_hold(capture->options));
    time_limit_set(now + limit);
    signs->explaining = true;
    capture->waits->discounted_handlers = capture->evidence.discounted_handlers;
    waits_read(capture->waits, snapshot, arena, now + limit / 2);
    signs->explaining = false;
}

/* For samples, which tell how often a thread woke by itself. */
static void count_stops(struct capture *capture, struct arena *arena)
{
    ARRAY_EACH (thread, &capture->target->threads) {
        if (!(*thread)->will_stop)
            continue;
        void **cell = table_cell(&capture->stops, arena, 0, (uint64_t)(*thread)->tid);
        *cell = (void *)((uintptr_t)*cell + 1);
    }
}

struct snapshot *capture_take(struct capture *capture, const struct thread_selection *selection,
                              struct arena *arena, struct error *error)
{
    capture->selection = *selection;
    AUTO_ARENA struct arena scratch = {0};
    capture->stops = (struct table){0};
    capture->longest_pause = 0;
    /* A library is mapped some time before it is relocated, and a probe may have come between. */
    capture->probe_is_stale =
        capture->saw_new_modules || plugin_host_has_unreadable(&capture->plugins);
    capture->saw_new_modules = false;
    enum insistence insistence = LEAVE_SLEEPERS;
    for (int number = 0;; number++) {
        if (!attempt(capture, number, insistence, error))
            return NULL;
        if (!capture->waits || capture->earlier_snapshots)
            count_stops(capture, &scratch);
        if (!is_worth_retrying(capture, number))
            break;
        insistence = insistence_after(capture->target, insistence);
        const struct timespec rest = to_timespec(TIME_BETWEEN_ATTEMPTS);
        nanosleep(&rest, NULL);
    }
    capture->evidence.may_retry = false;
    native_frames_prepare(capture);
    give_plugins_time(capture);
    plugin_host_finish(&capture->plugins);
    struct snapshot *snapshot = build_snapshot(capture, arena, error);
    if (snapshot && capture->waits)
        explain(capture, snapshot, arena);
    if (snapshot && may_keep_stacks(capture))
        kept_stacks_learn(&capture->kept, &capture->evidence, snapshot);
    capture->earlier_snapshots += snapshot != NULL;
    return snapshot;
}

bool capture_survey_for_tracer(struct capture *capture, bool probes_again, struct error *error)
{
    forget_evidence(&capture->evidence);
    if (!live_survey_for_tracer(capture->target, error))
        return false;
    capture->plugins.wants |= PPS_WANT_STACKS_ONLY | PPS_WANT_ONE_THREAD;
    capture->probe_is_stale = probes_again;
    learn_modules(capture);
    return true;
}

const struct thread_evidence *capture_walk_traced(struct capture *capture,
                                                  const struct target_thread *source)
{
    struct evidence *evidence = &capture->evidence;
    forget_evidence(evidence);
    live_show_traced(capture->target, source);
    give_plugins_time(capture);
    plugin_host_begin(&capture->plugins);
    list_new_threads(capture);
    struct thread_evidence *thread = evidence->threads.items[0];
    unwind_thread(capture, thread);
    publish(capture->target, thread);
    plugin_host_walk(&capture->plugins);
    return thread;
}

void capture_finish_traced(struct capture *capture)
{
    plugin_host_finish(&capture->plugins);
    live_remember_pages(capture->target);
}

struct image *capture_image(struct capture *capture, struct arena *arena)
{
    extras_read_process(&capture->modules);
    return image_build(arena, capture->target, &capture->evidence);
}

/* The CPython plugin. docs/python.md says how it works. */
#include "activity.h"
#include "asyncio.h"
#include "bare_locks.h"
#include "builtins.h"
#include "circumstances.h"
#include "collector.h"
#include "death.h"
#include "detect.h"
#include "gevent.h"
#include "loops.h"
#include "native.h"
#include "previews.h"
#include "stacks.h"
#include "waits.h"

static struct python *resume(struct pps_host *host, void *state)
{
    struct python *py = state;
    py->host = host;
    return py;
}

static enum pps_step_result step(struct pps_host *host, void *state,
                                 const struct pps_native_frame *frame,
                                 const struct pps_registers *registers,
                                 struct pps_registers *caller)
{
    (void)registers;
    return py_step(resume(host, state), frame, caller);
}

static void preview(struct pps_host *host, void *state, const struct pps_thread *sleeper)
{
    struct python *py = resume(host, state);
    struct py_thread *found = sleeper->complete && sleeper->syscall != PPS_NO_SYSCALL
                                  ? py_preview_state(py, sleeper)
                                  : NULL;
    /* Other threads can change its variables. */
    if (!found || (host->wants & PPS_WANT_LOCALS) || py_stack_may_need_mending(py, found) ||
        py_may_run_loop(found))
        return;
    py_report_stack(py, sleeper);
    found->is_done = true;
}

static bool is_done(const struct python *py, const struct pps_thread *thread)
{
    const struct py_thread *state = py_innermost_state(py, thread);
    return state && state->is_done;
}

static bool any_stack_is_torn(const struct python *py)
{
    const struct pps_thread *thread = NULL;
    for (size_t i = 0; (thread = py->host->thread(py->host, i)); i++)
        if (thread->selected && py_stack_is_torn(py, thread))
            return true;
    return false;
}

/* The loops, what their tasks wait for, and calls that may last. */
static void report_work(struct python *py)
{
    struct py_loop *loops = NULL;
    const struct pps_thread *thread = NULL;
    for (size_t i = 0; (thread = py->host->thread(py->host, i)); i++) {
        const struct py_thread *state = py_innermost_state(py, thread);
        if (!state || state->is_done)
            continue;
        struct py_loop *loop = py_find_loop(py, state);
        if (loop) {
            loop->next = loops;
            loops = loop;
        }
        if (!loop || loop->is_in_turn)
            py_report_builtin(py, state);
    }
    for (const struct py_interpreter *each = py->interpreters; each; each = each->next) {
        py_report_asyncio(py, each, loops);
        py_report_greenlets(py, each);
    }
}

static void walk(struct pps_host *host, void *state)
{
    struct python *py = resume(host, state);
    const bool has_all_threads = py_read_threads(py);
    for (struct py_thread *each = py->threads; each; each = each->next)
        if (!each->is_done)
            py_mend_stack(py, each);
    if ((!has_all_threads || any_stack_is_torn(py)) && host->retry(host))
        return;
    if (!has_all_threads)
        host->warn(host, "python-threads",
                   "Python's list of threads breaks off, so some may lack their Python frames");
    if (py->is_newer)
        host->warn(host, "python-version",
                   "Python %s is newer than this pyperlstack; it fits the latest known layout, but "
                   "lines and values may be wrong",
                   py->version);

    if (host->wants & PPS_WANT_ONE_THREAD) {
        py_report_stack(py, host->thread(host, 0));
        return;
    }
    py_flag_activity(py);
    py_flag_collectors(py);
    const bool wants_findings = !(host->wants & PPS_WANT_STACKS_ONLY);
    if (wants_findings)
        py_report_circumstances(py);
    const struct pps_thread *thread = NULL;
    for (size_t i = 0; (thread = host->thread(host, i)); i++) {
        /* A wait also tells which threads are idle helpers. */
        if (wants_findings || thread->selected)
            py_report_wait(py, thread);
        if (thread->selected && !is_done(py, thread))
            py_report_stack(py, thread);
    }
    report_work(py);
    py_report_death(py);
}

static void finish(struct pps_host *host, void *state)
{
    struct python *py = resume(host, state);
    if (!(host->wants & PPS_WANT_ONE_THREAD)) {
        py_name_threads(py);
        py_examine_deferred_locks(py);
        py_flag_collectors_by_name(py);
    }
    const struct pps_thread *thread = NULL;
    for (size_t i = 0; (thread = host->thread(host, i)); i++)
        py_hide_plumbing(py, thread);
}

PPS_LANDMARKS(python, "PyInterpreterState_Head .PyRuntime");

PPS_PLUGIN(python) = {
    .abi_version = PPS_ABI_VERSION,
    .size = sizeof(struct pps_plugin),
    .name = "python",
    .versions = "tested: CPython 2.7, 3.6 to 3.15; free-threaded 3.13, 3.14; debug build of 3.11\n"
                "from headers only: free-threaded 3.15; other debug builds\n"
                "later releases: checked against the layout of 3.15, then flagged or refused",
    .probe = py_detect,
    .step = step,
    .walk = walk,
    .finish = finish,
    .preview = preview,
};

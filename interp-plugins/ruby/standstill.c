#include "ruby/standstill.h"

#include "kit/threads.h"

#include <signal.h>

/* nil ignores the signal; true and undef stand for "IGNORE" and "EXIT". */
static bool is_handler(const struct ruby *ruby, uint64_t trap)
{
    return trap && trap % PPS_WORD == 0 && trap != (uint64_t)ruby->layout.constant.nil;
}

/* Ruby handles these unasked, to raise an exception or to do nothing. False if the program may have
 * a handler of its own for any signal. */
static bool discount_default_handlers(const struct ruby *ruby)
{
    static const int signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGUSR1, SIGUSR2,  SIGPIPE,
                                  SIGALRM, SIGTERM, SIGCHLD, SIGSYS,  SIGVTALRM};
    uint64_t traps[SIGSYS + 1];
    if (!pps_read_member(ruby, ruby->vm, vm.traps, &traps))
        return false;
    /* Where the table may have moved a little, only an empty one says anything. */
    for (int signal = SIGHUP; !ruby->is_known_patch && signal <= SIGSYS; signal++) {
        if (traps[signal])
            return false;
    }
    for (size_t i = 0; i < PPS_COUNT(signals); i++) {
        if (!is_handler(ruby, traps[signals[i]]))
            ruby->host->discount_handler(ruby->host, signals[i]);
    }
    for (int signal = SIGHUP; signal <= SIGSYS; signal++) {
        if (is_handler(ruby, traps[signal]))
            return false;
    }
    return true;
}

bool ruby_is_helper(const struct ruby *ruby, const struct pps_thread *native)
{
    if (native->syscall == PPS_NO_SYSCALL || !native->complete || ruby_thread_on(ruby, native))
        return false;
    bool has_rubys = false;
    for (size_t i = 0; i < native->frame_count; i++) {
        const struct pps_module *module = native->frames[i]->module;
        if (module != ruby->module && !pps_is_c_library(module))
            return false;
        has_rubys |= module == ruby->module;
    }
    return has_rubys && strstr(ruby->module->name, "ruby");
}

static bool is_endless_sleep(const struct pps_wait *wait)
{
    return wait && !wait->timed && strcmp(wait->kind, "sleep") == 0;
}

static bool awaits_any_thread(const struct ruby_thread *thread)
{
    return thread->wait && !thread->wait->timed && thread->wait->others == PPS_OTHERS_PROCESS;
}

/* Ruby raises an exception when all its threads await each other, but one that sleeps for ever
 * hides that. Such a sleep is no hang by itself: it is how a program waits to be stopped. */
static void explain_standstill(const struct ruby *ruby, const struct ruby_threads *threads)
{
    bool any_waits = false;
    bool any_expects = false;
    for (const struct ruby_thread *thread = threads->first; thread; thread = thread->next) {
        if (!thread->wait || thread->wait->timed || thread->waits_for_gvl)
            return;
        if (awaits_any_thread(thread) && (ruby_is_main(ruby, thread) || !thread->is_librarys)) {
            any_waits = true;
            any_expects |= !(thread->wait->flags & PPS_WAIT_IDLE);
        }
    }
    for (struct ruby_thread *thread = threads->first; any_waits && thread; thread = thread->next) {
        if (is_endless_sleep(thread->wait))
            thread->wait->others = PPS_OTHERS_PROCESS;
        else if (awaits_any_thread(thread) && !any_expects && !thread->is_librarys)
            thread->wait->flags &= ~(uint32_t)PPS_WAIT_IDLE;
    }
}

void ruby_report_wakers(const struct ruby *ruby, const struct ruby_threads *threads)
{
    struct pps_host *host = ruby->host;
    if (discount_default_handlers(ruby))
        explain_standstill(ruby, threads);

    /* The host does not count those that have no native thread, so the helpers answer for them. */
    bool any_may_wake = threads->is_damaged;
    for (const struct ruby_thread *thread = threads->first; thread; thread = thread->next)
        any_may_wake |= !thread->native && (!thread->wait || thread->wait->timed ||
                                            thread->wait->others == PPS_OTHERS_ANYONE);
    const struct pps_thread *native;
    for (size_t i = 0; !threads->is_damaged && (native = host->thread(host, i)); i++) {
        if (!ruby_is_helper(ruby, native))
            continue;
        host->flag_thread(host, native, "helper");
        *host->add_wait(host, native) = (struct pps_wait){
            .kind = "condition",
            .object = "work for the VM",
            .others = any_may_wake ? PPS_OTHERS_ANYONE : PPS_OTHERS_PROCESS,
            .flags = PPS_WAIT_IDLE | PPS_WAIT_SLICED,
        };
    }
}

#include "base/utf8.h"
#include "capture/build_snapshot.h"
#include "trace/tracer.h"

/* A build starts processes by the hundred thousand. */
enum { MOST_ACCOUNTS = 256, MOST_REMARKS = 32, PERMILLE = 1000 };

struct account *account_open(struct tracer *tracer, pid_t pid, const struct process *parent)
{
    struct trace_job *job = tracer->job;
    if (parent && tracer->account_count >= MOST_ACCOUNTS) {
        parent->account->ledger.overall.processes++;
        return parent->account;
    }
    struct account *account = ARENA_NEW(&job->store.arena, struct account);
    account->outline.pid = pid;
    account->opened = clock_now();
    account->ledger.store = &job->store;
    account->ledger.overall = (struct trace){.processes = 1, .filter = job->options.filter};
    *(tracer->last_account ? &tracer->last_account->next : &job->accounts) = account;
    tracer->last_account = account;
    tracer->account_count++;
    return account;
}

/* Each list is filled before it is put in its place, and only grows where it has to. */
#define REFILL(arena, list, wanted) ((list)->count = 0, ARRAY_RESERVE(arena, list, wanted))

void account_describe(const struct process *process, const struct snapshot *snapshot)
{
    struct snapshot *outline = &process->account->outline;
    struct stack_store *store = process->account->ledger.store;
    if (outline->pid != process->pid)
        return;
    if (!outline->time) {
        outline->host = stack_store_text(store, snapshot->host);
        outline->time = stack_store_text(store, snapshot->time);
        outline->has_rank = snapshot->has_rank;
        outline->rank = snapshot->rank;
    }
    REFILL(&store->arena, &outline->command, snapshot->command.count);
    ARRAY_EACH (word, &snapshot->command)
        outline->command.items[word - snapshot->command.items] = stack_store_text(store, *word);
    outline->command.count = snapshot->command.count;

    REFILL(&store->arena, &outline->runtimes, snapshot->runtimes.count);
    ARRAY_EACH (runtime, &snapshot->runtimes)
        outline->runtimes.items[runtime - snapshot->runtimes.items] =
            (struct runtime){.name = stack_store_text(store, runtime->name),
                             .version = stack_store_text(store, runtime->version)};
    outline->runtimes.count = snapshot->runtimes.count;

    REFILL(&store->arena, &outline->modules, snapshot->modules.count);
    ARRAY_EACH (module, &snapshot->modules)
        outline->modules.items[module - snapshot->modules.items] =
            (struct loaded_module){stack_store_text(store, module->path), module->base,
                                   stack_store_text(store, module->build_id)};
    outline->modules.count = snapshot->modules.count;
}

static bool admits(const remark_array *remarks, const char *code)
{
    ARRAY_EACH (remark, remarks) {
        if (same_text(remark->code, code))
            return false;
    }
    return remarks->count < MOST_REMARKS;
}

static void keep(struct account *account, remark_array *remarks, const char *code,
                 const char *message)
{
    struct stack_store *store = account->ledger.store;
    const struct remark remark = {stack_store_text(store, code),
                                  utf8_repair(&store->arena, message)};
    ARRAY_RESERVE(&store->arena, remarks, remarks->count + 1);
    remarks->items[remarks->count] = remark;
    remarks->count++;
}

VPRINTF_LIKE(4)
static void keep_formatted(struct account *account, remark_array *remarks, const char *code,
                           const char *format, va_list arguments)
{
    AUTO_ARENA struct arena arena = {0};
    if (admits(remarks, code))
        keep(account, remarks, code, arena_vformat(&arena, format, arguments));
}

void account_warn(struct account *account, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keep_formatted(account, &account->outline.warnings, code, format, arguments);
    va_end(arguments);
}

void account_note(struct account *account, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    keep_formatted(account, &account->outline.notes, code, format, arguments);
    va_end(arguments);
}

static void withdraw(remark_array *remarks, const char *code)
{
    ARRAY_EACH (remark, remarks) {
        if (same_text(remark->code, code)) {
            *remark = remarks->items[remarks->count - 1];
            remarks->count--;
            return;
        }
    }
}

/* One that can be read at other times is starting or ending, and has no frames to miss. */
static bool misses_a_runtime(struct account *account, const struct plugin_host *plugins)
{
    ARRAY_EACH (session, &plugins->sessions) {
        const bool is_read = (*session)->presence == PPS_READY;
        *(is_read ? &account->runtimes_read : &account->runtimes_missed) |= UINT64_C(1)
                                                                            << (*session)->index;
    }
    return account->runtimes_missed & ~account->runtimes_read;
}

void account_forget_runtimes(struct account *account)
{
    account->runtimes_missed &= ~account->runtimes_read;
    account->runtimes_read = 0;
}

void account_take_remarks(const struct process *process, const struct snapshot *snapshot)
{
    struct account *account = process->account;
    const bool misses_frames = misses_a_runtime(account, &process->capture->plugins);
    if (!misses_frames)
        withdraw(&account->outline.warnings, WARNING_RUNTIME_UNREADABLE);
    ARRAY_EACH (warning, &snapshot->warnings) {
        if (misses_frames || !same_text(warning->code, WARNING_RUNTIME_UNREADABLE))
            account_warn(account, warning->code, "%s", warning->message);
    }
    ARRAY_EACH (note, &snapshot->notes)
        account_note(account, note->code, "%s", note->message);
}

void account_settle(const struct tracer *tracer, struct tracee *tracee, nanoseconds now)
{
    struct account *account = tracee->process->account;
    struct trace *overall = &account->ledger.overall;
    overall->duration_us = (uint64_t)((now - account->opened) / MICROSECOND);

    /* A stop also costs the time that it takes to wake us, and then the thread. */
    const nanoseconds stopped =
        tracee->stopped_for + (nanoseconds)tracee->stops * tracer->switch_time;
    const uint64_t stopped_us = (uint64_t)(stopped / MICROSECOND);
    overall->stopped_us += stopped_us - tracee->settled_us;
    tracee->settled_us = stopped_us;
    if (stopped && (stopped >= account->longest_stopped || tracee->tid == account->longest_tid)) {
        account->longest_stopped = stopped;
        account->longest_tid = tracee->tid;
        overall->lost_permille =
            (uint32_t)MIN(PERMILLE * stopped / MAX(now - tracee->since, 1), PERMILLE - 1);
    }
}

#include "target/live.h"

#include "base/file.h"
#include "proc/procfs_process.h"
#include "target/denial.h"
#include "target/live_private.h"
#include "target/live_traced.h"

#include <elf.h>
#include <fcntl.h>

enum { MOST_HABITS = 16384 };

static char *read_member_file(struct live *live, const char *name, size_t *size)
{
    return procfs_read(&live->target.arena, live->target.process, live->member, name, size);
}

static int open_member_file(const struct live *live, const char *name, int flags)
{
    return procfs_open_file(live->target.process, live->member, name, flags);
}

static const char *read_member_link(struct live *live, const char *name)
{
    return procfs_read_link(&live->target.arena, live->target.process, live->member, name);
}

static bool fail_to_read(struct error *error, const char *what)
{
    if (procfs_has_ended(errno))
        return FAIL(error, "the process has ended");
    return FAIL(error, "cannot read its %s: %s", what, strerror(errno));
}

static bool choose_member(struct live *live, struct error *error)
{
    struct procfs_stat leader;
    live->member = live->target.pid;
    const bool was_closed = live->target.process < 0;
    if (was_closed)
        live->target.process = procfs_open(live->member);
    if (live->target.process < 0 || !procfs_read_stat(live->target.process, live->member, &leader))
        return fail_to_read(error, "state");
    if (was_closed && leader.start_time != live->start_time)
        return FAIL(error, "the process has ended, and another has its pid");
    live->start_time = leader.start_time;
    if (leader.is_kernel_thread)
        return FAIL(error, "[%s] is a kernel thread and has no user stack; see /proc/%d/stack",
                    leader.name, live->member);
    if (!procfs_state_is_dead(leader.state))
        return true;

    const tid_array tids = procfs_list_threads(&live->target.arena, live->target.process);
    if (errno)
        return fail_to_read(error, "threads");
    ARRAY_EACH (tid, &tids) {
        struct procfs_stat stat = {.state = 'X'};
        live->member = *tid;
        if (!procfs_read_stat(live->target.process, *tid, &stat) && !procfs_has_ended(errno))
            return fail_to_read(error, "threads");
        if (!procfs_state_is_dead(stat.state))
            return true;
    }
    return FAIL(error,
                "the process is a zombie: it has ended, and its parent has not waited for it; "
                "look at the parent, %d",
                leader.parent);
}

static bool open_memory(struct live *live, const struct procfs_identity *identity,
                        struct error *error)
{
    close_fd(&live->memory);
    /* Unlike process_vm_readv(), this file does not wait for a page that userfaultfd owes. */
    live->memory = open_member_file(live, "mem", O_RDONLY);
    if (live->memory >= 0)
        return true;
    if (errno != EACCES && errno != EPERM)
        return fail_to_read(error, "memory");
    const struct denial_facts facts = denial_gather(live->target.process, identity);
    denial_explain(&facts, error);
    return false;
}

static bool check_word_size(const struct live *live, struct error *error)
{
    AUTO_CLOSE int program = open_member_file(live, "exe", O_RDONLY);
    unsigned char ident[EI_NIDENT];
    if (file_read_at(program, ident, sizeof ident, 0) == sizeof ident &&
        ident[EI_CLASS] == ELFCLASS32)
        return FAIL(error, "this is a 32-bit process, and pyperlstack reads only 64-bit ones; "
                           "eu-stack or gdb can show its native frames");
    return true;
}

static struct credentials credentials_of(const struct procfs_identity *identity)
{
    return (struct credentials){identity->uids[ID_FILESYSTEM],
                                identity->gids[ID_FILESYSTEM],
                                {identity->groups.items, identity->groups.count, 0}};
}

static void find_root(struct live *live)
{
    struct target *target = &live->target;
    close_fd(&target->root);
    target->root = open_member_file(live, "root", O_PATH | O_DIRECTORY);
    const char *root = read_member_link(live, "root");
    target->root_prefix = root && strcmp(root, "/") != 0 ? root : "";

    const char *directory = read_member_link(live, "cwd");
    target->working_directory = directory && starts_with(directory, target->root_prefix)
                                    ? directory + strlen(target->root_prefix)
                                    : NULL;
}

static void notice_debugger(struct live *live, pid_t debugger)
{
    live->cannot_stop = live->never_stop || debugger;
    AUTO_CLOSE int process = debugger ? procfs_open(debugger) : -1;
    struct procfs_stat stat;
    if (process >= 0 && procfs_read_stat(process, debugger, &stat))
        target_remark(&live->target, "traced", false,
                      "%s (%d) is tracing the process, so it was read without being stopped",
                      stat.name, debugger);
}

static bool read_mappings(struct live *live)
{
    struct target *target = &live->target;
    char *maps = read_member_file(live, "maps", NULL);
    if (!maps)
        return false;
    errno = ESRCH; /* a process that is ending has none */
    if (!*maps)
        return false;
    target->mappings = mappings_parse(&target->arena, maps);
    /* gVisor leaves it without a name. */
    struct mapping *vdso = mapping_at(&target->mappings, live->vdso);
    if (vdso && vdso->range.start == live->vdso && !*vdso->path)
        vdso->path = "[vdso]";
    return true;
}

static void survey_mappings(struct target *target)
{
    read_mappings(live_of(target));
}

static string_array read_environment(struct target *target)
{
    size_t size = 0;
    const char *text = read_member_file(live_of(target), "environ", &size);
    return text ? split_command(&target->arena, text, size) : (string_array){0};
}

static bool read_process(struct live *live, const struct procfs_identity *identity,
                         struct error *error)
{
    struct target *target = &live->target;
    size_t size = 0;
    const char *auxv = read_member_file(live, "auxv", &size);
    if (!auxv)
        return fail_to_read(error, "auxiliary vector");
    target->auxv = auxv;
    target->auxv_size = size;
    target->program_headers = auxv_value(auxv, size, AT_PHDR);
    live->vdso = auxv_value(auxv, size, AT_SYSINFO_EHDR);
    if (!read_mappings(live))
        return fail_to_read(error, "mappings");
    const char *command = read_member_file(live, "cmdline", &size);
    if (!command)
        return fail_to_read(error, "command");
    target->command = split_command(&target->arena, command, size);
    target->user = credentials_of(identity);
    find_root(live);
    notice_debugger(live, identity->traced_by);
    return true;
}

static bool begin_survey(struct live *live, enum insistence insistence,
                         struct procfs_identity *identity, struct error *error)
{
    struct target *target = &live->target;
    struct arena *arena = &target->arena;
    arena_reset(arena);
    page_cache_forget(target->cache);
    target->threads = (__typeof__(target->threads)){0};
    target->remarks = (__typeof__(target->remarks)){0};
    target->mappings = (mapping_array){0};
    target->time = time(NULL);
    target->environment = (string_array){0};
    target->inner_ids_unknown = target->may_lack_threads = live->only_counted_threads = false;
    live->insistence = insistence;
    live->listed_tids = (struct table){0};
    live->snapshot_number += insistence == LEAVE_SLEEPERS;
    if (insistence == LEAVE_SLEEPERS && live->habits.count > MOST_HABITS) {
        arena_reset(&live->habit_arena);
        live->habits = (struct table){0};
    }

    if (!choose_member(live, error))
        return false;
    if (!procfs_read_identity(arena, target->process, live->member, identity))
        return fail_to_read(error, "status");
    if (!open_memory(live, identity, error) || !check_word_size(live, error))
        return false;

    live->has_inner_ids = identity->inner_id
                              ? identity->inner_id != live->member
                              : !procfs_shares_our_pids(target->process, live->member);
    return true;
}

bool live_survey_for_tracer(struct target *target, struct error *error)
{
    struct procfs_identity identity;
    if (!begin_survey(live_of(target), LEAVE_SLEEPERS, &identity, error))
        return false;
    identity.traced_by = 0;
    return read_process(live_of(target), &identity, error);
}

static bool survey(struct target *target, enum insistence insistence, struct error *error)
{
    struct live *live = live_of(target);
    struct procfs_identity identity;
    if (!begin_survey(live, insistence, &identity, error))
        return false;
    if (!live_begin_listing(live, insistence))
        return fail_to_read(error, "threads");
    if (read_process(live, &identity, error))
        return true;
    live_end_listing(live);
    return false;
}

bool live_is_device(const struct mapping *mapping)
{
    const char *path = mapping->path;
    return starts_with(path, "/sys/") || starts_with(path, "anon_inode:[vfio") ||
           (starts_with(path, "/dev/") && !starts_with(path, "/dev/shm/") &&
            !starts_with(path, "/dev/hugepages/") && strcmp(path, "/dev/zero") != 0);
}

static bool read_memory(void *context, uint64_t address, void *buffer, size_t size)
{
    const struct live *live = context;
    for (uint64_t next = address; next - address < size;) {
        const struct mapping *mapping = mapping_at(&live->target.mappings, next);
        if (mapping && live_is_device(mapping))
            return false;
        next = mapping ? mapping->range.end : next + CACHE_PAGE_SIZE;
    }
    return address <= INT64_MAX && file_read_at(live->memory, buffer, size, address) == size;
}

/* If the list cannot be read, the survey's is still the best that is known. */
static bool is_listed_still(struct live *live, const struct mapping *mapping)
{
    AUTO_ARENA struct arena arena = {0};
    char *maps = procfs_read(&arena, live->target.process, live->member, "maps", NULL);
    if (!maps)
        return !procfs_has_ended(errno);
    const mapping_array mappings = mappings_parse(&arena, maps);
    const struct mapping *now = mapping_at(&mappings, mapping->range.start);
    return now && now->range.start == mapping->range.start && mapping_same_file(now, mapping);
}

static bool still_maps(struct target *target, const struct mapping *mapping)
{
    char *path = procfs_read_mapping_link(&target->arena, live_of(target)->member,
                                          mapping->range.start, mapping->range.end);
    if (!path)
        return is_listed_still(live_of(target), mapping);
    struct mapping now = {0};
    mapping_set_path(&now, path);
    return same_text(now.path, mapping->path);
}

static int open_mapped(struct target *target, const struct mapping *mapping)
{
    const struct live *live = live_of(target);
    const int fd = procfs_open_mapped_file(live->member, mapping->range.start, mapping->range.end);
    const struct mapping *program = mapping_at(&target->mappings, target->program_headers);
    if (fd >= 0 || !program || program->inode != mapping->inode)
        return fd;
    return procfs_open_program(live->target.process, live->member);
}

static void close_files(struct target *target)
{
    close_fd(&target->process);
    close_fd(&live_of(target)->memory);
    kept_files_close(&live_of(target)->activity_files);
}

static void close_live(struct target *target)
{
    struct live *live = live_of(target);
    close_files(target);
    arena_free(&live->habit_arena);
    free(live);
}

static const struct target_backend backend = {
    .survey = survey,
    .add_thread = live_add_thread,
    .hold = live_hold,
    .verify = live_verify,
    .open_mapped = open_mapped,
    .close = close_live,
    .still_maps = still_maps,
    .survey_mappings = survey_mappings,
    .read_environment = read_environment,
    .close_files = close_files,
};

static void explain_absence(pid_t id, struct error *error)
{
    if (!procfs_has_ended(errno))
        error_set(error, "cannot read /proc/%d: %s", id, strerror(errno));
    else if (!procfs_is_mounted())
        error_set(error, "/proc is not mounted, and pyperlstack needs it");
    else if (id > 0 && getpgid(id) >= 0)
        error_set(error, "permission denied: /proc hides the process (it is mounted with hidepid); "
                         "run pyperlstack as its user or with sudo");
    else
        error_set(error,
                  "no such process; check the pid with ps (for a file of that name, write ./%d)",
                  id);
}

struct target *live_open(pid_t id, bool never_stop, struct error *error)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_CLOSE int process = procfs_open(id);
    struct procfs_identity identity;
    if (process < 0 || !procfs_read_identity(&arena, process, id, &identity)) {
        explain_absence(id, error);
        return NULL;
    }
    const pid_t pid = identity.pid;
    if (pid != id) {
        close_fd(&process);
        process = procfs_open(pid);
    }
    if (process < 0) {
        explain_absence(pid, error);
        return NULL;
    }

    struct live *live = allocate_or_die(sizeof *live);
    *live = (struct live){
        .target = {.backend = &backend, .pid = pid, .process = take_fd(&process), .root = -1},
        .memory = -1,
        .never_stop = never_stop,
    };
    live->target.cache = page_cache_create(read_memory, live);
    return &live->target;
}

/* Who holds the flock, POSIX or open file description lock that a thread wants. */
#include "proc/family.h"
#include "proc/procfs_thread.h"
#include "proc/rest.h"
#include "waits/holders.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/kcmp.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static const char *const class_words[CLASS_COUNT] = {"flock", "POSIX lock", "OFD lock"};

static bool conflicts(const struct file_lock *wanted, const struct file_lock *held)
{
    return wanted->inode == held->inode && (!wanted->device || wanted->device == held->device) &&
           (wanted->family == CLASS_FLOCK) == (held->family == CLASS_FLOCK) &&
           (wanted->is_exclusive || held->is_exclusive) && wanted->first <= held->last &&
           held->first <= wanted->last &&
           !(wanted->family == CLASS_POSIX && held->family == CLASS_POSIX &&
             wanted->pid == held->pid);
}

static void identify_file(struct decoder *decoder, int fd, const char *details,
                          struct file_lock *wanted)
{
    void **device = table_cell(&decoder->mount_devices, decoder->scratch, 0,
                               procfs_status_last_number(details, "mnt_id"));
    if (!*device)
        *device = (void *)(uintptr_t)file_lock_device(decoder->thread->tid, details);
    wanted->device = (uintptr_t)*device;
    wanted->inode = procfs_status_last_number(details, "ino");
    /* Before Linux 5.14 fdinfo lacks it. */
    if (!wanted->inode)
        wanted->inode = descriptor_identify(decoder->thread->tid, fd).inode;
}

static void set_range(struct decoder *decoder, const struct flock *request, const char *details,
                      struct file_lock *wanted)
{
    int64_t start = request->l_start;
    int64_t end = 0;
    const int64_t position = (int64_t)procfs_status_last_number(details, "pos");
    if (request->l_whence == SEEK_END ||
        (request->l_whence == SEEK_CUR && __builtin_add_overflow(start, position, &start)) ||
        __builtin_add_overflow(start, request->l_len, &end) || start < 0) {
        decoder->wait->inferred = true;
        return;
    }
    wanted->first = MIN(start, end);
    wanted->last = request->l_len ? MAX(start, end) - 1 : INT64_MAX;
}

static bool read_request(struct decoder *decoder, const char *details, struct file_lock *wanted)
{
    const int command = (int)decoder->arguments[1];
    *wanted = (struct file_lock){.pid = decoder->target->pid, .last = INT64_MAX};
    if (decoder->call->shape == CALL_FLOCK) {
        wanted->is_exclusive = command & LOCK_EX;
        return true;
    }
    struct flock request;
    if ((command != F_SETLKW && command != F_OFD_SETLKW) ||
        !decoder_read(decoder, decoder->arguments[2], &request, sizeof request))
        return false;
    wanted->family = command == F_SETLKW ? CLASS_POSIX : CLASS_OFD;
    wanted->is_exclusive = request.l_type == F_WRLCK;
    set_range(decoder, &request, details, wanted);
    return true;
}

/* Whether the lock was taken through the very open file that the thread waits with, which is then
 * no obstacle. Such a lock shows in that descriptor too, so the kernel need seldom be asked. */
static bool is_own(struct decoder *decoder, const struct file_lock *wanted, const char *details,
                   const struct holding *holding)
{
    const int fd = (int)decoder->arguments[0];
    if (wanted->family == CLASS_POSIX || !*procfs_status_field(details, "lock"))
        return false;
    if (holding->pid == decoder->target->pid && holding->fd == fd)
        return true;
    const long order =
        syscall(SYS_kcmp, decoder->thread->tid, holding->tid, KCMP_FILE, fd, holding->fd);
    decoder->wait->inferred |= order < 0;
    return order == 0;
}

/* Whoever shares the descriptor that a lock was taken through can release it, and shows it. */
static void find_in_descriptors(struct decoder *decoder, const char *link, const char *details,
                                const struct file_lock *wanted)
{
    AUTO_ARENA struct arena arena = {0};
    for (const struct holding *each = holders_search(decoder, link); each; each = each->next) {
        if (!each->info)
            continue;
        arena_reset(&arena);
        const file_lock_array locks = file_locks_in_info(&arena, each->info);
        ARRAY_EACH (held, &locks) {
            if (conflicts(wanted, held) &&
                !(held->family == wanted->family && is_own(decoder, wanted, details, each)))
                holders_add(decoder, each, false);
        }
    }
}

/* The list is dear. But a thread that has run since it was read may be in it as a holder. */
static bool is_lock_list_recent(const struct decoder *decoder)
{
    const nanoseconds time = decoder->reader->file_locks_time;
    struct cpu_clocks clocks = {.arena = decoder->scratch};
    nanoseconds rest;
    return time >= decoder->reader->began ||
           (time && thread_rest(&clocks, decoder->target->process, decoder->thread->tid, &rest) &&
            rest > clock_now() - time);
}

/* For another user's process, another name of the file, or an old kernel. Of a flock the list tells
 * only who took it, so it comes second. */
static void find_in_lock_list(struct decoder *decoder, const struct file_lock *wanted)
{
    struct wait_reader *reader = decoder->reader;
    if (!is_lock_list_recent(decoder)) {
        reader->file_locks_time = clock_now();
        arena_reset(&reader->file_locks_arena);
        reader->file_locks = file_locks_of_machine(&reader->file_locks_arena);
    }
    ARRAY_EACH (held, &reader->file_locks) {
        if (held->pid > 0 && conflicts(wanted, held)) {
            decoder_add_party(decoder, held->pid, 0);
            decoder->wait->inferred |= held->family != CLASS_POSIX || !wanted->device;
        }
    }
}

/* The workers of some servers take turns to accept, and the others rest on the lock meanwhile. */
static bool is_turn_to_accept(const struct decoder *decoder)
{
    const struct wait *wait = decoder->wait;
    if (wait->on.count != 1)
        return false;
    const pid_t holder = wait->on.items->pid;
    AUTO_CLOSE int process = procfs_open(holder);
    struct procfs_call call;
    return procfs_count_threads(process) == 1 &&
           procfs_read_call(process, holder, &call) == PROCFS_BLOCKED &&
           (call.number == SYSCALL_accept || call.number == SYSCALL_accept4) &&
           family_are_siblings(holder, decoder->target->pid);
}

void decode_file_lock(struct decoder *decoder)
{
    const int fd = (int)decoder->arguments[0];
    const struct described_fd file = decoder_add_descriptor(decoder, fd, NULL);
    const char *details = file.link ? decoder_descriptor_details(decoder, fd) : "";
    const char *name = described_fd_name(decoder, &file);
    struct file_lock wanted;
    if (!read_request(decoder, details, &wanted)) {
        decoder_set_object(decoder, "file", "%s", name);
        return;
    }
    if (wanted.last != INT64_MAX)
        name = arena_format(decoder->scratch, "bytes %" PRId64 "-%" PRId64 " of %s", wanted.first,
                            wanted.last, name);
    decoder_set_object(decoder, "file-lock", "%s %s on %s",
                       wanted.is_exclusive ? "an exclusive" : "a shared",
                       class_words[wanted.family], name);
    decoder->wait->relation = RELATION_HELD_BY;
    decoder->wait->owed = true;
    if (!file.link)
        return;
    identify_file(decoder, fd, details, &wanted);
    find_in_descriptors(decoder, file.link, details, &wanted);
    if (!decoder->wait->on.count)
        find_in_lock_list(decoder, &wanted);
    decoder->wait->idle = is_turn_to_accept(decoder);
    decoder->wait->owed = !decoder->wait->idle;
}

/* Between two tries the thread has no descriptor for the file, but its runtime has the path. */
void decode_polled_lock(struct decoder *decoder)
{
    const struct wait *reported = decoder->thread->wait;
    if (!reported || !same_text(reported->kind, "file-lock") || !reported->contents ||
        reported->on.count || !target_is_in_procfs(decoder->target))
        return;
    const char *path = reported->contents;
    const char *reachable = arena_format(
        decoder->scratch, "%s/%s",
        procfs_thread_path(decoder->thread->tid, *path == '/' ? "root" : "cwd").text, path);
    struct stat file;
    if (fstatat(decoder->target->process, reachable, &file, 0) != 0)
        return;
    struct wait *wait = decoder->wait;
    const struct file_lock wanted = {.family = CLASS_FLOCK,
                                     .is_exclusive = true,
                                     .pid = decoder->target->pid,
                                     .inode = file.st_ino,
                                     .last = INT64_MAX};
    find_in_descriptors(decoder, arena_format(decoder->scratch, "/%s", path), "", &wanted);
    wait->relation = RELATION_HELD_BY;
    /* It has tried again since it was seen, and may by now be the holder itself. */
    wait->others = OTHERS_ANYONE;
    ARRAY_EACH (party, &wait->on) {
        if (party->pid == decoder->target->pid)
            decoder_add_hint(decoder, "this same process has the file locked now");
    }
}

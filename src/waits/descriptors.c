/* Saying what a descriptor is, without opening it: its peers would notice another reader. */
#include "base/utf8.h"
#include "waits/decoder.h"

#include <sys/stat.h>

enum { DECIMAL = 10 };

#define ANONYMOUS "anon_inode:"
#define SOCKET "socket:["

const char *decoder_descriptor_details(struct decoder *decoder, int fd)
{
    const char *details = descriptor_info(decoder->scratch, decoder->thread->tid, fd);
    return details ? details : "";
}

bool decoder_add_process_of_pidfd(struct decoder *decoder, int fd)
{
    const pid_t pid =
        (pid_t)procfs_status_last_number(decoder_descriptor_details(decoder, fd), "Pid");
    if (pid > 0)
        decoder_add_party(decoder, pid, 0);
    return pid > 0;
}

static const char *type_of_path(const struct decoder *decoder, struct described_fd *file)
{
    const char *link = file->link;
    if (starts_with(link, "/dev/pts/") || starts_with(link, "/dev/tty") ||
        same_text(link, "/dev/console") || same_text(link, "/dev/ptmx"))
        return "terminal";
    /* A file system that keeps the thread waiting would do the same to us. */
    if (same_text(decoder->thread->state, procfs_state_name('D')))
        return "file";
    file->identity = descriptor_identify(decoder->thread->tid, file->shown.fd);
    const mode_t type = file->identity.type;
    return !type ? NULL : type == S_IFIFO ? "fifo" : type == S_IFCHR ? "device" : "file";
}

/* A socket that is closed while we hold it stays in its epoll set, unless it was taken out first,
 * as the event loops that plugins know do. */
static bool may_borrow_socket(const struct decoder *decoder)
{
    if (!same_text(decoder->thread->state, procfs_state_name('S')))
        return false;
    return snapshot_loop(decoder->snapshot, decoder->thread->tid) ||
           (decoder->call && decoder->call->shape != CALL_EPOLL);
}

static void describe_socket(struct decoder *decoder, struct described_fd *file)
{
    struct descriptor *shown = &file->shown;
    const struct open_socket socket = {
        .process = decoder->target->process,
        .pid = decoder->target->pid,
        .tid = decoder->thread->tid,
        .fd = shown->fd,
        .inode = strtoull(file->link + strlen(SOCKET), NULL, DECIMAL),
        .may_be_borrowed = may_borrow_socket(decoder),
    };
    file->is_socket = true;
    file->socket = sockets_describe(&decoder->reader->sockets, &socket);
    shown->type = utf8_repair(decoder->arena, file->socket.type);
    shown->local = utf8_repair(decoder->arena, file->socket.local);
    shown->remote = utf8_repair(decoder->arena, file->socket.remote);
    shown->state = file->socket.is_unaccepted ? "unaccepted" : file->socket.state;
    shown->has_queues = file->socket.state;
    shown->receive_queue = file->socket.receive_queue;
    shown->send_queue = file->socket.send_queue;
}

static void describe(struct decoder *decoder, struct described_fd *file)
{
    struct descriptor *shown = &file->shown;
    const char *link = file->link;
    shown->path = utf8_repair(decoder->arena, link);
    if (starts_with(link, SOCKET)) {
        describe_socket(decoder, file);
    } else if (starts_with(link, ANONYMOUS)) {
        const char *name = shown->path + strlen(ANONYMOUS);
        name += *name == '[';
        shown->type = arena_copy(decoder->arena, name, strcspn(name, "]"));
    } else if (starts_with(link, "pipe:")) {
        shown->type = "pipe";
        file->is_pipe = true;
    } else {
        shown->type = starts_with(link, "pidfd:") ? "pidfd" : type_of_path(decoder, file);
        file->is_pipe = same_text(shown->type, "fifo");
    }
}

struct described_fd decoder_describe_fd(struct decoder *decoder, int fd)
{
    struct described_fd file = {.shown = {.fd = fd}};
    if (target_is_in_procfs(decoder->target))
        file.link = descriptor_link(decoder->scratch, decoder->thread->tid, fd);
    if (file.link)
        describe(decoder, &file);
    return file;
}

struct described_fd decoder_add_descriptor(struct decoder *decoder, int fd, const char *awaited)
{
    struct described_fd file = decoder_describe_fd(decoder, fd);
    file.shown.awaited = awaited;
    if (fd >= 0)
        *ARRAY_ADD(decoder->arena, &decoder->wait->descriptors) = file.shown;
    return file;
}

const char *described_fd_name(struct decoder *decoder, const struct described_fd *file)
{
    const struct descriptor *shown = &file->shown;
    if (!file->link)
        return arena_format(decoder->scratch, "fd %d", shown->fd);
    if (*file->link == '/')
        return arena_format(decoder->scratch, "%s%s (fd %d)", file->is_pipe ? "the FIFO " : "",
                            shown->path, shown->fd);
    const char *noun = file->is_socket ? "socket" : shown->type ? shown->type : "file";
    return arena_format(decoder->scratch, "%s %s (fd %d)", strchr("aeio", *noun) ? "an" : "a", noun,
                        shown->fd);
}

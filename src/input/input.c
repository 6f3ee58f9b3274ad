#include "input/input.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>

#define BUFFER_SIZE (256 * KIB)
/* Enough to tell what a file is, which may be all that is wanted. */
#define FIRST_PIECE_SIZE (4 * KIB)

/* Reads until there are at least `least` bytes, or no more come. */
static void refill(struct input *input, size_t least, size_t most)
{
    size_t filled = 0;
    while (filled < least) {
        const ssize_t got =
            TEMP_FAILURE_RETRY(read(input->fd, input->memory + filled, most - filled));
        if (got < 0)
            error_set(&input->damage, "cannot read it: %s", strerror(errno));
        if (got <= 0)
            break;
        filled += (size_t)got;
    }
    input->consumed += filled;
    input->buffers.in = input->memory;
    input->buffers.in_left = filled;
}

/* Returns false at the end of the content. */
static bool decode_some(struct input *input)
{
    struct codec_buffers *buffers = &input->buffers;
    const struct codec_buffers before = *buffers;
    const enum codec_result result = input->codec->decode(input->decoder, buffers);
    if (result == CODEC_CORRUPT)
        return FAIL(&input->damage, "the %s data is corrupt, so what was unpacked may be wrong",
                    input->codec->name);
    if (buffers->in_left < before.in_left || buffers->out_left < before.out_left) {
        input->may_end = result == CODEC_WHOLE;
        return true;
    }

    refill(input, 1, BUFFER_SIZE);
    if (!buffers->in_left && !input->may_end && !*input->damage.message)
        error_set(&input->damage, "the %s data is truncated", input->codec->name);
    return buffers->in_left > 0;
}

static bool read_piece(struct input *input, size_t size)
{
    input->piece = input->buffers.out = input->memory + BUFFER_SIZE;
    input->buffers.out_left = size;
    while (!input->ended && input->buffers.out_left)
        input->ended = !decode_some(input);
    input->piece_size = size - input->buffers.out_left;
    return input->piece_size > 0;
}

bool input_next(struct input *input)
{
    return read_piece(input, BUFFER_SIZE);
}

bool input_open(struct input *input, const char *path, struct error *error)
{
    const bool is_standard_input = strcmp(path, "-") == 0;
    *input = (struct input){
        .fd = is_standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY),
        .memory = allocate_or_die(2 * BUFFER_SIZE),
    };
    struct stat status;
    if (input->fd < 0 || fstat(input->fd, &status) != 0)
        return errno == ENOENT ? FAIL(error, "no such file; give a pid, a core file or a saved "
                                             "snapshot (pgrep finds a pid by name)")
                               : FAIL(error, "cannot open it: %s", strerror(errno));
    if (S_ISDIR(status.st_mode))
        return FAIL(error, "this is a directory; name the files in it");
    if (isatty(input->fd))
        return FAIL(error, "this is a terminal; pipe a core file or a saved snapshot in");

    const bool can_seek = S_ISREG(status.st_mode) && lseek(input->fd, 0, SEEK_CUR) == 0;
    input->size = can_seek ? (uint64_t)status.st_size : 0;
    if (S_ISREG(status.st_mode)) {
        input->owner = status.st_uid;
        input->group = status.st_gid;
    }
    refill(input, LONGEST_MAGIC, FIRST_PIECE_SIZE);
    input->codec = codec_for(input->buffers.in, input->buffers.in_left);
    input->is_plain_file = can_seek && !codec_is_compression(input->codec);
    input->may_end = !codec_is_compression(input->codec);
    if (!(input->decoder = input->codec->create(error)))
        return false;
    if (read_piece(input, FIRST_PIECE_SIZE))
        return true;
    return FAIL(error, "%s", *input->damage.message ? input->damage.message : "the file is empty");
}

void input_close(struct input *input)
{
    if (input->decoder)
        input->codec->destroy(input->decoder);
    if (input->memory)
        close_fd(&input->fd);
    free(input->memory);
}

bool input_is_elf(const struct input *input)
{
    return memcmp(input->piece, ELFMAG, MIN(input->piece_size, SELFMAG)) == 0;
}

/* A file operand or standard input, read as a stream and unpacked on the way. */
#ifndef INPUT_INPUT_H
#define INPUT_INPUT_H

#include "base/cleanup.h"
#include "input/codec.h"

struct input {
    int fd;
    bool is_plain_file; /* fd is the content, whole, and can seek */
    uint64_t size;      /* as stored; 0 for a pipe */
    uid_t owner;        /* 0 unless it is a regular file */
    gid_t group;
    uint64_t consumed; /* of that */
    const struct codec *codec;

    /* The piece of the content that was read last. */
    const unsigned char *piece;
    size_t piece_size;
    /* Why the content ended early; the message is empty if it did not. */
    struct error damage;

    void *decoder;
    unsigned char *memory;
    struct codec_buffers buffers;
    bool may_end;
    bool ended;
};

#define AUTO_INPUT CLEANUP(input_close)

/* Opens a path, or "-", and reads the first piece, which is not empty. */
bool input_open(struct input *input, const char *path, struct error *error);
/* Reads the next piece. False at the end. */
bool input_next(struct input *input);
void input_close(struct input *input);

bool input_is_elf(const struct input *input);

#endif

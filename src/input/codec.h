/* Streaming decompression, the same way for each format. */
#ifndef INPUT_CODEC_H
#define INPUT_CODEC_H

#include "base/error.h"

enum { LONGEST_MAGIC = 6 };

/* Each decode() moves both along. */
struct codec_buffers {
    const unsigned char *in;
    size_t in_left;
    unsigned char *out;
    size_t out_left;
};

enum codec_result {
    CODEC_MORE,
    CODEC_WHOLE, /* the input may end here */
    CODEC_CORRUPT,
};

struct codec {
    const char *name;
    const char *magic;
    size_t magic_size;
    void *(*create)(struct error *error);
    enum codec_result (*decode)(void *state, struct codec_buffers *buffers);
    void (*destroy)(void *state);
};

/* The codec for data that starts like this; one that only copies if it is not compressed. */
const struct codec *codec_for(const unsigned char *start, size_t size);

static inline bool codec_is_compression(const struct codec *codec)
{
    return codec->magic_size > 0;
}

#endif

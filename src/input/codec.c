#include "input/codec.h"

#include "base/compression.h"

#include <stdlib.h>

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, ZSTD_LARGEST_WINDOW_LOG = 31 };

#define XZ_MEMORY_LIMIT (2 * GIB)

struct decoder {
    const struct libz *zlib;
    const struct liblzma *lzma;
    const struct libzstd *zstd;
    const struct liblz4 *lz4;
    union {
        z_stream gzip_stream;
        lzma_stream xz_stream;
        ZSTD_DCtx *zstd_context;
        LZ4F_dctx *lz4_context;
    };
};

static void advance(struct codec_buffers *buffers, size_t taken, size_t made)
{
    buffers->in += taken;
    buffers->in_left -= taken;
    buffers->out += made;
    buffers->out_left -= made;
}

static struct decoder *new_decoder(struct decoder loaded)
{
    if (!loaded.zlib && !loaded.lzma && !loaded.zstd && !loaded.lz4)
        return NULL;
    return memcpy(allocate_or_die(sizeof loaded), &loaded, sizeof loaded);
}

static void *create_gzip(struct error *error)
{
    struct decoder *decoder = new_decoder((struct decoder){.zlib = libz_load(error)});
    if (decoder && decoder->zlib->inflateInit2_(&decoder->gzip_stream, GZIP_WINDOW_BITS,
                                                ZLIB_VERSION, sizeof(z_stream)) != Z_OK)
        die_out_of_memory();
    return decoder;
}

static enum codec_result decode_gzip(void *state, struct codec_buffers *buffers)
{
    struct decoder *decoder = state;
    z_stream *stream = &decoder->gzip_stream;
    stream->next_in = buffers->in;
    stream->avail_in = (uInt)buffers->in_left;
    stream->next_out = buffers->out;
    stream->avail_out = (uInt)buffers->out_left;
    const int status = decoder->zlib->inflate(stream, Z_NO_FLUSH);
    advance(buffers, buffers->in_left - stream->avail_in, buffers->out_left - stream->avail_out);
    if (status == Z_STREAM_END)
        return decoder->zlib->inflateReset(stream) == Z_OK ? CODEC_WHOLE : CODEC_CORRUPT;
    return status == Z_OK || status == Z_BUF_ERROR ? CODEC_MORE : CODEC_CORRUPT;
}

static void destroy_gzip(void *state)
{
    struct decoder *decoder = state;
    decoder->zlib->inflateEnd(&decoder->gzip_stream);
    free(decoder);
}

static bool start_xz_stream(struct decoder *decoder)
{
    return decoder->lzma->lzma_stream_decoder(&decoder->xz_stream, XZ_MEMORY_LIMIT, 0) == LZMA_OK;
}

static void *create_xz(struct error *error)
{
    struct decoder *decoder = new_decoder((struct decoder){.lzma = liblzma_load(error)});
    if (decoder) {
        decoder->xz_stream = (lzma_stream)LZMA_STREAM_INIT;
        if (!start_xz_stream(decoder))
            die_out_of_memory();
    }
    return decoder;
}

static enum codec_result decode_xz(void *state, struct codec_buffers *buffers)
{
    struct decoder *decoder = state;
    lzma_stream *stream = &decoder->xz_stream;
    stream->next_in = buffers->in;
    stream->avail_in = buffers->in_left;
    stream->next_out = buffers->out;
    stream->avail_out = buffers->out_left;
    const lzma_ret status = decoder->lzma->lzma_code(stream, LZMA_RUN);
    advance(buffers, buffers->in_left - stream->avail_in, buffers->out_left - stream->avail_out);
    if (status == LZMA_STREAM_END)
        return start_xz_stream(decoder) ? CODEC_WHOLE : CODEC_CORRUPT;
    return status == LZMA_OK || status == LZMA_BUF_ERROR ? CODEC_MORE : CODEC_CORRUPT;
}

static void destroy_xz(void *state)
{
    struct decoder *decoder = state;
    decoder->lzma->lzma_end(&decoder->xz_stream);
    free(decoder);
}

static void *create_zstd(struct error *error)
{
    struct decoder *decoder = new_decoder((struct decoder){.zstd = libzstd_load(error)});
    if (decoder) {
        if (!(decoder->zstd_context = decoder->zstd->ZSTD_createDCtx()))
            die_out_of_memory();
        decoder->zstd->ZSTD_DCtx_setParameter(decoder->zstd_context, ZSTD_d_windowLogMax,
                                              ZSTD_LARGEST_WINDOW_LOG);
    }
    return decoder;
}

static enum codec_result decode_zstd(void *state, struct codec_buffers *buffers)
{
    struct decoder *decoder = state;
    ZSTD_inBuffer in = {buffers->in, buffers->in_left, 0};
    ZSTD_outBuffer out = {buffers->out, buffers->out_left, 0};
    const size_t wanted = decoder->zstd->ZSTD_decompressStream(decoder->zstd_context, &out, &in);
    advance(buffers, in.pos, out.pos);
    return decoder->zstd->ZSTD_isError(wanted) ? CODEC_CORRUPT : wanted ? CODEC_MORE : CODEC_WHOLE;
}

static void destroy_zstd(void *state)
{
    struct decoder *decoder = state;
    decoder->zstd->ZSTD_freeDCtx(decoder->zstd_context);
    free(decoder);
}

static void *create_lz4(struct error *error)
{
    struct decoder *decoder = new_decoder((struct decoder){.lz4 = liblz4_load(error)});
    if (decoder &&
        decoder->lz4->LZ4F_createDecompressionContext(&decoder->lz4_context, LZ4F_VERSION) != 0)
        die_out_of_memory();
    return decoder;
}

static enum codec_result decode_lz4(void *state, struct codec_buffers *buffers)
{
    struct decoder *decoder = state;
    size_t taken = buffers->in_left;
    size_t made = buffers->out_left;
    const size_t wanted = decoder->lz4->LZ4F_decompress(decoder->lz4_context, buffers->out, &made,
                                                        buffers->in, &taken, NULL);
    if (decoder->lz4->LZ4F_isError(wanted))
        return CODEC_CORRUPT;
    advance(buffers, taken, made);
    return wanted ? CODEC_MORE : CODEC_WHOLE;
}

static void destroy_lz4(void *state)
{
    struct decoder *decoder = state;
    decoder->lz4->LZ4F_freeDecompressionContext(decoder->lz4_context);
    free(decoder);
}

static void *create_copy(struct error *error)
{
    (void)error;
    return allocate_or_die(1);
}

static enum codec_result decode_copy(void *state, struct codec_buffers *buffers)
{
    (void)state;
    const size_t size = MIN(buffers->in_left, buffers->out_left);
    memcpy(buffers->out, buffers->in, size);
    advance(buffers, size, size);
    return CODEC_WHOLE;
}

#define MAGIC(bytes) bytes, sizeof(bytes) - 1

static const struct codec codecs[] = {
    {"gzip", MAGIC("\x1f\x8b"), create_gzip, decode_gzip, destroy_gzip},
    {"xz", MAGIC("\xfd\x37\x7a\x58\x5a\x00"), create_xz, decode_xz, destroy_xz},
    {"zstd", MAGIC("\x28\xb5\x2f\xfd"), create_zstd, decode_zstd, destroy_zstd},
    /* pzstd starts with a skippable frame. */
    {"zstd", MAGIC("\x50\x2a\x4d\x18"), create_zstd, decode_zstd, destroy_zstd},
    {"lz4", MAGIC("\x04\x22\x4d\x18"), create_lz4, decode_lz4, destroy_lz4},
    {"plain", MAGIC(""), create_copy, decode_copy, free},
};

const struct codec *codec_for(const unsigned char *start, size_t size)
{
    const struct codec *codec = codecs;
    while (size < codec->magic_size || memcmp(start, codec->magic, codec->magic_size) != 0)
        codec++;
    return codec;
}

/* The compression libraries, loaded on first use. */
#ifndef BASE_COMPRESSION_H
#define BASE_COMPRESSION_H

#include "base/library.h"

#define ZLIB_CONST
#include <lz4frame.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#define LIBZ_FUNCTIONS(X) X(crc32_z) X(inflate) X(inflateEnd) X(inflateInit2_) X(inflateReset)
DECLARE_LIBRARY(libz, LIBZ_FUNCTIONS);

#define LIBLZMA_FUNCTIONS(X)                                                                       \
    X(lzma_code) X(lzma_end) X(lzma_stream_buffer_decode) X(lzma_stream_decoder)
DECLARE_LIBRARY(liblzma, LIBLZMA_FUNCTIONS);

#define LIBZSTD_FUNCTIONS(X)                                                                       \
    X(ZSTD_createDCtx)                                                                             \
    X(ZSTD_DCtx_setParameter)                                                                      \
    X(ZSTD_decompressStream) X(ZSTD_freeDCtx) X(ZSTD_isError)
DECLARE_LIBRARY(libzstd, LIBZSTD_FUNCTIONS);

#define LIBLZ4_FUNCTIONS(X)                                                                        \
    X(LZ4F_createDecompressionContext)                                                             \
    X(LZ4F_decompress) X(LZ4F_freeDecompressionContext) X(LZ4F_isError)
DECLARE_LIBRARY(liblz4, LIBLZ4_FUNCTIONS);

#endif

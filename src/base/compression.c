#include "base/compression.h"

DEFINE_LIBRARY(libz, LIBZ_FUNCTIONS, "libz.so.1")
DEFINE_LIBRARY(liblzma, LIBLZMA_FUNCTIONS, "liblzma.so.5")
DEFINE_LIBRARY(libzstd, LIBZSTD_FUNCTIONS, "libzstd.so.1")
DEFINE_LIBRARY(liblz4, LIBLZ4_FUNCTIONS, "liblz4.so.1")

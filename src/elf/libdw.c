#include "elf/libdw.h"

DEFINE_LIBRARY(libdw, LIBDW_FUNCTIONS, "libdw.so.1")

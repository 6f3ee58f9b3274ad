/* libdw, loaded on first use. */
#ifndef ELF_LIBDW_H
#define ELF_LIBDW_H

#include "base/library.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

// clang-format off
#define LIBDW_FUNCTIONS(X)                                                                         \
    X(dwarf_addrdie) X(dwarf_attr) X(dwarf_attr_integrate) X(dwarf_begin_elf)                      \
    X(dwarf_cfi_addrframe) X(dwarf_cfi_end) X(dwarf_child) X(dwarf_end) X(dwarf_filesrc)           \
    X(dwarf_formstring) X(dwarf_formudata) X(dwarf_frame_cfa) X(dwarf_frame_info)                  \
    X(dwarf_frame_register) X(dwarf_get_units) X(dwarf_getcfi) X(dwarf_getcfi_elf)                 \
    X(dwarf_getsrc_die) X(dwarf_getsrcfiles) X(dwarf_haspc) X(dwarf_linecol) X(dwarf_lineno)       \
    X(dwarf_linesrc) X(dwarf_setalt) X(dwarf_siblingof) X(dwarf_tag)
// clang-format on

DECLARE_LIBRARY(libdw, LIBDW_FUNCTIONS);

#endif

/* Files, lines and inlined calls from DWARF. */
#ifndef ELF_SOURCE_LINES_H
#define ELF_SOURCE_LINES_H

#include "elf/modules.h"

struct source_position {
    const char *function; /* of an inlined call; not demangled. Any member may be missing. */
    const char *file;
    uint32_t line;
    uint32_t column;
};

/* The inlined calls at an address, innermost first, and last the function that holds them. */
typedef ARRAY(struct source_position) source_chain;

/* Empty when nothing is known. It lives as long as the module's file. */
source_chain source_lines_at(const struct modules *modules, struct module_address place);

#endif

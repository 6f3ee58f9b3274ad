/* Finding what was stripped from a module. */
#ifndef ELF_DEBUG_FILE_H
#define ELF_DEBUG_FILE_H

#include "elf/libdw.h"
#include "elf/modules.h"

/* Brings in the symbols of the module's separate debug file, or else of its .gnu_debugdata. A
 * download is out of the question while the target may be held. */
void debug_file_add_symbols(const struct modules *modules, struct module *module, bool may_fetch);

/* The module's DWARF, from its own file or a separate one, or NULL. */
Dwarf *debug_file_dwarf(const struct modules *modules, struct module *module);

/* The same, but good only for unwind tables, and never downloaded: the target may be held. */
Dwarf *debug_file_dwarf_at_hand(const struct modules *modules, struct module *module);

#endif

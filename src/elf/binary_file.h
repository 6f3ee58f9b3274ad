/* Finding the file that a module was loaded from, and making sure that it is that very build. */
#ifndef ELF_BINARY_FILE_H
#define ELF_BINARY_FILE_H

#include "elf/modules.h"

/* Takes the module's segments and build-id from its first page. False if that is not ELF. */
bool binary_header_read(struct arena *arena, struct module *module,
                        const unsigned char page[CACHE_PAGE_SIZE]);

/* Sets module->found_file, or module->problem, or both. page, its first, is NULL when the target
 * has lost it, and is not needed for a module with a build-id. */
void binary_file_find(struct modules *modules, struct module *module, const unsigned char *page);

#endif

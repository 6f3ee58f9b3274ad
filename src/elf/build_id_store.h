/* Places that keep files by build-id: .build-id trees and debuginfod servers. */
#ifndef ELF_BUILD_ID_STORE_H
#define ELF_BUILD_ID_STORE_H

#include "elf/modules.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

enum stored_kind { STORED_BINARY, STORED_DEBUG_FILE };

/* Takes over fd, which may be -1, and says whether it is the file that was wanted. */
typedef bool file_acceptor(void *context, int fd, const char *path);

/* Offers each local candidate until one is accepted. build_id may be NULL, which finds nothing. */
bool build_id_store_find(const struct modules *modules, const char *build_id, enum stored_kind kind,
                         file_acceptor *accept, void *context);

/* The same for debuginfod, if the user has named servers in DEBUGINFOD_URLS. */
bool build_id_store_fetch(const struct modules *modules, const char *build_id,
                          enum stored_kind kind, file_acceptor *accept, void *context);

#endif

#include "elf/build_id_store.h"

#include "base/file.h"
#include "base/library.h"

#include <fcntl.h>

#ifdef PPS_BUILT_IN

/* A static executable cannot take libdebuginfod's HTTP and TLS libraries along. */
bool build_id_store_fetch(const struct modules *modules, const char *build_id,
                          enum stored_kind kind, file_acceptor *accept, void *context)
{
    (void)modules, (void)build_id, (void)kind, (void)accept, (void)context;
    return false;
}

#else

#include <elfutils/debuginfod.h>

// clang-format off
#define LIBDEBUGINFOD_FUNCTIONS(X)                                                                 \
    X(debuginfod_begin) X(debuginfod_find_debuginfo) X(debuginfod_find_executable)                 \
    X(debuginfod_set_progressfn)
// clang-format on
DECLARE_LIBRARY(libdebuginfod, LIBDEBUGINFOD_FUNCTIONS);
DEFINE_LIBRARY(libdebuginfod, LIBDEBUGINFOD_FUNCTIONS, "libdebuginfod.so.1")

static void (*report_progress)(void);

static int on_progress(debuginfod_client *client, long done, long total)
{
    (void)client, (void)done, (void)total;
    if (report_progress)
        report_progress();
    return 0;
}

bool build_id_store_fetch(const struct modules *modules, const char *build_id,
                          enum stored_kind kind, file_acceptor *accept, void *context)
{
    /* One client for the life of the process, so that it keeps its connections. */
    static debuginfod_client *client;
    const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
    struct error ignored;
    const struct libdebuginfod *library =
        build_id && servers && *servers ? libdebuginfod_load(&ignored) : NULL;
    if (!library || (!client && !(client = library->debuginfod_begin())))
        return false;

    report_progress = modules->search->still_fetching;
    library->debuginfod_set_progressfn(client, on_progress);
    AUTO_FREE char *path = NULL;
    const int fd = (kind == STORED_BINARY ? library->debuginfod_find_executable
                                          : library->debuginfod_find_debuginfo)(
        client, (const unsigned char *)build_id, 0, &path);
    return fd >= 0 && accept(context, fd, path);
}

#endif

bool build_id_store_find(const struct modules *modules, const char *build_id, enum stored_kind kind,
                         file_acceptor *accept, void *context)
{
    if (!build_id)
        return false;
    AUTO_ARENA struct arena arena = {0};
    const char *entry = arena_format(&arena, "/.build-id/%.2s/%s%s", build_id, build_id + 2,
                                     kind == STORED_DEBUG_FILE ? ".debug" : "");
    ARRAY_EACH (directory, &modules->search->debug_directories) {
        const char *path = arena_format(&arena, "%s%s", *directory, entry);
        if (accept(context, file_open_regular(AT_FDCWD, path), path))
            return true;
    }
    const char *path = arena_format(&arena, SYSTEM_DEBUG_DIRECTORY "%s", entry);
    return accept(context, file_open_regular(AT_FDCWD, path), path) ||
           accept(context, root_open(modules->target->root, path), path);
}

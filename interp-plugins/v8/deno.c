#include "v8/deno.h"

#include <string.h>

enum { PIECE = 64 * 1024, LONGEST_VERSION = 32, MOST_SEARCHED = 32 * 1024 * 1024 };

/* How Deno's build of V8 ends its version. */
static const char suffix[] = "-rusty";

static const char *version_in(struct pps_host *host, const char *piece)
{
    const char *end = piece + PIECE;
    for (const char *found = piece + LONGEST_VERSION;
         (found = memmem(found, (size_t)(end - found), suffix, strlen(suffix))); found++) {
        int length = 0;
        while (length < LONGEST_VERSION && found[-length - 1] &&
               strchr("0123456789.", found[-length - 1]))
            length++;
        if (length >= (int)strlen("0.0.0"))
            return host->format(host, PPS_FOR_TARGET, "%.*s%s", length, found - length, suffix);
    }
    return NULL;
}

const char *v8_version_in_deno(struct pps_host *host)
{
    /* Only a program that hosts Node's addons is worth the search. */
    struct pps_symbol symbol;
    const struct pps_module *module = host->find_export(host, "napi_create_function", &symbol);
    if (!module || !module->is_program || !host->find_section(host, module, ".rodata", &symbol))
        return NULL;

    char *piece = host->allocate(host, PPS_FOR_TARGET, PIECE);
    const char *version = NULL;
    for (uint64_t offset = 0; !version && offset < symbol.size && offset < MOST_SEARCHED &&
                              host->read(host, symbol.address + offset, piece, PIECE);
         offset += PIECE - LONGEST_VERSION - sizeof suffix)
        version = version_in(host, piece);
    return version;
}

/* Deno exports nothing of V8, so it cannot be walked, but it can be named. */
#ifndef V8_DENO_H
#define V8_DENO_H

#include <pyperlstack/plugin.h>

/* The version of its V8, or NULL if the target is not Deno. */
const char *v8_version_in_deno(struct pps_host *host);

#endif

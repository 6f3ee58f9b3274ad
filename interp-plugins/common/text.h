/* Bounded UTF-8 text, for the names and values that the bundled plugins build. */
#ifndef PLUGIN_COMMON_TEXT_H
#define PLUGIN_COMMON_TEXT_H

#include <pyperlstack/plugin.h>

#include <string.h>

static inline bool plugin_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Once something has not fitted, nothing more is added. */
struct plugin_text {
    char *bytes;
    size_t length;
    size_t capacity;
    bool cut;
};

/* Text over the caller's array. */
#define PLUGIN_TEXT(array) ((struct plugin_text){.bytes = (array), .capacity = sizeof(array)})

void plugin_text_add(struct plugin_text *text, const char *string);
void plugin_text_add_bytes(struct plugin_text *text, const void *bytes, size_t length);
void plugin_text_format(struct plugin_text *text, const char *format, ...) PPS_PRINTF(2);

/* NUL, surrogates and values beyond Unicode are written as backslash escapes. */
void plugin_text_add_code_point(struct plugin_text *text, uint32_t code_point);

/* A copy in the host's memory, which ends in "..." if the text was cut. */
const char *plugin_text_keep(const struct plugin_text *text, struct pps_host *host,
                             enum pps_lifetime lifetime);

#endif

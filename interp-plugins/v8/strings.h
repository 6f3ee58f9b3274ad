/* V8's strings: sequential, external, concatenated, sliced and thin, of one or two bytes a unit. */
#ifndef V8_STRINGS_H
#define V8_STRINGS_H

#include "common/text.h"
#include "v8/heap.h"

#include <string.h>

/* UTF-16 units that can still be read after the target is released. */
struct v8_text {
    uint64_t address;
    const uint8_t *copy; /* stands in for the address when the collector may move the string */
    uint32_t length;
    uint8_t width; /* 0 when the string could not be read */
};

/* 0 unless the object is a string. */
uint32_t v8_string_length(const struct v8 *v8, struct v8_object string);
bool v8_string_equals(const struct v8 *v8, struct v8_object string, const char *ascii);
/* UTF-8 of bounded length that lives PPS_FOR_SNAPSHOT; NULL unless it is a readable string. */
const char *v8_string(const struct v8 *v8, struct v8_object string);

struct v8_text v8_text_hold(const struct v8 *v8, struct v8_object string);
/* The units as they are stored, text->width bytes each. */
bool v8_text_read(struct pps_host *host, const struct v8_text *text, uint32_t first, uint32_t count,
                  void *buffer);
bool v8_text_append(struct pps_host *host, const struct v8_text *text, uint32_t first,
                    uint32_t count, struct plugin_text *utf8);

/* Makes unit the code point of the pair, if the two are one. */
bool v8_join_surrogates(uint32_t *unit, uint32_t next);

static inline uint16_t v8_unit_at(const uint8_t *units, unsigned width, size_t index)
{
    return width == 1 ? units[index] : (uint16_t)(units[2 * index] | units[2 * index + 1] << 8);
}

#endif

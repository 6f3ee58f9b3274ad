#include "v8/strings.h"

#include <string.h>

enum {
    STRING_LIMIT = 4096,
    NESTING_LIMIT = 32,
    UNITS_AT_ONCE = 256,
    UNCACHED_EXTERNAL_BIT = 0x10,
    /* Anything larger has pages of its own, and is never moved. */
    LARGEST_MOVABLE_OBJECT = 128 * 1024,

    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_BITS = 10,
    FIRST_SUPPLEMENTARY = 0x10000,
};

struct flat_string {
    struct v8_text text;
    bool movable;
};

uint32_t v8_string_length(const struct v8 *v8, struct v8_object string)
{
    uint32_t length;
    if (!v8_as_string(v8, string).address ||
        !pps_read_u32(v8->host, string.address + v8->is.string.length, &length))
        return 0;
    return length <= INT32_MAX ? length : 0;
}

static int32_t representation(const struct v8 *v8, struct v8_object string)
{
    return string.type & v8->is.string.representation_mask;
}

/* The data's address is cached after the resource pointer, or else after the resource's vtable. */
static bool external_data(const struct v8 *v8, struct v8_object string, uint64_t *data)
{
    uint64_t before = string.address + v8->is.string.resource;
    if ((string.type & UNCACHED_EXTERNAL_BIT) && !pps_read_u64(v8->host, before, &before))
        return false;
    return pps_read_u64(v8->host, before + V8_WORD, data);
}

static bool locate_units(const struct v8 *v8, struct v8_object string, uint64_t first,
                         struct flat_string *flat)
{
    const uint64_t length = v8_string_length(v8, string);
    const uint8_t width = string.type & v8->is.string.one_byte ? 1 : 2;
    uint64_t data = string.address + v8->is.string.characters;
    if (first + flat->text.length > length)
        return false;
    if (representation(v8, string) != v8->is.string.external)
        flat->movable = length * width <= LARGEST_MOVABLE_OBJECT;
    else if (!external_data(v8, string, &data))
        return false;
    flat->text.address = data + first * width;
    flat->text.width = width;
    return true;
}

/* Fails for a concatenation that V8 has not flattened. */
static bool flatten(const struct v8 *v8, struct v8_object string, struct flat_string *flat)
{
    *flat = (struct flat_string){.text.length = v8_string_length(v8, string)};
    uint64_t first = 0;
    for (int hops = 0; hops < NESTING_LIMIT && v8_as_string(v8, string).address; hops++) {
        const int32_t kind = representation(v8, string);
        int32_t offset;
        if (kind == v8->is.string.cons) {
            string = v8_field(v8, string, v8->is.string.first);
        } else if (kind == v8->is.string.thin) {
            string = v8_field(v8, string, v8->is.string.actual);
        } else if (kind != v8->is.string.sliced) {
            return locate_units(v8, string, first, flat);
        } else if (v8_smi_field(v8, string, v8->is.string.offset, &offset)) {
            first += (uint32_t)offset;
            string = v8_field(v8, string, v8->is.string.parent);
        } else {
            break;
        }
    }
    return false;
}

bool v8_text_read(struct pps_host *host, const struct v8_text *text, uint32_t first, uint32_t count,
                  void *buffer)
{
    const size_t offset = (size_t)first * text->width;
    const size_t size = (size_t)count * text->width;
    if (!text->width || first > text->length || count > text->length - first)
        return false;
    if (count == 0)
        return true;
    if (!text->copy)
        return host->read(host, text->address + offset, buffer, size);
    memcpy(buffer, text->copy + offset, size);
    return true;
}

bool v8_join_surrogates(uint32_t *unit, uint32_t next)
{
    const uint32_t high = *unit - HIGH_SURROGATE;
    const uint32_t low = next - LOW_SURROGATE;
    if ((high | low) >> SURROGATE_BITS)
        return false;
    *unit = FIRST_SUPPLEMENTARY + (high << SURROGATE_BITS) + low;
    return true;
}

bool v8_text_append(struct pps_host *host, const struct v8_text *text, uint32_t first,
                    uint32_t count, struct plugin_text *utf8)
{
    while (count > 0 && !utf8->cut) {
        /* One unit more than is consumed, so that no pair is split. */
        uint8_t units[2 * (UNITS_AT_ONCE + 1)];
        const uint32_t available = count <= UNITS_AT_ONCE ? count : UNITS_AT_ONCE + 1;
        if (!v8_text_read(host, text, first, available, units))
            return false;
        uint32_t used = 0;
        while (used < available && used < UNITS_AT_ONCE) {
            uint32_t point = v8_unit_at(units, text->width, used++);
            const uint32_t next = used < available ? v8_unit_at(units, text->width, used) : 0;
            used += v8_join_surrogates(&point, next);
            plugin_text_add_code_point(utf8, point);
        }
        first += used;
        count -= used;
    }
    return true;
}

/* Both halves of a concatenation are shorter than it and not empty, which bounds the work. */
static bool append_string(const struct v8 *v8, struct v8_object string, struct plugin_text *utf8,
                          int depth)
{
    struct flat_string flat;
    if (utf8->cut)
        return true;
    if (flatten(v8, string, &flat))
        return v8_text_append(v8->host, &flat.text, 0, flat.text.length, utf8);
    if (depth == NESTING_LIMIT || representation(v8, string) != v8->is.string.cons)
        return false;
    const struct v8_object first = v8_field(v8, string, v8->is.string.first);
    const struct v8_object second = v8_field(v8, string, v8->is.string.second);
    return v8_string_length(v8, first) && v8_string_length(v8, second) &&
           append_string(v8, first, utf8, depth + 1) && append_string(v8, second, utf8, depth + 1);
}

const char *v8_string(const struct v8 *v8, struct v8_object string)
{
    char buffer[STRING_LIMIT];
    struct plugin_text utf8 = PLUGIN_TEXT(buffer);
    if (!v8_as_string(v8, string).address || !append_string(v8, string, &utf8, 0))
        return NULL;
    return plugin_text_keep(&utf8, v8->host, PPS_FOR_SNAPSHOT);
}

bool v8_string_equals(const struct v8 *v8, struct v8_object string, const char *ascii)
{
    if (v8_string_length(v8, string) != strlen(ascii))
        return false;
    const char *found = v8_string(v8, string);
    return found && strcmp(found, ascii) == 0;
}

struct v8_text v8_text_hold(const struct v8 *v8, struct v8_object string)
{
    struct flat_string flat;
    if (!flatten(v8, string, &flat))
        return (struct v8_text){0};
    if (flat.movable) {
        uint8_t *copy = v8->host->allocate(v8->host, PPS_FOR_SNAPSHOT,
                                           (size_t)flat.text.length * flat.text.width + 1);
        if (!v8_text_read(v8->host, &flat.text, 0, flat.text.length, copy))
            return (struct v8_text){0};
        flat.text.copy = copy;
    }
    return flat.text;
}

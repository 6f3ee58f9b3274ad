/* The input is /proc/PID/maps. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    const mapping_array mappings = mappings_parse(&arena, arena_copy(&arena, data, size));
    ARRAY_EACH (mapping, &mappings) {
        if (mapping_at(&mappings, mapping->range.start) != mapping ||
            mapping_at(&mappings, mapping->range.end - 1) != mapping ||
            strlen(mapping->path) > size)
            abort();
    }
    return 0;
}

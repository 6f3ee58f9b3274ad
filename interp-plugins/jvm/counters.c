#include "jvm/counters.h"

#include <string.h>

enum { MOST_COUNTERS = 2048, LONGEST_TEXT = 128 };

static uint64_t address_of(const struct jvm *jvm, const char *name)
{
    const uint64_t prologue = jvm_global(jvm, "PerfMemory::_prologue");
    const uint64_t count = jvm_get(jvm, prologue, "PerfDataPrologue::num_entries");
    uint64_t entry = prologue + jvm_get(jvm, prologue, "PerfDataPrologue::entry_offset");
    const size_t size = strlen(name) + 1;
    char found[LONGEST_TEXT];
    for (uint64_t i = 0; size <= sizeof found && i < count && i < MOST_COUNTERS; i++) {
        if (jvm->host->read(jvm->host, entry + jvm_get(jvm, entry, "PerfDataEntry::name_offset"),
                            found, size) &&
            memcmp(found, name, size) == 0)
            return entry + jvm_get(jvm, entry, "PerfDataEntry::data_offset");
        entry += jvm_get(jvm, entry, "PerfDataEntry::entry_length");
    }
    return 0;
}

uint64_t jvm_counter(const struct jvm *jvm, const char *name)
{
    return pps_word_at(jvm->host, address_of(jvm, name));
}

const char *jvm_counter_text(const struct jvm *jvm, const char *name)
{
    const uint64_t address = address_of(jvm, name);
    return address ? jvm->host->read_string(jvm->host, address, LONGEST_TEXT) : NULL;
}

/*
 * The input is a list of changes to the real core that FUZZ_CORE names. Random bytes would never
 * pass for an interpreter, so each change is aimed at something that the plugin is known to read.
 */
#include "fuzz.h"

#include "target/core.h"

#include <fcntl.h>
#include <stdio.h>

enum { WORD = sizeof(uint64_t), MOST_CHANGES = 64, WORDS_AIMED_AT_PER_READ = 64 };

enum change_kind { SET_BYTE, SET_HALF, SET_WORD, ADD, COPY_ANOTHER, POINT_AT_ANOTHER, KIND_COUNT };

struct __attribute__((packed)) change {
    uint16_t place;
    uint8_t kind;
    uint8_t offset;
    uint64_t value;
};

struct patch {
    uint64_t address;
    uint64_t value;
    size_t size;
};

static struct arena arena;
static struct capture *capture;
static struct page_cache *pristine;
static ARRAY(uint64_t) places;
static struct patch patches[MOST_CHANGES];
static size_t patch_count;

static bool read_patched(void *context, uint64_t address, void *buffer, size_t size)
{
    if (!page_cache_read(context, address, buffer, size))
        return false;
    for (const struct patch *patch = patches; patch < patches + patch_count; patch++) {
        for (size_t i = 0; i < patch->size; i++) {
            if (patch->address + i - address < size)
                ((char *)buffer)[patch->address + i - address] = ((const char *)&patch->value)[i];
        }
    }
    return true;
}

static bool (*host_read)(struct pps_host *, uint64_t, void *, size_t);

static bool read_and_record(struct pps_host *host, uint64_t address, void *buffer, size_t size)
{
    static struct table seen;
    for (size_t i = 0; i < MIN(howmany(size, WORD), WORDS_AIMED_AT_PER_READ); i++) {
        const uint64_t word = address - address % WORD + i * WORD;
        void **cell = table_cell(&seen, &arena, 0, word);
        if (!*cell)
            *ARRAY_ADD(&arena, &places) = word;
        *cell = &seen;
    }
    return host_read(host, address, buffer, size);
}

typedef ARRAY(struct pps_symbol) symbol_array;

static __typeof__(((struct pps_host *)NULL)->each_symbol) host_each_symbol;

static bool remember_symbol(void *symbols, const struct pps_symbol *symbol)
{
    *ARRAY_ADD(&arena, (symbol_array *)symbols) = *symbol;
    return true;
}

/* Symbols do not change, and searching them anew would take most of each run. */
static void each_remembered_symbol(struct pps_host *host, const struct pps_module *module,
                                   const char *prefix, bool exports_only, pps_symbol_visitor *visit,
                                   void *context)
{
    static struct table searches;
    void **cell = table_cell(&searches, &arena, hash_text(prefix), module->start + exports_only);
    if (!*cell) {
        *cell = ARENA_NEW(&arena, symbol_array);
        host_each_symbol(host, module, prefix, exports_only, remember_symbol, *cell);
    }
    ARRAY_EACH (symbol, (symbol_array *)*cell) {
        if (!visit(context, symbol))
            break;
    }
}

static enum pps_probe_result probe(struct pps_host *host, struct pps_runtime *runtime)
{
    host_each_symbol = host->each_symbol;
    host->each_symbol = each_remembered_symbol;
    if (!pristine) {
        host_read = host->read;
        host->read = read_and_record;
    }
    return pps_plugin.probe(host, runtime);
}

static void learn_places(void)
{
    static struct elf_cache files;
    struct pps_plugin recording = pps_plugin;
    recording.probe = probe;
    const char *path = getenv("FUZZ_CORE");
    AUTO_CLOSE int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    struct error error;
    struct target *target = core_open(fd, NULL, &error);
    if (target)
        capture = capture_create(fuzz_options(&recording), target, &files, 0);
    if (!target || !fuzz_snapshot(capture)) {
        fprintf(stderr, "FUZZ_CORE must name a core with %s frames\n", pps_plugin.name);
        exit(1);
    }
    pristine = target->cache;
    target->cache = page_cache_create(read_patched, pristine);
}

static uint64_t word_at(uint64_t address)
{
    uint64_t word = 0;
    page_cache_read(pristine, address, &word, sizeof word);
    return word;
}

static struct patch patch_for(struct change change)
{
    const uint64_t index = places.count > UINT16_MAX
                               ? change.place * places.count / (UINT16_MAX + 1)
                               : change.place % places.count;
    const uint64_t place = places.items[index];
    const uint64_t another = places.items[change.value % places.count];
    const size_t offset = change.offset % WORD;
    switch (change.kind % KIND_COUNT) {
    case SET_BYTE:
        return (struct patch){place + offset, change.value, 1};
    case SET_HALF:
        return (struct patch){place + (offset & sizeof(uint32_t)), change.value, sizeof(uint32_t)};
    case ADD:
        return (struct patch){place, word_at(place) + (uint64_t)(int8_t)change.offset, WORD};
    case COPY_ANOTHER:
        return (struct patch){place, word_at(another), WORD};
    case POINT_AT_ANOTHER:
        return (struct patch){place, another + (uint64_t)(int8_t)change.offset, WORD};
    default:
        return (struct patch){place, change.value, WORD};
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!pristine)
        learn_places();
    patch_count = MIN(size / sizeof(struct change), MOST_CHANGES);
    for (size_t i = 0; i < patch_count; i++) {
        struct change change;
        memcpy(&change, data + i * sizeof change, sizeof change);
        patches[i] = patch_for(change);
    }
    page_cache_forget(capture->target->cache);
    capture->plugins.deadline = clock_now() + capture->options->timeout;
    plugin_host_probe(&capture->plugins);
    fuzz_snapshot(capture);
    return 0;
}

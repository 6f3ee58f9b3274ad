/*
 * The input is a list of changes to the real core that FUZZ_CORE names. Random bytes would never
 * pass for an interpreter, so each change is aimed at something that the plugin is known to read.
 */
#include "fuzz.h"

#include "target/core.h"

#include <fcntl.h>
#include <stdio.h>

enum { WORD = sizeof(uint64_t), MOST_CHANGES = 64, WORDS_AIMED_AT_PER_READ = 64 };

enum { RECENT_PAGES = 4093, MOST_DIRECT_READS = 200000, RUNS_PER_PRINTING = 8 };

enum { CHANGES_PER_ONE_TO_THE_PROBE = 16 };

/* For what runs at each read, and is not under test. The copy itself is still checked. */
#ifdef __clang__
#define UNWATCHED __attribute__((no_sanitize("coverage", "address", "undefined")))
#else
#define UNWATCHED
#endif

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

/* Pages are read once and changed in place. Through the host's cache, which is small and starts
 * each run empty, each run would read them all again. */
struct page {
    uint64_t address;
    bool is_in_core; /* or else it is code or constants from a file */
    char bytes[CACHE_PAGE_SIZE];
};

static struct arena arena;
static struct capture_options *options;
static struct capture *capture;
static struct page_cache *pristine;
static ARRAY(uint64_t) places; /* in the order of their first reading */
static size_t probed_places;   /* the first ones */
static size_t direct_reads;    /* in this run */

static struct page *load_page(uint64_t start, bool may_use_files)
{
    static struct table pages;
    struct page *page = table_get(&pages, 0, start);
    if (page)
        return page;
    struct page fresh = {.address = start};
    fresh.is_in_core = page_cache_read(pristine, start, fresh.bytes, sizeof fresh.bytes);
    if (!fresh.is_in_core &&
        !(may_use_files &&
          modules_read_constant(&capture->modules, start, fresh.bytes, sizeof fresh.bytes)))
        return NULL;
    page = ARENA_NEW(&arena, struct page);
    *page = fresh;
    return *table_cell(&pages, &arena, 0, start) = page;
}

/* NULL unless all of it can be read. */
UNWATCHED static struct page *page_at(uint64_t start, bool may_use_files)
{
    static struct page *recent[RECENT_PAGES];
    struct page **page = &recent[start / CACHE_PAGE_SIZE % RECENT_PAGES];
    if (!*page || (*page)->address != start)
        *page = load_page(start, may_use_files);
    return *page;
}

/* For the host, which is to find no more in the core than is there. */
static bool read_core(void *context, uint64_t address, void *buffer, size_t size)
{
    (void)context;
    for (size_t done = 0, part; done < size; done += part) {
        part = bytes_in_page(address + done, size - done);
        const uint64_t start = address + done - (address + done) % CACHE_PAGE_SIZE;
        const struct page *page = page_at(start, false);
        if (!page || !page->is_in_core)
            return false;
        memcpy((char *)buffer + done, page->bytes + (address + done - start), part);
    }
    return true;
}

static bool (*host_read)(struct pps_host *, uint64_t, void *, size_t);

/* The host gets the odd reads, and all those of a run that goes on and on, so as to stop it. */
UNWATCHED static bool read_directly(struct pps_host *host, uint64_t address, void *buffer,
                                    size_t size)
{
    const size_t offset = address % CACHE_PAGE_SIZE;
    const struct page *page = size <= CACHE_PAGE_SIZE - offset && ++direct_reads < MOST_DIRECT_READS
                                  ? page_at(address - offset, true)
                                  : NULL;
    if (!page)
        return host_read(host, address, buffer, size);
    memcpy(buffer, page->bytes + offset, size);
    return true;
}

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

static __typeof__(((struct pps_host *)NULL)->find_symbol) host_find_symbol;

static bool find_remembered_symbol(struct pps_host *host, const struct pps_module *module,
                                   const char *name, struct pps_symbol *symbol)
{
    static struct table searches;
    void **cell = table_cell(&searches, &arena, hash_text(name), module->start);
    if (!*cell) {
        *cell = ARENA_NEW(&arena, symbol_array);
        if (host_find_symbol(host, module, name, symbol))
            remember_symbol(*cell, symbol);
    }
    const symbol_array *found = *cell;
    if (found->count)
        *symbol = found->items[0];
    return found->count;
}

struct file {
    const char *text;
    size_t size;
};

static __typeof__(((struct pps_host *)NULL)->read_file) host_read_file;

/* The host starts a thread to open each file, which is slow under the sanitizers. */
static const char *read_remembered_file(struct pps_host *host, const char *path, size_t limit,
                                        size_t *size)
{
    static struct table files;
    struct file *known = table_get(&files, hash_text(path), limit);
    if (!known) {
        struct file fresh = {0};
        fresh.text = host_read_file(host, path, limit, &fresh.size);
        if (!fresh.text)
            return NULL;
        fresh.text = arena_copy(&arena, fresh.text, fresh.size);
        known = *table_cell(&files, &arena, hash_text(path), limit) =
            ARENA_NEW(&arena, struct file);
        *known = fresh;
    }
    if (size)
        *size = known->size;
    return known->text;
}

static enum pps_probe_result probe(struct pps_host *host, struct pps_runtime *runtime)
{
    host_each_symbol = host->each_symbol;
    host->each_symbol = each_remembered_symbol;
    host_find_symbol = host->find_symbol;
    host->find_symbol = find_remembered_symbol;
    host_read_file = host->read_file;
    host->read_file = read_remembered_file;
    host_read = host->read;
    host->read = pristine ? read_directly : read_and_record;
    const enum pps_probe_result result = pps_plugin.probe(host, runtime);
    if (!pristine)
        probed_places = places.count;
    return result;
}

/* The capture here reads no waits, and so would spare the plugin what only a verdict needs. */
static void walk_for_verdicts(struct pps_host *host, void *state)
{
    host->wants &= ~(uint32_t)PPS_WANT_STACKS_ONLY;
    pps_plugin.walk(host, state);
}

static void learn_places(void)
{
    static struct elf_cache files;
    struct pps_plugin recording = pps_plugin;
    recording.probe = probe;
    if (getenv("FUZZ_VERDICTS"))
        recording.walk = walk_for_verdicts;
    options = fuzz_options(&recording);
    const char *path = getenv("FUZZ_CORE");
    AUTO_CLOSE int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    struct error error;
    struct target *target = core_open(fd, NULL, &error);
    if (target)
        capture = capture_create(options, target, &files, 0);
    if (!target || !fuzz_snapshot(capture)) {
        fprintf(stderr, "FUZZ_CORE must name a core with %s frames\n", pps_plugin.name);
        exit(1);
    }
    pristine = target->cache;
    target->cache = page_cache_create(read_core, NULL);
}

/* NULL if it is unreadable. No patch crosses a word's bounds, and so none a page's. */
static char *bytes_at(uint64_t address)
{
    struct page *page = page_at(address - address % CACHE_PAGE_SIZE, true);
    return page ? page->bytes + address % CACHE_PAGE_SIZE : NULL;
}

static uint64_t word_at(uint64_t address)
{
    uint64_t word = 0;
    const char *bytes = bytes_at(address);
    if (bytes)
        memcpy(&word, bytes, sizeof word);
    return word;
}

/* Leaves in the patch what it has replaced, so a second call undoes it. */
static void exchange(struct patch *patch)
{
    char *bytes = bytes_at(patch->address);
    const uint64_t value = patch->value;
    if (bytes) {
        memcpy(&patch->value, bytes, patch->size);
        memcpy(bytes, &value, patch->size);
    }
}

/* What the probe reads gets few changes. A JVM's tables are most of the places, and a change to
 * them either does nothing or ends the run before it has reached a thread. */
static uint64_t place_for(uint16_t number, bool is_probed)
{
    const size_t first = is_probed || probed_places == places.count ? 0 : probed_places;
    const size_t count = is_probed && probed_places ? probed_places : places.count - first;
    return places
        .items[first + (count > UINT16_MAX ? number * count / (UINT16_MAX + 1) : number % count)];
}

static struct patch patch_for(struct change change)
{
    const bool is_probed = change.kind > UINT8_MAX - UINT8_MAX / CHANGES_PER_ONE_TO_THE_PROBE;
    const uint64_t place = place_for(change.place, is_probed);
    const uint64_t another = place_for((uint16_t)change.value, is_probed);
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

/* By all its bytes, so that a mutation does not inherit the choice and a replay repeats it. */
static bool is_printed(const uint8_t *data, size_t size)
{
    unsigned sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += data[i];
    return sum % RUNS_PER_PRINTING == 0;
}

#if HAS_ADDRESS_SANITIZER
/* That holds what several runs free. The usual 256 MB leave every allocation out of the caches. */
const char *__asan_default_options(void); /* NOLINT(*-reserved-identifier,cert-dcl*) */
const char *__asan_default_options(void)  /* NOLINT(*-reserved-identifier,cert-dcl*) */
{
    return "quarantine_size_mb=16";
}
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!pristine)
        learn_places();
    struct patch patches[MOST_CHANGES];
    const size_t patch_count = MIN(size / sizeof(struct change), MOST_CHANGES);
    for (size_t i = 0; i < patch_count; i++) {
        struct change change;
        memcpy(&change, data + i * sizeof change, sizeof change);
        patches[i] = patch_for(change);
    }
    for (size_t i = 0; i < patch_count; i++)
        exchange(&patches[i]);
    direct_reads = 0;
    /* Quoting and printing take half of a run and are not the plugin's work, so only some inputs
     * get them. The plugin is asked for everything all the same. */
    options->source = is_printed(data, size);
    page_cache_forget(capture->target->cache);
    capture->plugins.deadline = clock_now() + options->timeout;
    plugin_host_probe(&capture->plugins);
    fuzz_snapshot(capture);
    for (size_t i = patch_count; i > 0; i--)
        exchange(&patches[i - 1]);
    return 0;
}

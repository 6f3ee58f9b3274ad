/* What a plugin may ask about the target, and its working memory. */
#include "elf/debug_file.h"
#include "elf/symbols.h"
#include "plugin/services.h"
#include "proc/clocks.h"

enum { READS_BETWEEN_CLOCK_CHECKS = 1024, STRING_PIECE = 128 };

static struct modules *modules_for(struct pps_host *services)
{
    return session_of(services)->host->modules;
}

/* Out of line, so that the usual read saves no registers. */
__attribute__((noinline)) static bool read_in_time(struct plugin_session *session, uint64_t address,
                                                   void *buffer, size_t size)
{
    if (session->reads % READS_BETWEEN_CLOCK_CHECKS == 0 || size > CACHE_PAGE_SIZE)
        session->out_of_time |= clock_now() > session->deadline;
    return !session->out_of_time && modules_read(session->host->modules, address, buffer, size);
}

static bool read_memory(struct pps_host *services, uint64_t address, void *buffer, size_t size)
{
    struct plugin_session *session = session_of(services);
    if (++session->reads % READS_BETWEEN_CLOCK_CHECKS != 0 && !session->out_of_time &&
        page_cache_peek(session->host->modules->target->cache, address, buffer, size))
        return true;
    return read_in_time(session, address, buffer, size);
}

static void set_searching(struct pps_host *services, bool is_searching)
{
    page_cache_pause_log(modules_for(services)->target->cache, is_searching);
}

static void read_afresh(struct pps_host *services)
{
    page_cache_forget(modules_for(services)->target->cache);
}

static uint64_t monotonic_now(struct pps_host *services)
{
    const struct target *target = modules_for(services)->target;
    struct process_clocks clocks = {.pid = target->pid};
    nanoseconds now;
    return target_runs_on(target) && process_clock_now(&clocks, CLOCK_MONOTONIC, &now)
               ? (uint64_t)now
               : 0;
}

static const char *read_string(struct pps_host *services, uint64_t address, size_t limit)
{
    struct arena *arena = session_arena(services, PPS_FOR_SNAPSHOT);
    char piece[STRING_PIECE];
    for (size_t length = 0, size; length < limit; length += size) {
        size = bytes_in_page(address + length, MIN(sizeof piece, limit - length));
        /* A constant that comes from a file may end with its segment, short of the page. */
        if (!read_memory(services, address + length, piece, size) &&
            !read_memory(services, address + length, piece, size = 1))
            return NULL;
        const size_t used = strnlen(piece, size);
        if (used < size) {
            char *text = arena_allocate(arena, length + used + 1);
            return read_memory(services, address, text, length + used) ? text : NULL;
        }
    }
    return NULL;
}

static const struct pps_mapping *find_mapping(struct pps_host *services, uint64_t address)
{
    const struct mapping *mapping = mapping_at(&modules_for(services)->target->mappings, address);
    return mapping ? &mapping->range : NULL;
}

static const struct pps_mapping *nth_mapping(struct pps_host *services, size_t index)
{
    const mapping_array *mappings = &modules_for(services)->target->mappings;
    return index < mappings->count ? &mappings->items[index].range : NULL;
}

static const struct pps_module *nth_module(struct pps_host *services, size_t index)
{
    const struct modules *modules = modules_for(services);
    const struct module *program = modules->program;
    if (index >= modules->list.count)
        return NULL;
    if (program && index == 0)
        return &program->public;
    if (program && modules->list.items[index - 1]->public.start < program->public.start)
        index--;
    return &modules->list.items[index]->public;
}

static const struct pps_module *find_export(struct pps_host *services, const char *name,
                                            struct pps_symbol *symbol)
{
    const struct pps_module *module;
    for (size_t i = 0; (module = nth_module(services, i)); i++) {
        if (module_find_export(module_of(module), name, symbol))
            break;
    }
    return module;
}

struct relay {
    pps_symbol_visitor *visit;
    void *context;
    uint64_t bias;
};

static bool relay_symbol(void *context, const struct pps_symbol *symbol)
{
    const struct relay *relay = context;
    return relay->visit(
        relay->context,
        &(struct pps_symbol){symbol->name, symbol->address + relay->bias, symbol->size});
}

static void each_match(struct pps_host *services, const struct pps_module *public,
                       struct symbol_filter filter, pps_symbol_visitor *visit, void *context)
{
    struct module *module = module_of(public);
    struct elf_file *file = module_file(module);
    if (!file)
        return;
    if (filter.scope != EXPORTS)
        debug_file_add_symbols(modules_for(services), module, false);
    struct relay relay = {visit, context, module->bias};
    symbols_each(file, filter, relay_symbol, &relay);
}

static void each_symbol(struct pps_host *services, const struct pps_module *module,
                        const char *prefix, bool exports_only, pps_symbol_visitor *visit,
                        void *context)
{
    const enum symbol_scope scope = exports_only ? EXPORTS : ALL_SYMBOLS;
    each_match(services, module, (struct symbol_filter){prefix, scope, 0}, visit, context);
}

static void each_variable(struct pps_host *services, const struct pps_module *module,
                          const char *prefix, uint64_t size, pps_symbol_visitor *visit,
                          void *context)
{
    each_match(services, module, (struct symbol_filter){prefix, EXPORTS, size}, visit, context);
}

struct name_search {
    const char *name;
    struct pps_symbol *symbol;
    bool found;
};

static bool take_if_named(void *context, const struct pps_symbol *symbol)
{
    struct name_search *search = context;
    search->found = strcmp(symbol->name, search->name) == 0;
    if (search->found)
        *search->symbol = *symbol;
    return !search->found;
}

static bool find_symbol(struct pps_host *services, const struct pps_module *module,
                        const char *name, struct pps_symbol *symbol)
{
    if (module_find_export(module_of(module), name, symbol))
        return true;
    struct name_search search = {.name = name, .symbol = symbol};
    each_match(services, module, (struct symbol_filter){name, FULL_TABLES, 0}, take_if_named,
               &search);
    return search.found;
}

static bool symbol_at(struct pps_host *services, uint64_t address, struct pps_symbol *symbol)
{
    const struct module_address place = modules_locate(modules_for(services), address);
    struct elf_file *file = place_file(place);
    if (!file)
        return false;
    debug_file_add_symbols(modules_for(services), place.module, false);
    symbols_resolve(file, &(struct function_query){.address = place.in_file}, 1);
    const struct pps_symbol *found = symbols_function_at(file, place.in_file);
    if (found) {
        *symbol = *found;
        symbol->address += address - place.in_file;
    }
    return found;
}

/* Where linkers put the usual sections. */
static bool find_by_segments(struct segments segments, const char *name, GElf_Shdr *section)
{
    const Elf64_Phdr *unwind_index = segment_of_type(segments, PT_GNU_EH_FRAME);
    const Elf64_Phdr *relocated = segment_of_type(segments, PT_GNU_RELRO);
    const Elf64_Phdr *data = NULL;
    ARRAY_EACH (segment, &segments) {
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) &&
            (!data || segment->p_memsz - segment->p_filesz >= data->p_memsz - data->p_filesz))
            data = segment;
    }
    const Elf64_Phdr *constants =
        unwind_index ? segment_covering(segments, unwind_index->p_vaddr) : NULL;

    uint64_t start = 0;
    uint64_t end = 0;
    if (constants && same_text(name, ".rodata")) {
        start = constants->p_vaddr;
        end = start + constants->p_filesz;
    } else if (relocated && same_text(name, ".data.rel.ro")) {
        start = relocated->p_vaddr;
        end = start + relocated->p_filesz;
    } else if (data && same_text(name, ".data")) {
        start = MAX(data->p_vaddr, relocated ? relocated->p_vaddr + relocated->p_memsz : 0);
        end = data->p_vaddr + data->p_filesz;
    } else if (data && same_text(name, ".bss")) {
        start = data->p_vaddr + data->p_filesz;
        end = data->p_vaddr + data->p_memsz;
    }
    *section = (GElf_Shdr){.sh_addr = start, .sh_size = end - start};
    return start < end;
}

static bool find_section(struct pps_host *services, const struct pps_module *public,
                         const char *name, struct pps_symbol *section)
{
    (void)services;
    const struct module *module = module_of(public);
    GElf_Shdr header;
    const struct elf_file *file = module_file(module);
    const bool has_sections = file && elf_nextscn(file->elf, NULL);
    if (has_sections ? !gelf_getshdr(elf_file_any_section(file, name), &header) ||
                           !(header.sh_flags & SHF_ALLOC)
                     : !find_by_segments(module->segments, name, &header))
        return false;
    *section = (struct pps_symbol){name, module->bias + header.sh_addr, header.sh_size};
    return true;
}

static const char *read_file(struct pps_host *services, const char *path, size_t limit,
                             size_t *size)
{
    size_t ignored;
    return target_read_file(modules_for(services)->target,
                            session_arena(services, PPS_FOR_SNAPSHOT), path, limit,
                            size ? size : &ignored);
}

static void *allocate(struct pps_host *services, enum pps_lifetime lifetime, size_t size)
{
    return arena_allocate(session_arena(services, lifetime), size);
}

PRINTF_LIKE(3)
static const char *format_text(struct pps_host *services, enum pps_lifetime lifetime,
                               const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(session_arena(services, lifetime), format, arguments);
    va_end(arguments);
    return text;
}

static void **cell(struct pps_host *services, enum pps_lifetime lifetime, const void *table,
                   uint64_t key)
{
    return table_cell(&session_of(services)->cells[lifetime], session_arena(services, lifetime),
                      (uintptr_t)table, key);
}

void services_add_reading(struct pps_host *services)
{
    services->read = read_memory;
    services->read_afresh = read_afresh;
    services->set_searching = set_searching;
    services->read_string = read_string;
    services->mapping_at = find_mapping;
    services->mapping = nth_mapping;
    services->module = nth_module;
    services->find_export = find_export;
    services->find_symbol = find_symbol;
    services->each_symbol = each_symbol;
    services->each_variable = each_variable;
    services->monotonic_now = monotonic_now;
    services->symbol_at = symbol_at;
    services->find_section = find_section;
    services->read_file = read_file;
    services->allocate = allocate;
    services->format = format_text;
    services->cell = cell;
}

/* A lock that is a global variable, or part of one, has that variable's name. */
#include "base/utf8.h"
#include "elf/demangle.h"
#include "elf/symbols.h"
#include "waits/decoder.h"

/* Each name takes a pass over a file's symbols. */
enum { MOST_NAMES = 16 };

struct search {
    uint64_t in_file;
    struct pps_symbol found;
};

static bool keep_if_covering(void *context, const struct pps_symbol *symbol)
{
    struct search *search = context;
    if (search->in_file - symbol->address < symbol->size)
        search->found = *symbol;
    return !search->found.name;
}

/* Zeroed data goes on beyond what is mapped from the file. */
static const struct module *module_with_data(const struct modules *modules, uint64_t address)
{
    ARRAY_EACH (module, &modules->list) {
        for (size_t i = 0; i < (*module)->segments.count; i++) {
            const Elf64_Phdr *segment = &(*module)->segments.items[i];
            if (segment->p_type == PT_LOAD &&
                address - (*module)->bias - segment->p_vaddr < segment->p_memsz)
                return *module;
        }
    }
    return NULL;
}

/* "" if it has none. */
static const char *look_up(struct decoder *decoder, uint64_t address)
{
    const struct module *module = module_with_data(decoder->reader->modules, address);
    struct elf_file *file = module ? module_file(module) : NULL;
    if (!file || decoder->named_locks++ >= MOST_NAMES)
        return "";
    struct search search = {.in_file = address - module->bias};
    symbols_each(file, (struct symbol_filter){.prefix = ""}, keep_if_covering, &search);
    if (!search.found.name)
        return "";
    if (starts_with(search.found.name, "_rtld_"))
        return "the dynamic loader's";
    return utf8_repair(decoder->scratch,
                       arena_format(decoder->scratch, "%s%s",
                                    search.found.address == search.in_file ? "" : "in ",
                                    demangle(decoder->scratch, search.found.name)));
}

void decode_lock_name(struct decoder *decoder)
{
    struct wait *wait = decoder->wait;
    /* A runtime has its own word for it. */
    if (decoder->thread->wait || !wait->address ||
        !(same_text(wait->kind, "mutex") || same_text(wait->kind, "rwlock")))
        return;
    void **name = table_cell(&decoder->lock_names, decoder->scratch, 0, wait->address);
    if (!*name)
        *name = (void *)look_up(decoder, wait->address);
    if (*(const char *)*name)
        decoder_add_hint(decoder, "the %s that %d waits for is %s", wait->kind,
                         decoder->thread->tid, (const char *)*name);
}

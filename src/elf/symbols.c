#include "elf/symbols.h"

#include "elf/exports.h"

/* The exports, then .symtab of the file, of its debug file and of its .gnu_debugdata. */
enum { MOST_TABLES = 4 };

struct match {
    const Elf64_Sym *symbol;
    const char *name;
};

static struct symbol_table full_table(const struct elf_file *file)
{
    Elf_Scn *section = file ? elf_file_section(file, ".symtab") : NULL;
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header))
        return (struct symbol_table){0};
    return symbol_table_from(elf_getdata(section, NULL),
                             elf_getdata(elf_getscn(file->elf, header.sh_link), NULL));
}

static size_t list_tables(struct elf_file *file, enum symbol_scope scope,
                          struct symbol_table tables[MOST_TABLES])
{
    size_t count = 0;
    if (scope != FULL_TABLES)
        tables[count++] = exports_table(file);
    if (scope != EXPORTS) {
        tables[count++] = full_table(file);
        tables[count++] = full_table(file->debug);
        tables[count++] = full_table(file->mini_debug);
    }
    return count;
}

bool symbols_find_export(struct elf_file *file, const char *name, struct pps_symbol *symbol)
{
    const Elf64_Sym *found = exports_find(file, name);
    if (found)
        *symbol = (struct pps_symbol){exports_name(file, found), found->st_value, found->st_size};
    return found;
}

static bool is_variable(const Elf64_Sym *symbol, uint64_t size)
{
    return symbol->st_size == size && ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT;
}

void symbols_each(struct elf_file *file, struct symbol_filter filter, pps_symbol_visitor *visit,
                  void *context)
{
    struct symbol_table tables[MOST_TABLES];
    const size_t table_count = list_tables(file, filter.scope, tables);
    const char *prefix = filter.prefix;
    const size_t length = strlen(prefix);
    for (const struct symbol_table *table = tables; table < tables + table_count; table++) {
        for (size_t i = 0; i < table->count; i++) {
            const Elf64_Sym *symbol = &table->symbols[i];
            if (filter.variable_size && !is_variable(symbol, filter.variable_size))
                continue;
            const char *name = symbol_table_name(table, symbol);
            if (!*name || (length && (*name != *prefix || strncmp(name, prefix, length) != 0)) ||
                !symbol_is_defined(symbol))
                continue;
            if (!visit(context, &(struct pps_symbol){name, symbol->st_value, symbol->st_size}))
                return;
        }
    }
}

static bool may_be_code(const Elf64_Sym *symbol)
{
    const int type = ELF64_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
           symbol_is_defined(symbol);
}

/* Among the aliases of a function, the one that people would call it by. */
static bool is_better(struct match new, struct match old)
{
    if (!old.symbol)
        return true;
    if (new.symbol->st_value != old.symbol->st_value)
        return new.symbol->st_value > old.symbol->st_value;
    const bool new_local = ELF64_ST_BIND(new.symbol->st_info) == STB_LOCAL;
    if (new_local != (ELF64_ST_BIND(old.symbol->st_info) == STB_LOCAL))
        return !new_local;
    if (strspn(new.name, "_") != strspn(old.name, "_"))
        return strspn(new.name, "_") < strspn(old.name, "_");
    return strcspn(new.name, "@") < strcspn(old.name, "@");
}

static int compare_queries(const void *left, const void *right)
{
    const struct function_query *a = left;
    const struct function_query *b = right;
    return COMPARE(a->address, b->address);
}

static size_t first_query_from(const struct function_query *queries, size_t count, uint64_t address)
{
    const struct function_query *first = queries;
    for (; count > 1; count -= count / 2)
        first = first[count / 2 - 1].address < address ? first + count / 2 : first;
    return (size_t)(first - queries) + (first->address < address);
}

static bool covers(const Elf64_Sym *symbol, const struct function_query *query)
{
    if (symbol->st_size)
        return query->address - symbol->st_value < symbol->st_size;
    return symbol->st_value == query->function_start ||
           (symbol->st_value == query->address && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC);
}

/* The stretches of code that any query touches. It turns nearly every symbol away with one branch
 * that the CPU can predict. */
enum { STRETCH_SIZE = 4096, SIEVE_BITS = 1 << 16 };

struct sieve {
    unsigned char bits[SIEVE_BITS / NBBY];
};

static size_t stretch_of(uint64_t address)
{
    return address / STRETCH_SIZE % SIEVE_BITS;
}

static bool passes(const struct sieve *sieve, const Elf64_Sym *symbol)
{
    return (isset(sieve->bits, stretch_of(symbol->st_value)) |
            isset(sieve->bits, stretch_of(symbol->st_value + symbol->st_size)) |
            (symbol->st_size > STRETCH_SIZE)) != 0;
}

static void match_table(const struct symbol_table *table, const struct function_query *queries,
                        struct match *matches, size_t count)
{
    struct sieve sieve = {{0}};
    for (size_t q = 0; q < count && table->count; q++) {
        setbit(sieve.bits, stretch_of(queries[q].address));
        setbit(sieve.bits, stretch_of(queries[q].function_start));
    }
    for (size_t s = 0; s < table->count; s++) {
        const Elf64_Sym *symbol = &table->symbols[s];
        if (!passes(&sieve, symbol) || !may_be_code(symbol))
            continue;
        for (size_t q = first_query_from(queries, count, symbol->st_value);
             q < count && covers(symbol, &queries[q]); q++) {
            const struct match match = {symbol, symbol_table_name(table, symbol)};
            /* Names with a dollar sign mark kinds of code on Arm. */
            if (*match.name && *match.name != '$' && is_better(match, matches[q]))
                matches[q] = match;
        }
    }
}

static bool all_are_matched(const struct match *matches, size_t count)
{
    bool all = true;
    for (size_t i = 0; i < count; i++)
        all &= matches[i].symbol != NULL;
    return all;
}

void symbols_resolve(struct elf_file *file, struct function_query *queries, size_t count)
{
    size_t open = 0;
    for (size_t i = 0; i < count; i++) {
        void **cell = table_cell(&file->function_by_address, &file->arena, 0, queries[i].address);
        if (!*cell) {
            *cell = ARENA_NEW(&file->arena, struct pps_symbol);
            queries[open++] = queries[i];
        }
    }
    if (!open)
        return;
    qsort(queries, open, sizeof *queries, compare_queries);

    AUTO_ARENA struct arena scratch = {0};
    struct match *matches = ARENA_NEW_ARRAY(&scratch, struct match, open);
    const struct symbol_table own = full_table(file);
    match_table(&own, queries, matches, open);
    /* That has the exports too, unless it has been stripped or thinned out. */
    if (!all_are_matched(matches, open)) {
        const struct symbol_table others[] = {exports_table(file), full_table(file->debug),
                                              full_table(file->mini_debug)};
        for (size_t i = 0; i < COUNT_OF(others); i++)
            match_table(&others[i], queries, matches, open);
    }

    for (size_t i = 0; i < open; i++) {
        const struct match match = matches[i];
        struct pps_symbol *answer = table_get(&file->function_by_address, 0, queries[i].address);
        if (match.symbol)
            *answer = (struct pps_symbol){
                .name = arena_copy(&file->arena, match.name, strcspn(match.name, "@")),
                .address = match.symbol->st_value,
                .size = match.symbol->st_size,
            };
    }
}

const struct pps_symbol *symbols_function_at(const struct elf_file *file, uint64_t address)
{
    const struct pps_symbol *answer = table_get(&file->function_by_address, 0, address);
    return answer && answer->name ? answer : NULL;
}

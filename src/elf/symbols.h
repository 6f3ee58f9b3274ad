/* Symbols of one ELF file, by name and by address. Addresses here are the file's. */
#ifndef ELF_SYMBOLS_H
#define ELF_SYMBOLS_H

#include "elf/elf_file.h"

#include <pyperlstack/plugin.h>

bool symbols_find_export(struct elf_file *file, const char *name, struct pps_symbol *symbol);

enum symbol_scope { ALL_SYMBOLS, EXPORTS, FULL_TABLES };

struct symbol_filter {
    const char *prefix;
    enum symbol_scope scope;
    uint64_t variable_size; /* 0 admits any symbol */
};

/* Local symbols include those of the debug files that have been found so far. */
void symbols_each(struct elf_file *file, struct symbol_filter filter, pps_symbol_visitor *visit,
                  void *context);

struct function_query {
    uint64_t address;
    uint64_t function_start; /* from the unwind tables, or 0; vouches for a symbol without a size */
};

/* Answers all the queries, which it may reorder, in one pass over the symbols. */
void symbols_resolve(struct elf_file *file, struct function_query *queries, size_t count);

/* The answer to an earlier query: the function that covers the address, or NULL. */
const struct pps_symbol *symbols_function_at(const struct elf_file *file, uint64_t address);

#endif

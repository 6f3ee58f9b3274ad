/* The dynamic symbols, found as the loader finds them, so that no section header is needed. */
#ifndef ELF_EXPORTS_H
#define ELF_EXPORTS_H

#include "elf/elf_file.h"

struct symbol_table {
    const Elf64_Sym *symbols;
    size_t count;
    const char *names; /* ends in a NUL */
    size_t names_size;
};

struct symbol_table symbol_table_from(const Elf_Data *symbols, const Elf_Data *names);

static inline const char *symbol_table_name(const struct symbol_table *table,
                                            const Elf64_Sym *symbol)
{
    return symbol->st_name < table->names_size ? table->names + symbol->st_name : "";
}

static inline bool symbol_is_defined(const Elf64_Sym *symbol)
{
    return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
           ELF64_ST_TYPE(symbol->st_info) != STT_TLS;
}

/* The words of a Bloom filter follow it, then the buckets, then their chains of hashes. */
struct gnu_hash_header {
    Elf64_Word bucket_count, first_hashed, bloom_words, bloom_shift;
};

enum { GNU_HASH_END_OF_CHAIN = 1 };

static inline bool gnu_hash_matches(Elf64_Word link, Elf64_Word hash)
{
    return (link | GNU_HASH_END_OF_CHAIN) == (hash | GNU_HASH_END_OF_CHAIN);
}

struct symbol_table exports_table(struct elf_file *file);
const Elf64_Sym *exports_find(struct elf_file *file, const char *name);
const char *exports_name(struct elf_file *file, const Elf64_Sym *export);
/* Whether the file defines a symbol version whose name starts so. This does take section headers.
 */
bool exports_have_version(const struct elf_file *file, const char *prefix);

#endif

#include "elf/exports.h"

struct words {
    const Elf64_Word *items;
    size_t count;
};

struct exports {
    struct symbol_table table; /* its count is only a bound until `counted` */
    bool counted;
    struct words buckets; /* of the GNU hash table; none without one */
    struct words chains;
    size_t first_hashed;
};

enum { SYSV_HASH_CHAIN_COUNT = 1 };

struct symbol_table symbol_table_from(const Elf_Data *symbols, const Elf_Data *names)
{
    if (!symbols || !symbols->d_buf || symbols->d_type != ELF_T_SYM || !names || !names->d_buf ||
        !names->d_size || ((const char *)names->d_buf)[names->d_size - 1] != '\0')
        return (struct symbol_table){0};
    return (struct symbol_table){symbols->d_buf, symbols->d_size / sizeof(Elf64_Sym), names->d_buf,
                                 names->d_size};
}

static uint64_t dynamic_value(const Elf_Data *dynamic, Elf64_Sxword tag)
{
    const Elf64_Dyn *entries = dynamic->d_buf;
    for (size_t i = 0; i < dynamic->d_size / sizeof *entries && entries[i].d_tag != DT_NULL; i++) {
        if (entries[i].d_tag == tag)
            return entries[i].d_un.d_val;
    }
    return 0;
}

/* From the address that a tag gives to the end of its segment, or for limit bytes. */
static Elf_Data *dynamic_data(const struct elf_file *file, const Elf_Data *dynamic,
                              Elf64_Sxword tag, uint64_t limit, Elf_Type type)
{
    uint64_t address = dynamic_value(dynamic, tag);
    if (address >= file->dynamic_bias)
        address -= file->dynamic_bias;
    const Elf64_Phdr *segment = address ? segment_covering(file->segments, address) : NULL;
    if (!segment)
        return NULL;
    const uint64_t skipped = address - segment->p_vaddr;
    const uint64_t size = MIN(limit, segment->p_filesz - skipped);
    if (!fits_within(segment->p_offset + skipped, size, file->size))
        return NULL;
    return elf_getdata_rawchunk(file->elf, (int64_t)(segment->p_offset + skipped), size, type);
}

static struct words words_of(const Elf_Data *data)
{
    return data ? (struct words){data->d_buf, data->d_size / sizeof(Elf64_Word)}
                : (struct words){0};
}

static void read_gnu_hash(struct exports *exports, struct words hash)
{
    struct gnu_hash_header header;
    const size_t header_words = sizeof header / sizeof *hash.items;
    if (hash.count < header_words)
        return;
    memcpy(&header, hash.items, sizeof header);
    const size_t buckets =
        header_words + (size_t)header.bloom_words * (sizeof(Elf64_Xword) / sizeof *hash.items);
    if (!fits_within(buckets, header.bucket_count, hash.count))
        return;
    const size_t chains = buckets + header.bucket_count;
    exports->buckets = (struct words){hash.items + buckets, header.bucket_count};
    exports->chains = (struct words){hash.items + chains, hash.count - chains};
    exports->first_hashed = header.first_hashed;
}

static struct exports *exports_of(struct elf_file *file)
{
    if (file->exports)
        return file->exports;
    struct exports *exports = file->exports = ARENA_NEW(&file->arena, struct exports);
    const Elf64_Phdr *segment = segment_of_type(file->segments, PT_DYNAMIC);
    const Elf_Data *dynamic =
        segment && fits_within(segment->p_offset, segment->p_filesz, file->size)
            ? elf_getdata_rawchunk(file->elf, (int64_t)segment->p_offset, segment->p_filesz,
                                   ELF_T_DYN)
            : NULL;
    if (!dynamic)
        return exports;

    exports->table = symbol_table_from(
        dynamic_data(file, dynamic, DT_SYMTAB, UINT64_MAX, ELF_T_SYM),
        dynamic_data(file, dynamic, DT_STRTAB, dynamic_value(dynamic, DT_STRSZ), ELF_T_BYTE));
    read_gnu_hash(exports,
                  words_of(dynamic_data(file, dynamic, DT_GNU_HASH, UINT64_MAX, ELF_T_WORD)));
    if (!exports->buckets.count) {
        const struct words hash =
            words_of(dynamic_data(file, dynamic, DT_HASH, UINT64_MAX, ELF_T_WORD));
        const size_t count =
            hash.count > SYSV_HASH_CHAIN_COUNT ? hash.items[SYSV_HASH_CHAIN_COUNT] : 0;
        exports->table.count = MIN(exports->table.count, count);
        exports->counted = true;
    }
    return exports;
}

static bool is_hashed(const struct exports *exports, size_t index)
{
    return index >= exports->first_hashed && index < exports->table.count &&
           index - exports->first_hashed < exports->chains.count;
}

struct symbol_table exports_table(struct elf_file *file)
{
    struct exports *exports = exports_of(file);
    if (!exports->counted) {
        /* The table ends with the chain that starts last. */
        size_t last = 0;
        for (size_t i = 0; i < exports->buckets.count; i++)
            last = MAX(last, exports->buckets.items[i]);
        while (is_hashed(exports, last) &&
               !(exports->chains.items[last - exports->first_hashed] & GNU_HASH_END_OF_CHAIN))
            last++;
        exports->table.count = MIN(exports->table.count, last + 1);
        exports->counted = true;
    }
    return exports->table;
}

static const Elf64_Sym *if_named(const struct symbol_table *table, size_t index, const char *name)
{
    const Elf64_Sym *symbol = &table->symbols[index];
    return symbol_is_defined(symbol) && strcmp(symbol_table_name(table, symbol), name) == 0 ? symbol
                                                                                            : NULL;
}

const Elf64_Sym *exports_find(struct elf_file *file, const char *name)
{
    const struct exports *exports = exports_of(file);
    const Elf64_Sym *found = NULL;
    if (!exports->buckets.count) {
        for (size_t i = 0; i < exports->table.count && !found; i++)
            found = if_named(&exports->table, i, name);
        return found;
    }

    const Elf64_Word hash = (Elf64_Word)elf_gnu_hash(name);
    for (size_t i = exports->buckets.items[hash % exports->buckets.count];
         !found && is_hashed(exports, i); i++) {
        const Elf64_Word link = exports->chains.items[i - exports->first_hashed];
        if (gnu_hash_matches(link, hash))
            found = if_named(&exports->table, i, name);
        if (link & GNU_HASH_END_OF_CHAIN)
            break;
    }
    return found;
}

const char *exports_name(struct elf_file *file, const Elf64_Sym *export)
{
    return symbol_table_name(&exports_of(file)->table, export);
}

bool exports_have_version(const struct elf_file *file, const char *prefix)
{
    Elf_Scn *section = elf_file_section(file, ".gnu.version_d");
    const Elf64_Shdr *header = elf64_getshdr(section);
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Verdef version = {.vd_next = 1};
    for (uint64_t at = 0;
         header && version.vd_next && at <= INT32_MAX && gelf_getverdef(data, (int)at, &version);
         at += version.vd_next) {
        GElf_Verdaux first;
        const char *name = gelf_getverdaux(data, (int)(at + version.vd_aux), &first)
                               ? elf_strptr(file->elf, header->sh_link, first.vda_name)
                               : NULL;
        if (name && starts_with(name, prefix))
            return true;
    }
    return false;
}

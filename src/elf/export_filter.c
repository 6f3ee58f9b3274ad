#include "elf/export_filter.h"

enum {
    MOST_DYNAMIC_ENTRIES = 1024,
    MOST_BLOOM_WORDS = 1024, /* a larger one costs more to copy than the file does to open */
    BLOOM_WORD_BITS = 64,
    HASH_BITS = 32,
    LONGEST_CHAIN = 256,
};

static uint64_t find_table(struct target *target, struct segments segments, uint64_t bias)
{
    const Elf64_Phdr *dynamic = segment_of_type(segments, PT_DYNAMIC);
    Elf64_Dyn entry;
    for (size_t i = 0; dynamic && i < MOST_DYNAMIC_ENTRIES; i++) {
        if (!target_read(target, bias + dynamic->p_vaddr + i * sizeof entry, &entry,
                         sizeof entry) ||
            entry.d_tag == DT_NULL)
            break;
        /* glibc adds the bias in place; musl does not. */
        if (entry.d_tag == DT_GNU_HASH)
            return entry.d_un.d_ptr + (entry.d_un.d_ptr < bias ? bias : 0);
    }
    return 0;
}

struct export_filter export_filter_read(struct target *target, struct arena *arena,
                                        struct segments segments, uint64_t bias)
{
    const uint64_t table = find_table(target, segments, bias);
    struct gnu_hash_header header;
    if (!table || !target_read(target, table, &header, sizeof header) || !header.bucket_count ||
        !header.bloom_words || header.bloom_words > MOST_BLOOM_WORDS ||
        header.bloom_shift >= HASH_BITS)
        return (struct export_filter){0};
    uint64_t *bloom = ARENA_NEW_ARRAY(arena, uint64_t, header.bloom_words);
    const size_t size = header.bloom_words * sizeof *bloom;
    if (!target_read(target, table + sizeof header, bloom, size))
        return (struct export_filter){0};
    return (struct export_filter){header, bloom, table + sizeof header + size};
}

static bool passes_bloom(const struct export_filter *filter, Elf64_Word hash)
{
    const uint64_t word = filter->bloom[hash / BLOOM_WORD_BITS % filter->header.bloom_words];
    return (word >> (hash % BLOOM_WORD_BITS)) &
           (word >> ((hash >> filter->header.bloom_shift) % BLOOM_WORD_BITS)) & 1U;
}

static bool read_word(struct target *target, uint64_t array, uint64_t index, Elf64_Word *word)
{
    return target_read(target, array + index * sizeof *word, word, sizeof *word);
}

bool export_filter_rules_out(const struct export_filter *filter, struct target *target,
                             const char *name)
{
    const struct gnu_hash_header *header = &filter->header;
    if (!filter->bloom)
        return false;
    const Elf64_Word hash = (Elf64_Word)elf_gnu_hash(name);
    if (!passes_bloom(filter, hash))
        return true;

    Elf64_Word first;
    if (!read_word(target, filter->buckets, hash % header->bucket_count, &first))
        return false;
    if (first < header->first_hashed)
        return true;
    /* The chains follow the buckets. */
    const uint64_t chain = (uint64_t)header->bucket_count + (first - header->first_hashed);
    Elf64_Word link;
    for (size_t i = 0; i < LONGEST_CHAIN && read_word(target, filter->buckets, chain + i, &link) &&
                       !gnu_hash_matches(link, hash);
         i++) {
        if (link & GNU_HASH_END_OF_CHAIN)
            return true;
    }
    return false;
}

#include "base/table.h"

enum { FIRST_BUCKET_COUNT = 32 };

struct table_entry {
    struct table_entry *next;
    uint64_t high;
    uint64_t low;
    void *value;
};

struct text_entry {
    const char *text;
    void *value;
};

uint64_t hash_bytes(const char *bytes, size_t size)
{
    uint64_t hash = size;
    uint64_t word = 0;
    for (; size > sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = hash_mix(hash, word);
    }
    word = 0;
    memcpy(&word, bytes, size);
    return hash_mix(hash, word);
}

uint64_t hash_text(const char *text)
{
    return hash_bytes(text, strlen(text));
}

static struct table_entry **bucket_of(const struct table *table, uint64_t high, uint64_t low)
{
    return &table->buckets[hash_mix(hash_mix(0, high), low) & (table->bucket_count - 1)];
}

static struct table_entry *find(const struct table *table, uint64_t high, uint64_t low)
{
    struct table_entry *entry = table->buckets ? *bucket_of(table, high, low) : NULL;
    while (entry && (entry->high != high || entry->low != low))
        entry = entry->next;
    return entry;
}

static void link_entry(struct table *table, struct table_entry *entry)
{
    struct table_entry **bucket = bucket_of(table, entry->high, entry->low);
    entry->next = *bucket;
    *bucket = entry;
}

static void grow(struct table *table, struct arena *arena)
{
    const struct table old = *table;
    table->bucket_count = old.buckets ? old.bucket_count * 4 : FIRST_BUCKET_COUNT;
    table->buckets = ARENA_NEW_ARRAY(arena, struct table_entry *, table->bucket_count);
    for (size_t i = 0; old.buckets && i < old.bucket_count; i++) {
        for (struct table_entry *entry = old.buckets[i], *next; entry; entry = next) {
            next = entry->next;
            link_entry(table, entry);
        }
    }
}

void **table_cell(struct table *table, struct arena *arena, uint64_t high, uint64_t low)
{
    struct table_entry *entry = find(table, high, low);
    if (!entry) {
        if (!table->buckets || table->count >= table->bucket_count)
            grow(table, arena);
        entry = ARENA_NEW(arena, struct table_entry);
        *entry = (struct table_entry){.high = high, .low = low};
        link_entry(table, entry);
        table->count++;
    }
    return &entry->value;
}

void **table_text_cell(struct table *table, struct arena *arena, const char *text)
{
    const uint64_t hash = hash_text(text);
    for (uint64_t collisions = 0;; collisions++) {
        void **cell = table_cell(table, arena, hash, collisions);
        struct text_entry *entry = *cell;
        if (!entry) {
            *cell = entry = ARENA_NEW(arena, struct text_entry);
            entry->text = text;
        }
        if (strcmp(entry->text, text) == 0)
            return &entry->value;
    }
}

bool table_add(struct table *table, struct arena *arena, uint64_t high, uint64_t low)
{
    void **cell = table_cell(table, arena, high, low);
    const bool is_new = !*cell;
    if (is_new)
        *cell = cell;
    return is_new;
}

void *table_get(const struct table *table, uint64_t high, uint64_t low)
{
    const struct table_entry *entry = find(table, high, low);
    return entry ? entry->value : NULL;
}

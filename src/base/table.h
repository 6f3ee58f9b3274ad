/* A hash table in an arena, from a pair of numbers to a pointer. A zeroed table is empty. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include "base/arena.h"

#include <kit/memory.h>

struct table {
    struct table_entry **buckets;
    size_t bucket_count;
    size_t count;
};

/* The key's cell, NULL until stored to. It stays where it is for the life of the arena. */
void **table_cell(struct table *table, struct arena *arena, uint64_t high, uint64_t low);
/* The same, keyed by the content of a string that outlives the table. */
void **table_text_cell(struct table *table, struct arena *arena, const char *text);
/* Uses the table as a set. False if the key was there already. */
bool table_add(struct table *table, struct arena *arena, uint64_t high, uint64_t low);
void *table_get(const struct table *table, uint64_t high, uint64_t low);

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    return pps_hash(hash, value);
}

uint64_t hash_bytes(const char *bytes, size_t size);
uint64_t hash_text(const char *text);

/* The text may be NULL. */
static inline uint64_t hash_mix_text(uint64_t hash, const char *text)
{
    return hash_mix(hash, text ? hash_text(text) : 0);
}

#endif

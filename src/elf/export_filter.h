/*
 * Every plugin asks every module for its runtime's names, and nearly all answers are no. The hash
 * table that the loader left in memory can say so for a fraction of the cost of opening the file.
 */
#ifndef ELF_EXPORT_FILTER_H
#define ELF_EXPORT_FILTER_H

#include "elf/exports.h"
#include "target/target.h"

/* A zeroed one rules nothing out. */
struct export_filter {
    struct gnu_hash_header header;
    const uint64_t *bloom;
    uint64_t buckets; /* in the target */
};

struct export_filter export_filter_read(struct target *target, struct arena *arena,
                                        struct segments segments, uint64_t bias);
bool export_filter_rules_out(const struct export_filter *filter, struct target *target,
                             const char *name);

#endif

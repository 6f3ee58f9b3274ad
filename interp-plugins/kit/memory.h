/* Reading the target, and the host's memory for one snapshot. */
#ifndef PPS_KIT_MEMORY_H
#define PPS_KIT_MEMORY_H

#include <pyperlstack/plugin.h>

#include <limits.h>
#include <string.h>

#define PPS_COUNT(array) (sizeof(array) / sizeof *(array))

enum { PPS_WORD = sizeof(uint64_t) };

struct pps_range {
    uint64_t start;
    uint64_t end;
};

static inline bool pps_range_holds(struct pps_range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

/* Of a value that is `size` bytes wide, up to 8. */
static inline int64_t pps_extend_sign(uint64_t value, size_t size)
{
    const uint64_t sign = size ? UINT64_C(1) << (size * CHAR_BIT - 1) : 0;
    return (int64_t)((value ^ sign) - sign);
}

/* Mixes one more word into a hash, which begins as 0. */
static inline uint64_t pps_hash(uint64_t hash, uint64_t word)
{
    enum { HALF_BITS = 32 };
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ word) * golden_ratio;
    return hash ^ hash >> HALF_BITS;
}

/* Fails at once for NULL. */
static inline bool pps_read(struct pps_host *host, uint64_t address, void *buffer, size_t size)
{
    return address != 0 && host->read(host, address, buffer, size);
}

/* These fill in *object, whatever its type. */
#define PPS_READ(host, address, object) pps_read(host, address, object, sizeof *(object))
#define PPS_READ_ITEM(host, array, index, object)                                                  \
    PPS_READ(host, (array) + (uint64_t)(index) * sizeof *(object), object)

/* These give 0 for what is unreadable, so that a chain of pointers needs one check, at its end. */

static inline uint64_t pps_word_at(struct pps_host *host, uint64_t address)
{
    uint64_t value;
    return PPS_READ(host, address, &value) ? value : 0;
}

static inline int32_t pps_int_at(struct pps_host *host, uint64_t address)
{
    int32_t value;
    return PPS_READ(host, address, &value) ? value : 0;
}

static inline uint8_t pps_byte_at(struct pps_host *host, uint64_t address)
{
    uint8_t value;
    return PPS_READ(host, address, &value) ? value : 0;
}

/* The address of what any module exports under that name, or 0. */
static inline uint64_t pps_export(struct pps_host *host, const char *name)
{
    struct pps_symbol symbol;
    return host->find_export(host, name, &symbol) ? symbol.address : 0;
}

/* Empty when the module has no such section. */
static inline struct pps_range pps_section(struct pps_host *host, const struct pps_module *module,
                                           const char *name)
{
    struct pps_symbol section;
    if (!host->find_section(host, module, name, &section))
        return (struct pps_range){0};
    return (struct pps_range){section.address, section.address + section.size};
}

/* The rest lasts for one snapshot, since a runtime's objects come and go between two. */

static inline void *pps_allocate(struct pps_host *host, size_t count, size_t size)
{
    return host->allocate(host, PPS_FOR_SNAPSHOT, (count ? count : 1) * size);
}

static inline void *pps_copy(struct pps_host *host, const void *bytes, size_t size)
{
    return memcpy(pps_allocate(host, 1, size), bytes, size);
}

#define pps_format(host, ...) (host)->format(host, PPS_FOR_SNAPSHOT, __VA_ARGS__)

/* The address of any static variable names a table. */
static inline void **pps_cell(struct pps_host *host, const void *table, uint64_t key)
{
    return host->cell(host, PPS_FOR_SNAPSHOT, table, key);
}

/* True only the first time that it is asked about a key. */
static inline bool pps_first_visit(struct pps_host *host, const void *table, uint64_t key)
{
    void **cell = pps_cell(host, table, key);
    const bool is_first = *cell == NULL;
    *cell = host;
    return is_first;
}

#endif

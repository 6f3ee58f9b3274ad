#include "jvm/zgc.h"

#include <kit/lists.h>

enum { YOUNG, OLD };
enum { GRANULE_SHIFT = 21, MOST_PROBES = 1 << 12, MOST_PARTITIONS = 1 << 10 };

/* Java 21 has both collectors, and there the names of the older one begin with X. */
#define OLDER(owner, member) "X" owner "::" member "|Z" owner "::" member
#define GLOBAL(name) "XGlobalsForVMStructs::_X" name "|ZGlobalsForVMStructs::_Z" name

struct jvm_zgc {
    const struct jvm *jvm;
    bool is_generational;
    uint64_t heap;
    uint64_t offset_mask; /* the bits of an address that count from the start of the heap */
    uint64_t good_mask;
    uint64_t bad_mask;
    struct pps_array forwardings[JVM_ZGC_GENERATIONS]; /* with a pointer for each granule */
};

/* The tables give the addresses of these variables. */
static uint64_t variable(const struct jvm *jvm, uint64_t globals, const char *names)
{
    return pps_word_at(jvm->host, jvm_get(jvm, globals, names));
}

static void read_single_generation(const struct jvm *jvm, uint64_t heap, struct jvm_zgc *zgc)
{
    const uint64_t globals = jvm_global(jvm, OLDER("GlobalsForVMStructs", "_instance_p"));
    zgc->heap = jvm_member(jvm, heap, OLDER("CollectedHeap", "_heap"));
    zgc->good_mask = variable(jvm, globals, GLOBAL("AddressGoodMask"));
    zgc->bad_mask = variable(jvm, globals, GLOBAL("AddressWeakBadMask"));
    zgc->offset_mask = variable(jvm, globals, GLOBAL("AddressOffsetMask"));
    if (!zgc->offset_mask)
        zgc->offset_mask = (uint64_t)jvm_constant(jvm, "ZAddressOffsetMask", 0);
    const uint64_t table = jvm_member(jvm, zgc->heap, OLDER("Heap", "_forwarding_table"));
    zgc->forwardings[YOUNG] =
        (struct pps_array){jvm_get(jvm, table, OLDER("GranuleMapForForwarding", "_map")),
                           pps_word_at(jvm->host, table)};
}

/* The tables leave the generations out. They are part of the heap's record, and point to two other
 * parts of it. */
static void find_generations(const struct jvm *jvm, struct jvm_zgc *zgc)
{
    struct {
        uint8_t id;
        uint64_t page_allocator, page_table, granules, forwardings;
    } generation;
    const uint64_t page_allocator = jvm_member(jvm, zgc->heap, "ZHeap::_page_allocator");
    const uint64_t page_table = jvm_member(jvm, zgc->heap, "ZHeap::_page_table");
    const uint64_t granules = (zgc->offset_mask + 1) >> GRANULE_SHIFT;
    const uint64_t end = zgc->heap + jvm_size(jvm, "ZHeap");
    for (uint64_t at = page_table; at < end && PPS_READ(jvm->host, at, &generation);
         at += PPS_WORD) {
        if (generation.page_allocator == page_allocator && generation.page_table == page_table &&
            generation.granules <= granules && generation.id <= OLD)
            zgc->forwardings[generation.id] =
                (struct pps_array){generation.forwardings, generation.granules};
    }
}

static void read_generational(const struct jvm *jvm, uint64_t heap, struct jvm_zgc *zgc)
{
    const uint64_t globals = jvm_global(jvm, "ZGlobalsForVMStructs::_instance_p");
    zgc->heap = jvm_member(jvm, heap, "ZCollectedHeap::_heap");
    zgc->good_mask = variable(jvm, globals, "ZGlobalsForVMStructs::_ZPointerLoadGoodMask");
    zgc->offset_mask = variable(jvm, globals, "ZGlobalsForVMStructs::_ZAddressOffsetMask");
    find_generations(jvm, zgc);
}

const struct jvm_zgc *jvm_zgc_read(const struct jvm *jvm)
{
    if (!jvm_flag_is_on(jvm, "UseZGC"))
        return NULL;
    struct jvm_zgc *zgc = pps_allocate(jvm->host, 1, sizeof *zgc);
    zgc->jvm = jvm;
    zgc->is_generational = jvm_flag(jvm, "ZGenerational")
                               ? jvm_flag_is_on(jvm, "ZGenerational")
                               : jvm_has(jvm, "ZGlobalsForVMStructs::_ZPointerLoadShift");
    const uint64_t heap = jvm_global(jvm, "Universe::_collectedHeap");
    (zgc->is_generational ? read_generational : read_single_generation)(jvm, heap, zgc);
    return zgc;
}

/* ---- Forwarding ---- */

/* The index of an object's entry is Thomas Wang's hash of its place in its page. */
static uint32_t hash_of(uint32_t key)
{
    key = ~key + (key << 15);
    key ^= key >> 12;
    key += key << 2;
    key ^= key >> 4;
    key *= 2057;
    return key ^ (key >> 16);
}

enum forwarding { STAYS, MOVED, UNREADABLE };

static enum forwarding look_up(const struct jvm_zgc *zgc, uint64_t record, uint64_t *offset)
{
    enum { POPULATED = 1, FROM_SHIFT = 46, WORD_BITS = 64 };
    const struct jvm *jvm = zgc->jvm;
    /* The two collectors of Java 21 lay these members out alike. */
    const uint64_t start = jvm_get(jvm, record, "ZForwarding::_virtual");
    const uint64_t shift = jvm_get(jvm, record, "ZForwarding::_object_alignment_shift");
    const uint64_t length = jvm_get(jvm, record, "ZForwarding::_entries");
    const uint64_t entries =
        record + (zgc->is_generational ? jvm_size(jvm, "ZForwarding")
                                       : jvm_size(jvm, "XForwarding|ZForwarding"));
    if (*offset < start || shift >= WORD_BITS || !length || (length & (length - 1)))
        return UNREADABLE;
    const uint64_t index = (*offset - start) >> shift;
    const uint64_t first = hash_of((uint32_t)index);
    uint64_t entry;
    for (uint64_t i = 0;
         i < MOST_PROBES && PPS_READ_ITEM(jvm->host, entries, (first + i) & (length - 1), &entry);
         i++) {
        if (!(entry & POPULATED))
            return STAYS;
        if (entry >> FROM_SHIFT == index) {
            *offset = (entry & ((UINT64_C(1) << FROM_SHIFT) - 1)) >> 1;
            return MOVED;
        }
    }
    return UNREADABLE;
}

static bool find_record(const struct jvm_zgc *zgc, unsigned generation, uint64_t offset,
                        uint64_t *record)
{
    const struct pps_array table = zgc->forwardings[generation];
    const uint64_t granule = offset >> GRANULE_SHIFT;
    return granule < table.count && PPS_READ_ITEM(zgc->jvm->host, table.items, granule, record);
}

static enum forwarding forward(const struct jvm_zgc *zgc, unsigned generation, uint64_t *address)
{
    uint64_t offset = *address & zgc->offset_mask;
    uint64_t record;
    if (!find_record(zgc, generation, offset, &record))
        return UNREADABLE;
    const enum forwarding result = record ? look_up(zgc, record, &offset) : STAYS;
    *address = (*address & ~zgc->offset_mask) | offset;
    return result;
}

/* Java 11 keeps a table of another form with each page that it empties. */
static enum forwarding forward_by_page(const struct jvm_zgc *zgc, uint64_t *address)
{
    enum { RELOCATING = 1, FROM_SHIFT = 42, SMALL_PAGE_SHIFT = 3 };
    const struct jvm *jvm = zgc->jvm;
    const uint64_t offset = *address & zgc->offset_mask;
    const uint64_t pages = jvm_get(jvm, zgc->heap, "ZHeap::_pagetable");
    uint64_t page;
    if (!pages || !PPS_READ_ITEM(jvm->host, pages, offset >> GRANULE_SHIFT, &page))
        return UNREADABLE;
    if (!(page & RELOCATING))
        return STAYS;
    page -= RELOCATING;
    const uint64_t table = jvm_member(jvm, page, "ZPage::_forwarding");
    const uint64_t entries = jvm_get(jvm, table, "ZForwardingTable::_table");
    const uint64_t length = jvm_get(jvm, table, "ZForwardingTable::_size");
    const uint64_t index = (offset - jvm_get(jvm, page, "ZPage::_virtual")) >> SMALL_PAGE_SHIFT;
    const uint64_t first = hash_of((uint32_t)index);
    const bool is_small = jvm_get(jvm, page, "ZPage::_type") == 0;
    uint64_t entry;
    for (uint64_t i = 0; is_small && entries && i < MOST_PROBES &&
                         PPS_READ_ITEM(jvm->host, entries, (first + i) & (length - 1), &entry);
         i++) {
        if (entry == UINT64_MAX)
            return STAYS;
        if (entry >> FROM_SHIFT == index) {
            *address = zgc->good_mask | (entry & zgc->offset_mask);
            return MOVED;
        }
    }
    return UNREADABLE;
}

/* ---- Colours ---- */

static uint64_t resolve_single(const struct jvm_zgc *zgc, uint64_t pointer)
{
    uint64_t address = (pointer & zgc->offset_mask) | zgc->good_mask;
    if (!(pointer & ~zgc->offset_mask))
        return 0;
    if (!(pointer & zgc->bad_mask))
        return address;
    const enum forwarding result = jvm_has(zgc->jvm, "ZPage::_forwarding")
                                       ? forward_by_page(zgc, &address)
                                       : forward(zgc, YOUNG, &address);
    return result == UNREADABLE ? 0 : address;
}

/* One of four bits is set. Its number has a bit for the phase of each generation. */
enum { FIRST_REMAP_BIT = 12, REMAP_BITS = 4, YOUNG_PHASE = 1, OLD_PHASE = 2 };

static int phases_of(uint64_t pointer)
{
    const unsigned bits = (pointer >> FIRST_REMAP_BIT) & ((1U << REMAP_BITS) - 1);
    return __builtin_popcount(bits) == 1 ? __builtin_ctz(bits) : -1;
}

static unsigned generation_of(const struct jvm_zgc *zgc, uint64_t pointer, uint64_t address,
                              int stale)
{
    enum { REMEMBERED = 0x30 };
    uint64_t record;
    if (stale != (YOUNG_PHASE | OLD_PHASE))
        return stale == YOUNG_PHASE ? YOUNG : OLD;
    return (pointer & REMEMBERED) != REMEMBERED &&
                   find_record(zgc, YOUNG, address & zgc->offset_mask, &record) && record
               ? YOUNG
               : OLD;
}

static uint64_t resolve_generational(const struct jvm_zgc *zgc, uint64_t pointer)
{
    const int phases = phases_of(pointer);
    const int present = phases_of(zgc->good_mask);
    if (phases < 0 || present < 0)
        return 0;
    uint64_t address = pointer >> (FIRST_REMAP_BIT + phases + 1);
    if (!address || phases == present)
        return address;
    const unsigned generation = generation_of(zgc, pointer, address, phases ^ present);
    return forward(zgc, generation, &address) == UNREADABLE ? 0 : address;
}

uint64_t jvm_zgc_resolve(const struct jvm_zgc *zgc, uint64_t pointer)
{
    return (zgc->is_generational ? resolve_generational : resolve_single)(zgc, pointer);
}

uint64_t jvm_zgc_moved_to(const struct jvm_zgc *zgc, unsigned generation, uint64_t address)
{
    return zgc->is_generational && forward(zgc, generation, &address) == MOVED ? address : 0;
}

/* ---- Size ---- */

uint64_t jvm_zgc_used(const struct jvm_zgc *zgc)
{
    /* Each NUMA node's record begins a page of its own. */
    enum { PARTITION_STRIDE = 4096 };
    const struct jvm *jvm = zgc->jvm;
    if (!zgc->is_generational)
        return jvm_get(jvm, jvm_member(jvm, zgc->heap, OLDER("Heap", "_page_allocator")),
                       OLDER("PageAllocator", "_used"));
    const uint64_t allocator = jvm_member(jvm, zgc->heap, "ZHeap::_page_allocator");
    const uint64_t partitions = jvm_get(jvm, allocator, "ZPageAllocator::_partitions");
    const uint64_t count = partitions ? jvm_global(jvm, "ZNUMA::_count") : 0;
    uint64_t used = jvm_get(jvm, allocator, "ZPageAllocator::_used");
    for (uint64_t i = 0; i < count && i < MOST_PARTITIONS; i++)
        used += jvm_get(jvm, partitions + i * PARTITION_STRIDE, "ZPartition::_used");
    return used;
}

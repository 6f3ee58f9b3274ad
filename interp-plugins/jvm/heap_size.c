#include "jvm/heap_size.h"

#include "jvm/classes.h"
#include "jvm/counters.h"
#include "jvm/zgc.h"

static uint64_t used_in(const struct jvm *jvm, uint64_t space, const char *bottom, const char *top)
{
    const uint64_t start = jvm_get(jvm, space, bottom);
    const uint64_t end = jvm_get(jvm, space, top);
    return start && end > start ? end - start : 0;
}

static uint64_t contiguous(const struct jvm *jvm, uint64_t owner, const char *member)
{
    return used_in(jvm, jvm_get(jvm, owner, member), "ContiguousSpace::_bottom|Space::_bottom",
                   "ContiguousSpace::_top");
}

static uint64_t mutable(const struct jvm *jvm, uint64_t owner, const char *member)
{
    return used_in(jvm, jvm_get(jvm, owner, member),
                   "MutableSpace::_bottom|ImmutableSpace::_bottom", "MutableSpace::_top");
}

static uint64_t used_by_serial(const struct jvm *jvm, uint64_t heap)
{
    const uint64_t array = jvm_member(jvm, heap, "GenCollectedHeap::_gens");
    const uint64_t young =
        array ? pps_word_at(jvm->host, array)
              : jvm_get(jvm, heap, "SerialHeap::_young_gen|GenCollectedHeap::_young_gen");
    const uint64_t old =
        array ? pps_word_at(jvm->host, array + PPS_WORD)
              : jvm_get(jvm, heap, "SerialHeap::_old_gen|GenCollectedHeap::_old_gen");
    return contiguous(jvm, young, "DefNewGeneration::_eden_space") +
           contiguous(jvm, young, "DefNewGeneration::_from_space") +
           contiguous(jvm, old,
                      "TenuredGeneration::_the_space|OneContigSpaceCardGeneration::_the_space");
}

static uint64_t used_by_parallel(const struct jvm *jvm, uint64_t heap)
{
    (void)heap;
    const uint64_t young = jvm_global(jvm, "ParallelScavengeHeap::_young_gen");
    return mutable(jvm, young, "PSYoungGen::_eden_space") +
           mutable(jvm, young, "PSYoungGen::_from_space") +
           mutable(jvm, jvm_global(jvm, "ParallelScavengeHeap::_old_gen"),
                   "PSOldGen::_object_space");
}

/* This leaves out the region that is being filled. */
static uint64_t used_by_g1(const struct jvm *jvm, uint64_t heap)
{
    return jvm_get(jvm, heap, "G1CollectedHeap::_summary_bytes_used") +
           jvm_get(jvm, jvm_get(jvm, heap, "G1CollectedHeap::_allocator"),
                   "G1Allocator::_summary_bytes_used");
}

static uint64_t used_by_zgc(const struct jvm *jvm, uint64_t heap)
{
    (void)heap;
    const struct jvm_zgc *zgc = jvm_zgc_read(jvm);
    return zgc ? jvm_zgc_used(zgc) : 0;
}

static uint64_t used_by_shenandoah(const struct jvm *jvm, uint64_t heap)
{
    return jvm_get(jvm, heap, "ShenandoahHeap::_used") +
           jvm_get(jvm, jvm_get(jvm, heap, "ShenandoahHeap::_global_generation"),
                   "ShenandoahGeneration::_used");
}

static uint64_t used_by_epsilon(const struct jvm *jvm, uint64_t heap)
{
    return contiguous(jvm, heap, "EpsilonHeap::_space");
}

static uint64_t limit_of(const struct jvm *jvm)
{
    return pps_word_at(jvm->host, jvm_flag(jvm, "MaxHeapSize"));
}

static uint64_t use_of(const struct jvm *jvm)
{
    static const struct {
        const char *flag;
        uint64_t (*used)(const struct jvm *jvm, uint64_t heap);
    } collectors[] = {
        {"UseG1GC", used_by_g1},
        {"UseParallelGC", used_by_parallel},
        {"UseSerialGC", used_by_serial},
        {"UseZGC", used_by_zgc},
        {"UseShenandoahGC", used_by_shenandoah},
        {"UseEpsilonGC", used_by_epsilon},
    };
    const uint64_t heap = jvm_global(jvm, "Universe::_collectedHeap");
    uint64_t used = 0;
    for (size_t i = 0; heap && !used && i < PPS_COUNT(collectors); i++) {
        if (jvm_flag_is_on(jvm, collectors[i].flag))
            used = collectors[i].used(jvm, heap);
    }
    return used <= limit_of(jvm) ? used : 0;
}

void jvm_report_heap(const struct jvm *jvm)
{
    jvm->host->report_heap(jvm->host, use_of(jvm), limit_of(jvm));
}

#define FULL_COLLECTIONS "sun.gc.collector.1."

/* A healthy heap is also full when a collection begins, but not again so soon after the last. */
bool jvm_is_short_of_heap(const struct jvm *jvm)
{
    /* The survivor spaces of the Parallel collector may leave two ninths empty. */
    enum { FULL_PERCENT = 75, PERCENT = 100, FEWEST_COLLECTIONS = 4 };
    if (use_of(jvm) <= limit_of(jvm) / PERCENT * FULL_PERCENT)
        return false;
    const uint64_t count = jvm_counter(jvm, FULL_COLLECTIONS "invocations");
    const uint64_t began = jvm_counter(jvm, FULL_COLLECTIONS "lastEntryTime");
    const uint64_t last_ended = jvm_counter(jvm, FULL_COLLECTIONS "lastExitTime");
    return count >= FEWEST_COLLECTIONS && began > last_ended &&
           began - last_ended < jvm_counter(jvm, FULL_COLLECTIONS "time") / count &&
           jvm_is_among(jvm_counter_text(jvm, "sun.gc.cause"),
                        "Allocation Failure|Ergonomics|G1 Compaction Pause|G1 Evacuation Pause|"
                        "G1 Humongous Allocation|G1 Preventive Collection");
}

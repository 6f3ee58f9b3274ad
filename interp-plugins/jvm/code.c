#include "jvm/code.h"

#include "jvm/symbols.h"

#include <kit/text.h>

enum {
    MOST_HEAPS = 8,
    MOST_HOPS = 1 << 12,
    LARGEST_SEGMENT_SHIFT = 16,
    LARGEST_BLOB = 1 << 28,
    LONGEST_NAME = 128,
    DEEPEST_INLINING = 256,
};

/* ---- Finding a blob ---- */

struct code_heap {
    struct pps_range range;
    uint64_t map; /* a byte for each segment: how far back to look for the start of its block */
    unsigned shift;
};

struct code_cache {
    struct code_heap heaps[MOST_HEAPS];
    size_t count;
    uint64_t interpreter;
};

static void add_heap(const struct jvm *jvm, struct code_cache *cache, uint64_t heap)
{
    const uint64_t memory = jvm_member(jvm, heap, "CodeHeap::_memory");
    const uint64_t shift = jvm_get(jvm, heap, "CodeHeap::_log2_segment_size");
    if (heap && shift <= LARGEST_SEGMENT_SHIFT)
        cache->heaps[cache->count++] = (struct code_heap){
            .range = {jvm_get(jvm, memory, "VirtualSpace::_low"),
                      jvm_get(jvm, memory, "VirtualSpace::_high_boundary")},
            .map = jvm_get(jvm, jvm_member(jvm, heap, "CodeHeap::_segmap"), "VirtualSpace::_low"),
            .shift = (unsigned)shift,
        };
}

static const struct code_cache *code_cache(const struct jvm *jvm)
{
    static const char caches;
    void **known = pps_cell(jvm->host, &caches, 0);
    if (*known)
        return *known;
    struct code_cache *cache = pps_allocate(jvm->host, 1, sizeof *cache);
    const uint64_t list = jvm_global(jvm, "CodeCache::_heaps");
    const uint64_t count = jvm_get(jvm, list, "GrowableArrayBase::_len|GenericGrowableArray::_len");
    const uint64_t items = jvm_get(jvm, list, "GrowableArray<int>::_data");
    add_heap(jvm, cache, jvm_global(jvm, "CodeCache::_heap"));
    for (uint64_t i = 0; i < count && i < MOST_HEAPS - 1; i++)
        add_heap(jvm, cache, pps_word_at(jvm->host, items + i * PPS_WORD));
    cache->interpreter =
        jvm_get(jvm, jvm_global(jvm, "AbstractInterpreter::_code"), "StubQueue::_stub_buffer");
    /* A JVM that is still starting may have more by the time that it is held. */
    if (cache->interpreter)
        *known = cache;
    return cache;
}

static uint64_t blob_in(const struct jvm *jvm, const struct code_heap *heap, uint64_t pc)
{
    enum { FREE = 0xff };
    uint64_t segment = (pc - heap->range.start) >> heap->shift;
    for (int hops = 0; hops < MOST_HOPS; hops++) {
        uint8_t back;
        if (!PPS_READ(jvm->host, heap->map + segment, &back) || back == FREE || back > segment)
            break;
        if (back == 0) {
            const uint64_t block = heap->range.start + (segment << heap->shift);
            const bool is_used = jvm_get(jvm, block, "HeapBlock::Header::_used");
            return is_used ? block + jvm_size(jvm, "HeapBlock") : 0;
        }
        segment -= back;
    }
    return 0;
}

/* ---- Reading one ---- */

static enum jvm_code_kind kind_by_name(const char *name)
{
    static const struct {
        const char *start;
        enum jvm_code_kind kind;
    } kinds[] = {
        {"nmethod", JVM_COMPILED},         {"native nmethod", JVM_NATIVE_WRAPPER},
        {"upcall_stub", JVM_UPCALL},       {"StubRoutines (continuation", JVM_CONTINUATION},
        {"vtable chunks", JVM_DISPATCHER}, {"InlineCacheBuffer", JVM_DISPATCHER},
    };
    for (size_t i = 0; i < PPS_COUNT(kinds); i++) {
        if (pps_starts_with(name, kinds[i].start))
            return kinds[i].kind;
    }
    const bool resolves =
        strstr(name, "resolve_") || strstr(name, "wrong_method") || strstr(name, "ic_miss");
    return resolves ? JVM_DISPATCHER : JVM_STUB;
}

/* A release has either the address or its distance from the blob. */
static uint64_t part_of(const struct jvm *jvm, uint64_t blob, const char *address,
                        const char *offset)
{
    return jvm_has(jvm, address)  ? jvm_get(jvm, blob, address)
           : jvm_has(jvm, offset) ? blob + jvm_get(jvm, blob, offset)
                                  : 0;
}

static void find_tables(const struct jvm *jvm, struct jvm_code *code)
{
    const uint64_t blob = code->address;
    const uint64_t safepoints = jvm_get(jvm, blob, "nmethod::_scopes_pcs_offset");
    const uint64_t metadata = jvm_get(jvm, blob, "nmethod::_metadata_offset");
    if (!jvm_has(jvm, "nmethod::_immutable_data")) {
        code->safepoints = (struct pps_range){
            blob + safepoints, blob + jvm_get(jvm, blob, "nmethod::_dependencies_offset")};
        code->scopes = (struct pps_range){part_of(jvm, blob, "CompiledMethod::_scopes_data_begin",
                                                  "nmethod::_scopes_data_offset"),
                                          code->safepoints.start};
        code->metadata = blob + metadata;
        return;
    }
    const uint64_t data = jvm_get(jvm, blob, "nmethod::_immutable_data");
    code->scopes = (struct pps_range){data + jvm_get(jvm, blob, "nmethod::_scopes_data_offset"),
                                      data + jvm_get(jvm, blob, "nmethod::_immutable_data_size")};
    code->safepoints = (struct pps_range){data + safepoints, code->scopes.start};
    code->metadata = jvm_has(jvm, "CodeBlob::_mutable_data")
                         ? jvm_get(jvm, blob, "CodeBlob::_mutable_data") +
                               jvm_get(jvm, blob, "CodeBlob::_relocation_size")
                         : blob + jvm_get(jvm, blob, "CodeBlob::_data_offset") + metadata;
}

static const char *tier_of(const struct jvm *jvm, uint64_t blob)
{
    enum { HIGHEST_LEVEL = 4 };
    const bool is_osr = (int64_t)jvm_get(jvm, blob, "nmethod::_entry_bci") >= 0;
    if (jvm_get(jvm, blob, "nmethod::_comp_level") != HIGHEST_LEVEL)
        return is_osr ? "c1-osr" : "c1";
    if (jvm_flag_is_on(jvm, "UseJVMCICompiler"))
        return is_osr ? "jvmci-osr" : "jvmci";
    return is_osr ? "c2-osr" : "c2";
}

static void read_compiled(const struct jvm *jvm, struct jvm_code *code)
{
    const uint64_t blob = code->address;
    code->tier = tier_of(jvm, blob);
    code->start = part_of(jvm, blob, "CodeBlob::_code_begin", "CodeBlob::_code_offset");
    code->stubs = blob + jvm_get(jvm, blob, "nmethod::_stub_offset");
    code->deoptimizers[0] = part_of(jvm, blob, "CompiledMethod::_deopt_handler_begin",
                                    "nmethod::_deopt_handler_offset|nmethod::_deoptimize_offset|"
                                    "nmethod::_deopt_handler_entry_offset");
    code->deoptimizers[1] =
        part_of(jvm, blob, "CompiledMethod::_deopt_mh_handler_begin",
                "nmethod::_deopt_mh_handler_offset|nmethod::_deoptimize_mh_offset");
    find_tables(jvm, code);
}

static const struct jvm_code *read_blob(const struct jvm *jvm, uint64_t blob, uint64_t interpreter)
{
    struct pps_host *host = jvm->host;
    const uint64_t size = jvm_get(jvm, blob, "CodeBlob::_size");
    const uint64_t words = jvm_get(jvm, blob, "CodeBlob::_frame_size");
    struct jvm_code code = {
        .address = blob,
        .range = {blob, blob + size},
        .name = host->read_string(host, jvm_get(jvm, blob, "CodeBlob::_name"), LONGEST_NAME),
        .frame_size = words < LARGEST_BLOB ? words * PPS_WORD : 0,
    };
    if (!code.name || size > LARGEST_BLOB)
        return NULL;
    code.kind =
        pps_range_holds(code.range, interpreter) ? JVM_INTERPRETER : kind_by_name(code.name);
    if (code.kind == JVM_COMPILED || code.kind == JVM_NATIVE_WRAPPER) {
        code.method =
            jvm_method_at(jvm, jvm_get(jvm, blob, "CompiledMethod::_method|nmethod::_method"));
        if (!code.method)
            return NULL;
        code.tier = "native";
    }
    if (code.kind == JVM_COMPILED)
        read_compiled(jvm, &code);
    return pps_copy(host, &code, sizeof code);
}

static const struct jvm_code *find_code(const struct jvm *jvm, uint64_t pc)
{
    static const char blobs;
    const struct code_cache *cache = code_cache(jvm);
    uint64_t blob = 0;
    for (size_t i = 0; i < cache->count && !blob; i++) {
        if (pps_range_holds(cache->heaps[i].range, pc))
            blob = blob_in(jvm, &cache->heaps[i], pc);
    }
    if (!blob)
        return NULL;
    void **known = pps_cell(jvm->host, &blobs, blob);
    if (!*known)
        *known = (void *)read_blob(jvm, blob, cache->interpreter);
    const struct jvm_code *code = *known;
    return code && pps_range_holds(code->range, pc) ? code : NULL;
}

const struct jvm_code *jvm_code_at(const struct jvm *jvm, uint64_t pc)
{
    static const char by_pc;
    void **known = pps_cell(jvm->host, &by_pc, pc);
    if (!*known)
        *known = (void *)find_code(jvm, pc);
    return *known;
}

/* ---- Safepoints ---- */

/* The last PcDesc that is not past the address, or 0. */
static uint64_t find_safepoint(const struct jvm *jvm, const struct jvm_code *code, uint64_t pc)
{
    const uint64_t size = jvm_size(jvm, "PcDesc");
    const uint64_t bytes = code->safepoints.end - code->safepoints.start;
    if (code->kind != JVM_COMPILED || !size || bytes > LARGEST_BLOB)
        return 0;
    uint64_t first = 0;
    for (uint64_t end = bytes / size; first < end;) {
        const uint64_t middle = first + (end - first) / 2;
        const uint64_t offset =
            jvm_get(jvm, code->safepoints.start + middle * size, "PcDesc::_pc_offset");
        if (code->start + offset <= pc)
            first = middle + 1;
        else
            end = middle;
    }
    return first ? code->safepoints.start + (first - 1) * size : 0;
}

static const struct jvm_scope *read_scopes(const struct jvm *jvm, const struct jvm_code *code,
                                           uint64_t safepoint)
{
    struct pps_host *host = jvm->host;
    struct pps_cursor cursor = {
        .host = host,
        .bytes = {code->scopes.start, (uint32_t)(code->scopes.end - code->scopes.start)},
    };
    const struct jvm_scope *innermost = NULL;
    const struct jvm_scope **link = &innermost;
    uint32_t offset = (uint32_t)jvm_get(jvm, safepoint, "PcDesc::_scope_decode_offset");
    for (int depth = 0; offset && depth < DEEPEST_INLINING; depth++) {
        struct jvm_scope *scope = pps_allocate(host, 1, sizeof *scope);
        cursor.offset = scope->offset = offset;
        offset = jvm_next_number(jvm, &cursor);
        const uint64_t index = jvm_next_number(jvm, &cursor);
        const uint32_t past_bci = jvm_next_number(jvm, &cursor);
        scope->method =
            jvm_method_at(jvm, pps_word_at(host, code->metadata + (index - 1) * PPS_WORD));
        if (cursor.failed || !index || !scope->method || past_bci > scope->method->code_size)
            return NULL;
        scope->bci = (int32_t)past_bci - 1;
        scope->line = jvm_line_of(jvm, scope->method, scope->bci);
        *link = scope;
        link = &scope->caller;
    }
    return offset ? NULL : innermost;
}

const struct jvm_scope *jvm_scope_at(const struct jvm *jvm, const struct jvm_code *code,
                                     uint64_t pc)
{
    static const char scopes;
    if (code->kind != JVM_COMPILED)
        return NULL;
    void **known = pps_cell(jvm->host, &scopes, pc);
    const uint64_t safepoint = *known ? 0 : find_safepoint(jvm, code, pc);
    if (safepoint && code->start + jvm_get(jvm, safepoint, "PcDesc::_pc_offset") == pc)
        *known = (void *)read_scopes(jvm, code, safepoint);
    return *known;
}

const struct jvm_scope *jvm_scope_before(const struct jvm *jvm, const struct jvm_code *code,
                                         uint64_t pc)
{
    const struct jvm_scope *scope = read_scopes(jvm, code, find_safepoint(jvm, code, pc));
    while (scope && scope->caller)
        scope = scope->caller;
    return scope;
}

bool jvm_is_call_site(const struct jvm *jvm, const struct jvm_code *code, uint64_t pc)
{
    return pc == jvm_call_stub_return(jvm) || jvm_is_deoptimizer(code, pc) ||
           jvm_scope_at(jvm, code, pc);
}

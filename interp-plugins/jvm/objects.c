#include "jvm/objects.h"

#include "jvm/zgc.h"

#include <kit/strings.h>

enum { WORD_BITS = 64, HALF_BITS = 32 };
enum { MARK_LOCK_MASK = 3, MARK_FORWARDED = 3, LONGEST_STRING = 256, MOST_STACK_BYTES = 2048 };

struct compression {
    bool is_on;
    uint64_t base;
    unsigned shift;
};

struct heap {
    struct compression references, classes;
    unsigned class_bit; /* where in the mark word a compact header has the class; else 0 */
    struct pps_range range;
    const struct jvm_zgc *zgc;
    bool is_moving;
};

static struct compression read_compression(const struct jvm *jvm, bool is_on, const char *base,
                                           const char *shift)
{
    return (struct compression){is_on, jvm_global(jvm, base),
                                (unsigned)(jvm_global(jvm, shift) % HALF_BITS)};
}

static void read_heap(const struct jvm *jvm, struct heap *heap)
{
    heap->references = read_compression(
        jvm, jvm_flag_is_on(jvm, "UseCompressedOops"),
        "CompressedOops::_base|CompressedOops::_narrow_oop._base|Universe::_narrow_oop._base",
        "CompressedOops::_shift|CompressedOops::_narrow_oop._shift|Universe::_narrow_oop._shift");
    heap->classes = read_compression(
        jvm,
        !jvm_flag(jvm, "UseCompressedClassPointers") ||
            jvm_flag_is_on(jvm, "UseCompressedClassPointers"),
        "CompressedKlassPointers::_base|CompressedKlassPointers::_narrow_klass._base|"
        "Universe::_narrow_klass._base",
        "CompressedKlassPointers::_shift|CompressedKlassPointers::_narrow_klass._shift|"
        "Universe::_narrow_klass._shift");
    if (jvm_flag_is_on(jvm, "UseCompactObjectHeaders"))
        heap->class_bit = (unsigned)jvm_constant(jvm, "markWord::klass_shift", 0) % WORD_BITS;

    const uint64_t record = jvm_global(jvm, "Universe::_collectedHeap");
    const uint64_t reserved = jvm_member(jvm, record, "CollectedHeap::_reserved");
    const uint64_t start = jvm_get(jvm, reserved, "MemRegion::_start");
    const uint64_t words = jvm_get(jvm, reserved, "MemRegion::_word_size");
    heap->zgc = jvm_zgc_read(jvm);
    heap->range = heap->zgc ? (struct pps_range){1, UINT64_MAX}
                            : (struct pps_range){start, start + words * PPS_WORD};
    heap->is_moving =
        !heap->zgc &&
        jvm_get(jvm, record, "CollectedHeap::_is_stw_gc_active|CollectedHeap::_is_gc_active");
}

static const struct heap *heap_of(const struct jvm *jvm)
{
    static const char table;
    void **known = pps_cell(jvm->host, &table, 0);
    if (!*known) {
        *known = pps_allocate(jvm->host, 1, sizeof(struct heap));
        read_heap(jvm, *known);
    }
    return *known;
}

bool jvm_is_moving_objects(const struct jvm *jvm)
{
    return heap_of(jvm)->is_moving;
}

static uint64_t expand(const struct compression *compression, uint64_t narrow)
{
    return narrow ? compression->base + (narrow << compression->shift) : 0;
}

uint64_t jvm_class_of(const struct jvm *jvm, uint64_t object)
{
    const struct heap *heap = heap_of(jvm);
    if (!object)
        return 0;
    if (heap->class_bit)
        return expand(&heap->classes, pps_word_at(jvm->host, object) >> heap->class_bit);
    return heap->classes.is_on
               ? expand(&heap->classes, (uint32_t)pps_int_at(jvm->host, object + PPS_WORD))
               : pps_word_at(jvm->host, object + PPS_WORD);
}

static bool has_class(const struct jvm *jvm, uint64_t object)
{
    static const char classes;
    const uint64_t klass = jvm_class_of(jvm, object);
    void **known = pps_cell(jvm->host, &classes, klass);
    if (!*known && jvm_is_class(jvm, klass))
        *known = jvm->host;
    return *known;
}

/* Shenandoah copies objects while the program runs, and leaves the new address in the old mark. */
static uint64_t checked(const struct jvm *jvm, uint64_t object)
{
    const struct heap *heap = heap_of(jvm);
    uint64_t mark;
    if (heap->is_moving || object % PPS_WORD || !pps_range_holds(heap->range, object) ||
        !PPS_READ(jvm->host, object, &mark))
        return 0;
    const uint64_t copy = mark & ~(uint64_t)(PPS_WORD - 1);
    if ((mark & MARK_LOCK_MASK) == MARK_FORWARDED && copy)
        object = copy;
    return pps_range_holds(heap->range, object) && has_class(jvm, object) ? object : 0;
}

uint64_t jvm_root(const struct jvm *jvm, uint64_t slot)
{
    const struct jvm_zgc *zgc = heap_of(jvm)->zgc;
    const uint64_t word = pps_word_at(jvm->host, slot);
    return checked(jvm, zgc ? jvm_zgc_resolve(zgc, word) : word);
}

uint64_t jvm_root_in(const struct jvm *jvm, uint64_t base, const char *names)
{
    const bool is_handle = jvm_field(jvm, names)->is_handle;
    return jvm_root(jvm, is_handle ? jvm_get(jvm, base, names) : jvm_member(jvm, base, names));
}

static uint64_t object_at(const struct jvm *jvm, uint64_t slot)
{
    const struct compression *references = &heap_of(jvm)->references;
    return references->is_on
               ? checked(jvm, expand(references, (uint32_t)pps_int_at(jvm->host, slot)))
               : jvm_root(jvm, slot);
}

uint64_t jvm_search_stack(const struct jvm *jvm, struct pps_range words, jvm_object_test *test,
                          const void *context)
{
    const struct heap *heap = heap_of(jvm);
    uint64_t word;
    for (uint64_t at = words.start;
         at < words.end && at - words.start < MOST_STACK_BYTES && PPS_READ(jvm->host, at, &word);
         at += PPS_WORD) {
        uint64_t readings[2 + JVM_ZGC_GENERATIONS] = {word};
        if (heap->references.is_on) {
            readings[1] = expand(&heap->references, (uint32_t)word);
            readings[2] = expand(&heap->references, word >> HALF_BITS);
        } else if (heap->zgc && word) {
            readings[1] = jvm_zgc_resolve(heap->zgc, word);
            for (unsigned i = 0; i < JVM_ZGC_GENERATIONS; i++)
                readings[2 + i] = jvm_zgc_moved_to(heap->zgc, i, word);
        }
        for (size_t i = PPS_COUNT(readings); i--;) {
            const uint64_t object = checked(jvm, readings[i]);
            if (object && test(jvm, object, context))
                return object;
        }
    }
    return 0;
}

/* ---- Fields ---- */

static uint64_t ref_in(const struct jvm *jvm, uint64_t holder, struct jvm_java_field field)
{
    return holder && field.type == 'L' ? object_at(jvm, holder + field.offset) : 0;
}

static int64_t number_in(const struct jvm *jvm, uint64_t holder, struct jvm_java_field field,
                         int64_t otherwise)
{
    const uint64_t address = holder ? holder + field.offset : 0;
    int8_t byte;
    int32_t whole;
    int64_t wide;
    switch (field.type) {
    case 'Z':
    case 'B':
        return PPS_READ(jvm->host, address, &byte) ? byte : otherwise;
    case 'I':
        return PPS_READ(jvm->host, address, &whole) ? whole : otherwise;
    case 'J':
        return PPS_READ(jvm->host, address, &wide) ? wide : otherwise;
    default:
        return otherwise;
    }
}

static struct jvm_java_field field_of(const struct jvm *jvm, uint64_t klass, const char *names,
                                      bool is_static)
{
    const struct jvm_java_field field = jvm_find_field(jvm, klass, names);
    return field.is_static == is_static ? field : (struct jvm_java_field){0};
}

uint64_t jvm_ref(const struct jvm *jvm, uint64_t object, const char *names)
{
    return ref_in(jvm, object, field_of(jvm, jvm_class_of(jvm, object), names, false));
}

int64_t jvm_number(const struct jvm *jvm, uint64_t object, const char *names)
{
    return number_in(jvm, object, field_of(jvm, jvm_class_of(jvm, object), names, false), 0);
}

static uint64_t mirror_of(const struct jvm *jvm, uint64_t klass)
{
    return jvm_root_in(jvm, klass, "Klass::_java_mirror");
}

uint64_t jvm_static_ref(const struct jvm *jvm, uint64_t klass, const char *names)
{
    return ref_in(jvm, mirror_of(jvm, klass), field_of(jvm, klass, names, true));
}

int64_t jvm_static_number(const struct jvm *jvm, uint64_t klass, const char *names,
                          int64_t otherwise)
{
    return number_in(jvm, mirror_of(jvm, klass), field_of(jvm, klass, names, true), otherwise);
}

struct unwrapping {
    const struct jvm *jvm;
    const char *class_names;
    uint64_t wrapper;
    unsigned layers;
    uint64_t found;
};

static uint64_t unwrap(const struct jvm *jvm, uint64_t object, const char *class_names,
                       unsigned layers);

static bool look_into_field(void *context, const char *name, struct jvm_java_field field)
{
    (void)name;
    struct unwrapping *search = context;
    if (!field.is_static)
        search->found = unwrap(search->jvm, ref_in(search->jvm, search->wrapper, field),
                               search->class_names, search->layers);
    return !search->found;
}

static uint64_t unwrap(const struct jvm *jvm, uint64_t object, const char *class_names,
                       unsigned layers)
{
    if (!object || jvm_is_a(jvm, object, class_names))
        return object;
    struct unwrapping search = {jvm, class_names, object, layers - 1, 0};
    if (layers)
        jvm_each_field(jvm, jvm_class_of(jvm, object), look_into_field, &search);
    return search.found;
}

uint64_t jvm_unwrap(const struct jvm *jvm, uint64_t object, const char *class_names)
{
    return unwrap(jvm, object, class_names, 2);
}

uint64_t jvm_class_in_mirror(const struct jvm *jvm, uint64_t object)
{
    return jvm_is_a(jvm, object, "java.lang.Class")
               ? pps_word_at(jvm->host, object + jvm_global(jvm, "java_lang_Class::_klass_offset"))
               : 0;
}

uint64_t jvm_instance_size(const struct jvm *jvm, uint64_t object)
{
    const int64_t layout =
        (int64_t)jvm_get(jvm, jvm_class_of(jvm, object), "Klass::_layout_helper");
    return layout > 0 ? (uint64_t)layout & ~(uint64_t)(PPS_WORD - 1) : 0;
}

bool jvm_mirror_holds(const struct jvm *jvm, uint64_t klass, uint64_t object)
{
    enum { LARGEST_MIRROR = 512 };
    const uint64_t mirror = mirror_of(jvm, klass);
    const uint64_t size = jvm_instance_size(jvm, mirror);
    const uint64_t step = heap_of(jvm)->references.is_on ? sizeof(uint32_t) : PPS_WORD;
    for (uint64_t at = PPS_WORD; object && at < size && at < LARGEST_MIRROR; at += step) {
        if (object_at(jvm, mirror + at) == object)
            return true;
    }
    return false;
}

/* ---- Arrays and strings ---- */

struct jvm_array jvm_array(const struct jvm *jvm, uint64_t object)
{
    enum { TAG_OF_OBJECTS = 0x80, WIDEST_LOG2 = 3 };
    struct {
        uint8_t width_log2, type, header_size, tag;
    } layout;
    if (!PPS_READ(jvm->host, jvm_member(jvm, jvm_class_of(jvm, object), "Klass::_layout_helper"),
                  &layout) ||
        !(layout.tag & TAG_OF_OBJECTS) || layout.width_log2 > WIDEST_LOG2)
        return (struct jvm_array){0};
    const struct heap *heap = heap_of(jvm);
    const uint64_t class_size = heap->class_bit       ? 0
                                : heap->classes.is_on ? sizeof(uint32_t)
                                                      : PPS_WORD;
    const int32_t length = pps_int_at(jvm->host, object + PPS_WORD + class_size);
    return (struct jvm_array){object + layout.header_size, length < 0 ? 0 : (uint32_t)length,
                              (uint8_t)(1U << layout.width_log2), layout.tag == TAG_OF_OBJECTS};
}

uint64_t jvm_item(const struct jvm *jvm, const struct jvm_array *array, uint64_t index)
{
    return array->has_objects && index < array->length
               ? object_at(jvm, array->items + index * array->width)
               : 0;
}

const char *jvm_string(const struct jvm *jvm, uint64_t object)
{
    const bool is_string = jvm_is_a(jvm, object, "java.lang.String");
    const uint64_t value = is_string ? jvm_ref(jvm, object, "value") : object;
    if (!jvm_is_a(jvm, value, is_string ? "[B|[C" : "[C"))
        return NULL;
    const struct jvm_array units = jvm_array(jvm, value);
    const bool has_pairs_of_bytes = jvm_number(jvm, object, "coder");
    const struct pps_string string = {
        .address = units.items,
        .length = units.length >> has_pairs_of_bytes,
        .width = (uint8_t)(units.width << has_pairs_of_bytes),
        .is_utf16 = true,
    };
    char buffer[LONGEST_STRING];
    struct pps_text text = PPS_TEXT(buffer);
    return pps_text_add_string(&text, jvm->host, &string, 0, string.length)
               ? pps_text_keep(&text, jvm->host, PPS_FOR_SNAPSHOT)
               : NULL;
}

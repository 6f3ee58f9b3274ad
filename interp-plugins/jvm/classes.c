#include "jvm/classes.h"

#include "jvm/symbols.h"

#include <kit/lists.h>
#include <kit/text.h>

enum { DEEPEST_HIERARCHY = 64, MOST_SIBLINGS = 1 << 18, ACCESS_STATIC = 8 };

bool jvm_is_among(const char *name, const char *names)
{
    const size_t length = name ? strlen(name) : 0;
    for (const char *next = names; length; next++) {
        const size_t span = strcspn(next, "|");
        if (span == length && memcmp(next, name, length) == 0)
            return true;
        next += span;
        if (!*next)
            break;
    }
    return false;
}

uint64_t jvm_root_class(const struct jvm *jvm, uint64_t klass)
{
    return jvm_get(jvm, klass, "Klass::_primary_supers[0]");
}

bool jvm_is_class(const struct jvm *jvm, uint64_t klass)
{
    const uint64_t root = klass % PPS_WORD ? 0 : jvm_root_class(jvm, klass);
    return root && jvm_root_class(jvm, root) == root &&
           jvm_is_among(jvm_class_name(jvm, root), "java.lang.Object") &&
           jvm_class_name(jvm, klass);
}

bool jvm_extends(const struct jvm *jvm, uint64_t klass, const char *names)
{
    static const char yes, no;
    void **known = pps_cell(jvm->host, names, klass);
    for (int depth = 0; !*known; depth++) {
        if (!klass || depth == DEEPEST_HIERARCHY)
            *known = (void *)&no;
        else if (jvm_is_among(jvm_class_name(jvm, klass), names))
            *known = (void *)&yes;
        klass = jvm_get(jvm, klass, "Klass::_super");
    }
    return *known == &yes;
}

static const char *primitive_name(char type)
{
    static const char types[] = "ZBCSIJFD";
    static const char *const names[] = {"boolean", "byte", "char",  "short",
                                        "int",     "long", "float", "double"};
    const char *found = type ? strchr(types, type) : NULL;
    return found ? names[found - types] : "?";
}

const char *jvm_short_class_name(const struct jvm *jvm, uint64_t klass)
{
    enum { LONGEST = 96 };
    const char *name = jvm_class_name(jvm, klass);
    if (!name)
        return "?";
    const size_t dimensions = strspn(name, "[");
    name += dimensions;
    if (dimensions)
        name = *name == 'L' ? name + 1 : primitive_name(*name);
    const char *dot = strrchr(name, '.');
    name = dot ? dot + 1 : name;
    char buffer[LONGEST];
    struct pps_text text = PPS_TEXT(buffer);
    pps_text_add_bytes(&text, name, strcspn(name, ";/"));
    for (size_t i = 0; i < dimensions; i++)
        pps_text_add(&text, "[]");
    return pps_text_keep(&text, jvm->host, PPS_FOR_SNAPSHOT);
}

static bool lacks_static_objects(const struct jvm *jvm, uint64_t klass)
{
    uint64_t count;
    return jvm_read(jvm, klass, "InstanceKlass::_static_oop_field_count", &count) && !count;
}

/* Each name that is compared costs a page. */
static uint64_t find_subclass(const struct jvm *jvm, uint64_t super, const char *names,
                              bool has_static_objects)
{
    struct pps_list list = {.next = jvm_get(jvm, super, "Klass::_subklass"),
                            .link = (int64_t)jvm_field(jvm, "Klass::_next_sibling")->place,
                            .limit = MOST_SIBLINGS};
    while (pps_list_next(jvm->host, &list)) {
        if (!(has_static_objects && lacks_static_objects(jvm, list.node)) &&
            jvm_is_among(jvm_class_name(jvm, list.node), names))
            return list.node;
    }
    return 0;
}

uint64_t jvm_find_subclass(const struct jvm *jvm, uint64_t super, const char *names)
{
    return find_subclass(jvm, super, names, false);
}

uint64_t jvm_find_singleton(const struct jvm *jvm, uint64_t super, const char *names)
{
    return find_subclass(jvm, super, names, true);
}

/* ---- Fields ---- */

struct declaration {
    uint32_t name, signature, offset, access;
    bool is_injected; /* by the JVM, from whose own symbols it is named */
};

static const char *symbol_of(const struct jvm *jvm, uint64_t klass, bool is_injected,
                             uint32_t index)
{
    if (!is_injected)
        return jvm_pool_symbol(jvm, jvm_get(jvm, klass, "InstanceKlass::_constants"), index);
    const struct pps_array symbols = {jvm_static(jvm, "Symbol::_vm_symbols[0]"),
                                      (uint64_t)jvm_constant(jvm, "vmSymbols::SID_LIMIT", 0)};
    return jvm_symbol(jvm, pps_item(jvm->host, symbols, index));
}

static bool offer(const struct jvm *jvm, uint64_t klass, const struct declaration *declared,
                  jvm_field_visitor *visit, void *context)
{
    const char *name = symbol_of(jvm, klass, declared->is_injected, declared->name);
    const char *signature = symbol_of(jvm, klass, declared->is_injected, declared->signature);
    if (!name || !signature)
        return false;
    const struct jvm_java_field field = {declared->offset,
                                         (char)(*signature == '[' ? 'L' : *signature),
                                         declared->access & ACCESS_STATIC};
    return visit(context, name, field);
}

static void each_in_array(const struct jvm *jvm, uint64_t klass, jvm_field_visitor *visit,
                          void *context)
{
    enum { HALF_BITS = 16 };
    struct {
        uint16_t access, name, signature, initial_value, low_offset, high_offset;
    } stored;
    const uint64_t items =
        jvm_member(jvm, jvm_get(jvm, klass, "InstanceKlass::_fields"), "Array<u2>::_data");
    const uint64_t count = jvm_get(jvm, klass, "InstanceKlass::_java_fields_count");
    for (uint64_t i = 0; items && i < count && PPS_READ_ITEM(jvm->host, items, i, &stored); i++) {
        const uint32_t packed = (uint32_t)stored.high_offset << HALF_BITS | stored.low_offset;
        const struct declaration declared = {stored.name, stored.signature, packed >> 2,
                                             stored.access, false};
        if (!offer(jvm, klass, &declared, visit, context))
            return;
    }
}

static void each_in_stream(const struct jvm *jvm, uint64_t klass, jvm_field_visitor *visit,
                           void *context)
{
    enum { INITIALIZED = 1, INJECTED = 2, GENERIC = 4, CONTENDED = 16 };
    const uint64_t array = jvm_get(jvm, klass, "InstanceKlass::_fieldinfo_stream");
    struct pps_cursor cursor = {.host = jvm->host,
                                .bytes = {jvm_member(jvm, array, "Array<u1>::_data"),
                                          (uint32_t)jvm_get(jvm, array, "Array<int>::_length")}};
    uint64_t count = jvm_next_number(jvm, &cursor);
    count += jvm_next_number(jvm, &cursor);
    for (uint64_t i = 0; i < count; i++) {
        struct declaration declared;
        declared.name = jvm_next_number(jvm, &cursor);
        declared.signature = jvm_next_number(jvm, &cursor);
        declared.offset = jvm_next_number(jvm, &cursor);
        declared.access = jvm_next_number(jvm, &cursor);
        const uint32_t flags = jvm_next_number(jvm, &cursor);
        declared.is_injected = flags & INJECTED;
        for (uint32_t more = flags & (INITIALIZED | GENERIC | CONTENDED); more; more &= more - 1)
            jvm_next_number(jvm, &cursor);
        if (cursor.failed || !offer(jvm, klass, &declared, visit, context))
            return;
    }
}

void jvm_each_field(const struct jvm *jvm, uint64_t klass, jvm_field_visitor *visit, void *context)
{
    const bool is_array = (int64_t)jvm_get(jvm, klass, "Klass::_layout_helper") < 0;
    if (is_array)
        return;
    if (jvm_has(jvm, "InstanceKlass::_fieldinfo_stream"))
        each_in_stream(jvm, klass, visit, context);
    else
        each_in_array(jvm, klass, visit, context);
}

struct field_search {
    const char *names;
    struct jvm_java_field found;
};

static bool keep_if_named(void *context, const char *name, struct jvm_java_field field)
{
    struct field_search *search = context;
    if (!jvm_is_among(name, search->names))
        return true;
    search->found = field;
    return false;
}

struct jvm_java_field jvm_find_field(const struct jvm *jvm, uint64_t klass, const char *names)
{
    /* The odd keys keep these apart from what jvm_extends() remembers. */
    void **known = pps_cell(jvm->host, names, klass | 1);
    if (!*known) {
        const bool is_own = *names == '.';
        struct field_search search = {.names = names + is_own};
        for (int depth = 0; klass && depth < (is_own ? 1 : DEEPEST_HIERARCHY); depth++) {
            jvm_each_field(jvm, klass, keep_if_named, &search);
            klass = jvm_get(jvm, klass, "Klass::_super");
        }
        *known = pps_copy(jvm->host, &search.found, sizeof search.found);
    }
    return *(const struct jvm_java_field *)*known;
}

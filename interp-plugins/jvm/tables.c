#include "jvm/tables.h"

#include <kit/text.h>

#include <stdio.h>

enum { LONGEST_NAME = 256, MOST_ENTRIES = 1 << 14, LARGEST_ENTRY = 128 };
enum { USUAL_NAME = 64, CHAINS = 64 };

/* Their addresses name the host's hash tables. The first four have a few chains of entries, since
 * a cell for each of the thousands of names would double the memory. */
static const char fields, types, constants, flags, lookups;

/* A row of any table. */
struct entry {
    struct jvm_field field; /* place is also a type's size and a constant's value */
    uint64_t hash;          /* of its name */
    const struct entry *next;
};

/* FNV-1a. Its 64 bits stand for the name. */
#define EMPTY_HASH UINT64_C(0xcbf29ce484222325)

static uint64_t hash_more(uint64_t hash, const char *text, size_t length)
{
    const uint64_t prime = 0x100000001b3;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)text[i]) * prime;
    return hash;
}

static uint64_t hash_string(uint64_t hash, const char *text)
{
    return hash_more(hash, text, strlen(text));
}

static void **cell(const struct jvm *jvm, const char *table, uint64_t key)
{
    return jvm->host->cell(jvm->host, PPS_FOR_TARGET, table, key);
}

static struct entry *add_entry(const struct jvm *jvm, const char *table, uint64_t hash,
                               uint64_t place)
{
    struct entry *entry = jvm->host->allocate(jvm->host, PPS_FOR_TARGET, sizeof *entry);
    void **chain = cell(jvm, table, hash % CHAINS);
    *entry = (struct entry){{.exists = true, .width = PPS_WORD, .place = place}, hash, *chain};
    return *chain = entry;
}

static const struct entry *entry_with(const struct jvm *jvm, const char *table, uint64_t hash)
{
    const struct entry *entry = *cell(jvm, table, hash % CHAINS);
    while (entry && entry->hash != hash)
        entry = entry->next;
    return entry;
}

static const struct entry *find(const struct jvm *jvm, const char *table, const char *names)
{
    static const struct entry missing;
    void **known = cell(jvm, &lookups, (uintptr_t)names);
    for (const char *name = names; !*known; name++) {
        const size_t length = strcspn(name, "|");
        *known = (void *)entry_with(jvm, table, hash_more(EMPTY_HASH, name, length));
        name += length;
        if (!*known && !*name)
            *known = (void *)&missing;
    }
    return *known;
}

/* ---- Reading the tables ---- */

struct rows {
    const struct jvm *jvm;
    const char *kind; /* as in gHotSpotVM<kind>EntryArrayStride */
    uint64_t address;
    uint64_t stride;
    size_t count;
    bool failed;
    uint8_t row[LARGEST_ENTRY];
    char text[USUAL_NAME];
};

static uint64_t exported_word(struct rows *rows, const char *middle, const char *ending)
{
    char name[LONGEST_NAME];
    (void)snprintf(name, sizeof name, "gHotSpotVM%s%s%s", rows->kind, middle, ending);
    struct pps_host *host = rows->jvm->host;
    struct pps_symbol symbol;
    uint64_t value = 0;
    rows->failed |= !host->find_symbol(host, rows->jvm->module, name, &symbol) ||
                    !pps_read_u64(host, symbol.address, &value);
    return value;
}

static struct rows rows_of(const struct jvm *jvm, const char *kind)
{
    struct rows rows = {.jvm = jvm, .kind = kind};
    rows.address = exported_word(&rows, "s", "");
    rows.stride = exported_word(&rows, "Entry", "ArrayStride");
    rows.failed |= rows.stride < PPS_WORD || rows.stride > sizeof rows.row;
    return rows;
}

struct column {
    size_t offset, width;
};

static struct column column_of(struct rows *rows, const char *name, size_t width)
{
    const uint64_t offset = exported_word(rows, name, "Offset");
    rows->failed |= offset > rows->stride - width;
    return (struct column){offset, width};
}

static uint64_t value_in(const struct rows *rows, struct column column)
{
    uint64_t value = 0;
    memcpy(&value, rows->row + column.offset, column.width);
    return value;
}

/* Most fit into the buffer, and then take none of the host's memory. */
static const char *read_name(struct pps_host *host, uint64_t address, char buffer[USUAL_NAME])
{
    return pps_read(host, address, buffer, USUAL_NAME) && memchr(buffer, 0, USUAL_NAME)
               ? buffer
               : host->read_string(host, address, LONGEST_NAME);
}

/* It lasts until the next call. */
static const char *text_in(struct rows *rows, struct column column)
{
    const uint64_t address = value_in(rows, column);
    const char *text = address ? read_name(rows->jvm->host, address, rows->text) : "";
    rows->failed |= !text;
    return text ? text : "";
}

/* A row without a name ends a table. */
static bool next_row(struct rows *rows, struct column name)
{
    rows->failed = rows->failed || rows->count == MOST_ENTRIES ||
                   !pps_read(rows->jvm->host, rows->address + rows->count++ * rows->stride,
                             rows->row, rows->stride);
    return !rows->failed && value_in(rows, name) != 0;
}

static bool read_types(const struct jvm *jvm)
{
    struct rows rows = rows_of(jvm, "Type");
    const struct column name = column_of(&rows, "EntryTypeName", PPS_WORD);
    const struct column size = column_of(&rows, "EntrySize", PPS_WORD);
    const struct column is_integer = column_of(&rows, "EntryIsIntegerType", sizeof(int32_t));
    const struct column is_unsigned = column_of(&rows, "EntryIsUnsigned", sizeof(int32_t));
    while (next_row(&rows, name)) {
        struct entry *type = add_entry(jvm, &types, hash_string(EMPTY_HASH, text_in(&rows, name)),
                                       value_in(&rows, size));
        type->field.is_signed = value_in(&rows, is_integer) && !value_in(&rows, is_unsigned);
    }
    return !rows.failed;
}

/* Some releases leave these out of their types. */
static void add_plain_types(const struct jvm *jvm)
{
    static const struct {
        const char *name;
        uint8_t size;
        bool is_signed;
    } plain[] = {{"int16_t", 2, true},   {"uint16_t", 2, false}, {"int32_t", 4, true},
                 {"uint32_t", 4, false}, {"pid_t", 4, true},     {"signed char", 1, true}};
    for (size_t i = 0; i < PPS_COUNT(plain); i++) {
        struct entry *type =
            add_entry(jvm, &types, hash_string(EMPTY_HASH, plain[i].name), plain[i].size);
        type->field.is_signed = plain[i].is_signed;
    }
}

static void set_type(const struct jvm *jvm, struct jvm_field *field, const char *name)
{
    static const char *const qualifiers[] = {"const ", "volatile "};
    for (size_t i = 0; i < PPS_COUNT(qualifiers); i++)
        name += pps_starts_with(name, qualifiers[i]) ? strlen(qualifiers[i]) : 0;
    field->is_handle = strcmp(name, "OopHandle") == 0;
    const struct entry *type = entry_with(jvm, &types, hash_string(EMPTY_HASH, name));
    if (type && type->field.place > 0 && type->field.place < PPS_WORD) {
        field->width = (uint8_t)type->field.place;
        field->is_signed = type->field.is_signed;
    }
}

static bool read_fields(const struct jvm *jvm)
{
    struct rows rows = rows_of(jvm, "Struct");
    const struct column owner = column_of(&rows, "EntryTypeName", PPS_WORD);
    const struct column name = column_of(&rows, "EntryFieldName", PPS_WORD);
    const struct column type = column_of(&rows, "EntryTypeString", PPS_WORD);
    const struct column is_static = column_of(&rows, "EntryIsStatic", sizeof(int32_t));
    const struct column offset = column_of(&rows, "EntryOffset", PPS_WORD);
    const struct column address = column_of(&rows, "EntryAddress", PPS_WORD);
    while (next_row(&rows, owner)) {
        uint64_t hash = hash_string(EMPTY_HASH, text_in(&rows, owner));
        hash = hash_string(hash_string(hash, "::"), text_in(&rows, name));
        const uint64_t place = value_in(&rows, value_in(&rows, is_static) ? address : offset);
        set_type(jvm, &add_entry(jvm, &fields, hash, place)->field, text_in(&rows, type));
    }
    return !rows.failed;
}

static bool read_constants(const struct jvm *jvm, const char *kind, size_t width)
{
    struct rows rows = rows_of(jvm, kind);
    const struct column name = column_of(&rows, "EntryName", PPS_WORD);
    const struct column value = column_of(&rows, "EntryValue", width);
    while (next_row(&rows, name))
        add_entry(jvm, &constants, hash_string(EMPTY_HASH, text_in(&rows, name)),
                  (uint64_t)pps_extend_sign(value_in(&rows, value), width));
    return !rows.failed;
}

static void read_flags(const struct jvm *jvm)
{
    const uint64_t first = jvm_global(jvm, "JVMFlag::flags|Flag::flags");
    const uint64_t count = jvm_global(jvm, "JVMFlag::numFlags|Flag::numFlags");
    const uint64_t size = jvm_size(jvm, "JVMFlag|Flag");
    for (uint64_t i = 0; first && i < count && i < MOST_ENTRIES; i++) {
        const uint64_t flag = first + i * size;
        const uint64_t text = jvm_get(jvm, flag, "JVMFlag::_name|Flag::_name");
        char buffer[USUAL_NAME];
        const char *name = text ? read_name(jvm->host, text, buffer) : NULL;
        if (name)
            add_entry(jvm, &flags, hash_string(EMPTY_HASH, name),
                      jvm_get(jvm, flag, "JVMFlag::_addr|Flag::_addr"));
    }
}

bool jvm_read_tables(const struct jvm *jvm)
{
    add_plain_types(jvm);
    if (!read_types(jvm) || !read_fields(jvm) ||
        !read_constants(jvm, "IntConstant", sizeof(int32_t)) ||
        !read_constants(jvm, "LongConstant", sizeof(int64_t)))
        return false;
    read_flags(jvm);
    return true;
}

/* ---- Using them ---- */

const struct jvm_field *jvm_field(const struct jvm *jvm, const char *names)
{
    return &find(jvm, &fields, names)->field;
}

static bool read_field(const struct jvm *jvm, uint64_t base, const struct jvm_field *field,
                       uint64_t *value)
{
    uint64_t stored = 0;
    const bool is_read =
        field->exists && pps_read(jvm->host, base + field->place, &stored, field->width);
    *value = !is_read           ? 0
             : field->is_signed ? (uint64_t)pps_extend_sign(stored, field->width)
                                : stored;
    return is_read;
}

bool jvm_read(const struct jvm *jvm, uint64_t base, const char *names, uint64_t *value)
{
    *value = 0;
    return base && read_field(jvm, base, jvm_field(jvm, names), value);
}

uint64_t jvm_member(const struct jvm *jvm, uint64_t base, const char *names)
{
    const struct jvm_field *field = jvm_field(jvm, names);
    return base && field->exists ? base + field->place : 0;
}

uint64_t jvm_get(const struct jvm *jvm, uint64_t base, const char *names)
{
    uint64_t value;
    jvm_read(jvm, base, names, &value);
    return value;
}

uint64_t jvm_static(const struct jvm *jvm, const char *names)
{
    return jvm_field(jvm, names)->place;
}

uint64_t jvm_global(const struct jvm *jvm, const char *names)
{
    uint64_t value;
    read_field(jvm, 0, jvm_field(jvm, names), &value);
    return value;
}

uint64_t jvm_size(const struct jvm *jvm, const char *type_names)
{
    return find(jvm, &types, type_names)->field.place;
}

uint64_t jvm_flag(const struct jvm *jvm, const char *names)
{
    return find(jvm, &flags, names)->field.place;
}

int64_t jvm_constant(const struct jvm *jvm, const char *names, int64_t otherwise)
{
    const struct jvm_field *constant = &find(jvm, &constants, names)->field;
    return constant->exists ? (int64_t)constant->place : otherwise;
}

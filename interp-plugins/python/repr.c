#include "repr.h"

#include "containers.h"
#include "numbers.h"
#include "object.h"

#include <inttypes.h>
#include <string.h>

enum {
    LONGEST_VALUE = 512,
    LONGEST_STRING = 200,
    LONGEST_INNER_STRING = 60,
    MOST_ELEMENTS = 20,
    DEEPEST_NESTING = 3,
    LONGEST_NAME = 256,
    DELETE_CHARACTER = 0x7f,
};

struct printer {
    struct python *py;
    struct plugin_text *text;
    uint64_t enclosing[DEEPEST_NESTING];
    size_t depth;
};

static void add_value(struct printer *out, uint64_t object);

static void add(struct printer *out, const char *string)
{
    plugin_text_add(out->text, string ? string : "?");
}

/* Controls, separators, format characters and private use. Python also escapes what is unassigned,
 * which takes the Unicode database to tell. */
static bool is_unprintable(uint32_t character)
{
    static const struct {
        uint32_t first, last;
    } ranges[] = {
        {0x00, 0x1f},          {0x7f, 0xa0},     {0xad, 0xad},     {0x600, 0x605},
        {0x61c, 0x61c},        {0x1680, 0x1680}, {0x180e, 0x180e}, {0x2000, 0x200f},
        {0x2028, 0x202f},      {0x205f, 0x206f}, {0x3000, 0x3000}, {0xd800, 0xf8ff},
        {0xfeff, 0xfeff},      {0xfff0, 0xfffb}, {0xfffe, 0xffff}, {0xe0000, 0xe00ff},
        {0xe01f0, UINT32_MAX},
    };
    for (size_t i = 0; i < PY_COUNT(ranges); i++)
        if (character >= ranges[i].first && character <= ranges[i].last)
            return true;
    return false;
}

static void add_character(struct plugin_text *text, uint32_t character, char quote, bool ascii_only)
{
    if (character == (uint32_t)quote || character == '\\')
        plugin_text_format(text, "\\%c", (char)character);
    else if (character == '\n' || character == '\r' || character == '\t')
        plugin_text_add(text, character == '\n' ? "\\n" : character == '\r' ? "\\r" : "\\t");
    else if (!is_unprintable(character) && (!ascii_only || character < DELETE_CHARACTER))
        plugin_text_add_code_point(text, character);
    else if (character <= UINT8_MAX)
        plugin_text_format(text, "\\x%02" PRIx32, character);
    else if (character <= UINT16_MAX)
        plugin_text_format(text, "\\u%04" PRIx32, character);
    else
        plugin_text_format(text, "\\U%08" PRIx32, character);
}

static bool add_string(struct printer *out, uint64_t object, enum py_kind kind)
{
    const size_t limit = out->depth == 0 ? LONGEST_STRING : LONGEST_INNER_STRING;
    struct py_string string;
    uint32_t characters[LONGEST_STRING];
    if (!py_string_open(out->py, object, &string))
        return false;
    const size_t count = string.length < limit ? string.length : limit;
    if (!py_string_read(out->py, &string, characters, count))
        return false;

    bool has_single = false;
    bool has_double = false;
    for (size_t i = 0; i < count; i++) {
        has_single |= characters[i] == '\'';
        has_double |= characters[i] == '"';
    }
    const char *quote = has_single && !has_double ? "\"" : "'";
    if (kind == PY_STRING)
        add(out, py_is_2(out->py) ? "u" : "");
    else
        add(out, py_is_2(out->py) && kind == PY_BYTES ? "" : "b");
    add(out, quote);
    for (size_t i = 0; i < count; i++)
        add_character(out->text, characters[i], *quote, string.is_bytes || py_is_2(out->py));
    add(out, quote);
    if (count < string.length)
        plugin_text_format(out->text, "... (length %" PRIu64 ")", string.length);
    return true;
}

static bool add_long(struct printer *out, uint64_t object)
{
    struct py_long number;
    uint32_t digits[PY_MOST_DIGITS];
    if (!py_long_open(out->py, object, &number) || number.digit_count > UINT32_MAX)
        return false;
    if (number.digit_count > PY_MOST_DIGITS) {
        /* Conversion to decimal takes quadratic time, and the target is being held. */
        const uint64_t lower = number.digit_count - 1;
        const int32_t top = py_int_at(out->py, number.digits + lower * sizeof *digits);
        if (top <= 0)
            return false;
        const uint64_t bits = lower * PY_DIGIT_BITS + 32U - (unsigned)__builtin_clz((unsigned)top);
        plugin_text_format(out->text, "<%sint of %" PRIu64 " bits>",
                           number.is_negative ? "negative " : "", bits);
        return true;
    }
    if (number.digit_count > 0 &&
        !py_read(out->py, number.digits, digits, number.digit_count * sizeof *digits))
        return false;
    add(out, number.is_negative ? "-" : "");
    py_add_integer(out->text, digits, number.digit_count);
    add(out, py_is_2(out->py) ? "L" : "");
    return true;
}

static bool add_number(struct printer *out, uint64_t object, enum py_kind kind)
{
    const struct python *py = out->py;
    int64_t integer = 0;
    double parts[2];
    if (kind == PY_SMALL_INT && py_read(py, py_member(py, object, INT_VALUE), &integer, PY_WORD))
        plugin_text_format(out->text, "%" PRId64, integer);
    else if (kind == PY_FLOAT &&
             py_read(py, py_member(py, object, FLOAT_VALUE), parts, sizeof *parts))
        py_add_float(out->text, parts[0]);
    else if (kind == PY_COMPLEX &&
             py_read(py, py_member(py, object, COMPLEX_VALUE), parts, sizeof parts))
        py_add_complex(out->text, parts[0], parts[1]);
    else
        return false;
    return true;
}

static bool is_true(const struct python *py, uint64_t object)
{
    struct py_long number;
    if (py_has(py, INT_VALUE))
        return py_word(py, object, INT_VALUE) != 0;
    return py_long_open(py, object, &number) && number.digit_count != 0;
}

/* False, having written "...", when the object is too deep or encloses itself. */
static bool enter(struct printer *out, uint64_t object)
{
    bool may_enter = out->depth < DEEPEST_NESTING;
    for (size_t i = 0; i < out->depth; i++)
        may_enter &= out->enclosing[i] != object;
    if (may_enter)
        out->enclosing[out->depth++] = object;
    else
        add(out, "...");
    return may_enter;
}

/* Separates the next item from those before it. False, having written "...", at the limit. */
static bool begin_item(struct printer *out, size_t *count)
{
    add(out, *count > 0 ? ", " : "");
    if (++*count <= MOST_ELEMENTS && !out->text->cut)
        return true;
    add(out, "...");
    return false;
}

static void add_elements(struct printer *out, uint64_t object, const char *open, const char *close)
{
    struct py_elements elements = py_elements_of(out->py, object);
    add(out, open);
    if (elements.count > 0 && enter(out, object)) {
        size_t count = 0;
        uint64_t element = 0;
        while (py_next_element(out->py, &elements, &element) && begin_item(out, &count))
            add_value(out, element);
        add(out, count == 1 && *close == ')' ? "," : "");
        out->depth--;
    }
    add(out, close);
}

static void add_dict(struct printer *out, uint64_t object)
{
    struct py_entries entries = py_dict_entries(out->py, object);
    add(out, "{");
    if (entries.count > 0 && enter(out, object)) {
        size_t count = 0;
        uint64_t key = 0;
        uint64_t value = 0;
        while (py_next_entry(out->py, &entries, &key, &value) && begin_item(out, &count)) {
            add_value(out, key);
            add(out, ": ");
            add_value(out, value);
        }
        out->depth--;
    }
    add(out, "}");
}

static void add_set(struct printer *out, uint64_t object, const struct py_type *type)
{
    struct py_elements elements = py_elements_of(out->py, object);
    uint64_t first = 0;
    const bool is_empty = !py_next_element(out->py, &elements, &first);
    if (!is_empty && !py_is_2(out->py) && strcmp(type->name, "set") == 0) {
        add_elements(out, object, "{", "}");
        return;
    }
    add(out, type->name);
    if (py_is_2(out->py))
        add_elements(out, object, "([", "])");
    else if (is_empty)
        add(out, "()");
    else
        add_elements(out, object, "({", "})");
}

/* Data that has a literal; a subclass goes around it, as in "OrderedDict({...})". */
static void add_data(struct printer *out, uint64_t object, const struct py_type *type)
{
    const bool is_named = type != type->built_in || type->kind == PY_BYTEARRAY ||
                          strcmp(type->name, "frozendict") == 0;
    if (is_named)
        plugin_text_format(out->text, "%s(", type->name);
    bool is_readable = true;
    if (type->kind == PY_TUPLE)
        add_elements(out, object, "(", ")");
    else if (type->kind == PY_LIST)
        add_elements(out, object, "[", "]");
    else if (type->kind == PY_DICT)
        add_dict(out, object);
    else if (type->kind == PY_LONG)
        is_readable = add_long(out, object);
    else if (type->kind == PY_STRING || type->kind == PY_BYTES || type->kind == PY_BYTEARRAY)
        is_readable = add_string(out, object, type->kind);
    else
        is_readable = add_number(out, object, type->kind);
    add(out, is_readable ? "" : "<unreadable>");
    /* It keeps its order apart from its items. */
    if (type->kind == PY_DICT && (py_is_instance(out->py, object, "OrderedDict") ||
                                  py_is_instance(out->py, object, "collections.OrderedDict")))
        add(out, ", <order not read>");
    add(out, is_named ? ")" : "");
}

static bool add_attribute(struct printer *out, const char *name, uint64_t value, size_t *count)
{
    add(out, *count == 0 ? " " : "");
    if (!begin_item(out, count))
        return false;
    add(out, name);
    add(out, "=");
    add_value(out, value);
    return true;
}

/* Those of __slots__, and the like in types written in C. */
static bool add_slots(struct printer *out, uint64_t object, const struct py_type *type,
                      size_t *count)
{
    struct python *py = out->py;
    if (!type)
        return true;
    if (!add_slots(out, object, type->base, count))
        return false;
    uint64_t member = py_word(py, type->address, TYPE_MEMBERS);
    for (; py_word(py, member, MEMBER_NAME) != 0; member += (uint64_t)py_value(py, MEMBER_SIZE)) {
        if (py_int(py, member, MEMBER_TYPE) != py_value(py, MEMBER_TYPE_SLOT))
            continue;
        const uint64_t value = py_word_at(py, object + py_word(py, member, MEMBER_OFFSET));
        const char *name =
            py->host->read_string(py->host, py_word(py, member, MEMBER_NAME), LONGEST_NAME);
        if (value != 0 && !add_attribute(out, name, value, count))
            return false;
    }
    return true;
}

static void add_instance(struct printer *out, uint64_t object, const struct py_type *type)
{
    struct python *py = out->py;
    add(out, "<");
    add(out, type->kind == PY_OLD_INSTANCE
                 ? py_text(py, py_word(py, py_word(py, object, INSTANCE_CLASS), CLASS_NAME))
                 : type->name);
    size_t count = 0;
    if (out->depth == 0 && enter(out, object)) {
        struct py_entries attributes = py_attributes(py, object);
        uint64_t name = 0;
        uint64_t value = 0;
        bool has_room = add_slots(out, object, type, &count);
        while (has_room && py_next_entry(py, &attributes, &name, &value))
            has_room = add_attribute(out, py_text(py, name), value, &count);
        out->depth--;
    }
    if (count == 0)
        plugin_text_format(out->text, " object at 0x%" PRIx64, object);
    add(out, ">");
}

static void add_named(struct printer *out, const char *before, const char *name, const char *after)
{
    add(out, before);
    add(out, name);
    add(out, after);
}

/* False when the object is not one of those that are known by their name. */
static bool add_definition(struct printer *out, uint64_t object, enum py_kind kind)
{
    struct python *py = out->py;
    const struct py_type *type = kind == PY_TYPE ? py_type_at(py, object) : NULL;
    const uint64_t function = kind == PY_METHOD ? py_word(py, object, METHOD_FUNCTION) : object;
    if (type) {
        add_named(out, "<class '", type->name, "'>");
    } else if (kind == PY_OLD_CLASS) {
        add_named(out, "<class '", py_text(py, py_word(py, object, CLASS_NAME)), "'>");
    } else if (kind == PY_MODULE) {
        add_named(out, "<module '", py_text(py, py_attribute(py, object, "__name__")), "'>");
    } else if (kind == PY_BUILTIN) {
        const uint64_t name = py_word(py, py_word(py, object, BUILTIN_DEFINITION), DEFINITION_NAME);
        add_named(out, "<built-in function ", py->host->read_string(py->host, name, LONGEST_NAME),
                  ">");
    } else if (py_kind_of(py, function) == PY_FUNCTION) {
        add_named(out, kind == PY_METHOD ? "<bound method " : "<function ",
                  py_text(py, py_word(py, function, FUNCTION_NAME)), ">");
    } else {
        return false;
    }
    return true;
}

static void add_value(struct printer *out, uint64_t object)
{
    const struct py_type *type = py_type_of(out->py, object);
    if (!type || py_is_freed(out->py, object)) {
        plugin_text_format(out->text, "<%s at 0x%" PRIx64 ">", type ? "freed" : "unreadable",
                           object);
        return;
    }
    switch (type->kind) {
    case PY_NONE:
        add(out, "None");
        break;
    case PY_BOOL:
        add(out, is_true(out->py, object) ? "True" : "False");
        break;
    case PY_SET:
        add_set(out, object, type);
        break;
    case PY_SMALL_INT:
    case PY_LONG:
    case PY_FLOAT:
    case PY_COMPLEX:
    case PY_STRING:
    case PY_BYTES:
    case PY_BYTEARRAY:
    case PY_TUPLE:
    case PY_LIST:
    case PY_DICT:
        add_data(out, object, type);
        break;
    default:
        if (!add_definition(out, object, type->kind))
            add_instance(out, object, type);
    }
}

const char *py_repr(struct python *py, uint64_t object)
{
    char bytes[LONGEST_VALUE];
    struct plugin_text text = PLUGIN_TEXT(bytes);
    add_value(&(struct printer){.py = py, .text = &text}, object);
    return plugin_text_keep(&text, py->host, PPS_FOR_SNAPSHOT);
}

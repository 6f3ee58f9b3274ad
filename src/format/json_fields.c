#include "format/json_fields.h"

#include "base/library.h"

enum { HEXADECIMAL = 16, ADDRESS_DIGITS = 16 };

#define LIBJANSSON_FUNCTIONS(X)                                                                    \
    X(json_array_get)                                                                              \
    X(json_array_size)                                                                             \
    X(json_loadb)                                                                                  \
    X(json_number_value) X(json_object_get) X(json_set_alloc_funcs) X(json_string_value)
DECLARE_LIBRARY(libjansson, LIBJANSSON_FUNCTIONS);
DEFINE_LIBRARY(libjansson, LIBJANSSON_FUNCTIONS, "libjansson.so.4")

/* Jansson's allocator takes no context. */
static struct arena *parsing_arena;

static void *allocate_for_parser(size_t size)
{
    return arena_allocate(parsing_arena, size);
}

static void leave_to_arena(void *memory)
{
    (void)memory;
}

bool fields_are_available(struct error *error)
{
    return libjansson_load(error);
}

const json_t *fields_parse(struct json_fields *fields, const char *text, size_t size, size_t *line)
{
    *line = 1;
    if (!(fields->jansson = libjansson_load(fields->error)))
        return NULL;
    parsing_arena = fields->arena;
    fields->jansson->json_set_alloc_funcs(allocate_for_parser, leave_to_arena);
    json_error_t fault;
    const json_t *value = fields->jansson->json_loadb(text, size, JSON_REJECT_DUPLICATES, &fault);
    if (!value) {
        *line = (size_t)MAX(fault.line, 1);
        error_set(fields->error, "the JSON is damaged: %s", fault.text);
    }
    return value;
}

void fields_reject(struct json_fields *fields, const char *key, const char *problem)
{
    if (!fields->failed && key)
        error_set(fields->error, "this is not a valid snapshot: \"%s\" %s", key, problem);
    else if (!fields->failed)
        error_set(fields->error, "this is not a valid snapshot: an item of a list %s", problem);
    fields->failed = true;
}

static const json_t *value_of(const struct json_fields *fields, const json_t *object,
                              const char *key)
{
    const json_t *value = key ? fields->jansson->json_object_get(object, key) : object;
    return json_is_null(value) ? NULL : value;
}

bool field_exists(const struct json_fields *fields, const json_t *object, const char *key)
{
    return value_of(fields, object, key);
}

void fields_require(struct json_fields *fields, const json_t *object, const char *key)
{
    if (!field_exists(fields, object, key))
        fields_reject(fields, key, "is missing");
}

static const json_t *typed_value(struct json_fields *fields, const json_t *object, const char *key,
                                 json_type type, const char *problem)
{
    const json_t *value = value_of(fields, object, key);
    if (!value || json_typeof(value) == type)
        return value;
    fields_reject(fields, key, problem);
    return NULL;
}

const json_t *field_object(struct json_fields *fields, const json_t *object, const char *key)
{
    return typed_value(fields, object, key, JSON_OBJECT, "is not an object");
}

const char *field_text(struct json_fields *fields, const json_t *object, const char *key)
{
    return fields->jansson->json_string_value(
        typed_value(fields, object, key, JSON_STRING, "is not a string"));
}

bool field_flag(struct json_fields *fields, const json_t *object, const char *key)
{
    const json_t *value = value_of(fields, object, key);
    if (value && !json_is_boolean(value))
        fields_reject(fields, key, "is neither true nor false");
    return json_is_true(value);
}

double field_real(struct json_fields *fields, const json_t *object, const char *key)
{
    const json_t *value = value_of(fields, object, key);
    if (value && !json_is_number(value))
        fields_reject(fields, key, "is not a number");
    return fields->jansson->json_number_value(value);
}

uint64_t field_number(struct json_fields *fields, const json_t *object, const char *key,
                      uint64_t largest)
{
    const double number = field_real(fields, object, key);
    if (number >= 0 && number <= (double)largest && number == (double)(uint64_t)number)
        return (uint64_t)number;
    fields_reject(fields, key, "is not a whole number within its range");
    return 0;
}

uint64_t field_address(struct json_fields *fields, const json_t *object, const char *key)
{
    const char *text = field_text(fields, object, key);
    if (!text)
        return 0;
    const char *digits = starts_with(text, "0x") ? text + strlen("0x") : "";
    const size_t length = strspn(digits, "0123456789abcdefABCDEF");
    if (!length || length > ADDRESS_DIGITS || digits[length])
        fields_reject(fields, key, "is not an address such as 0x7f00");
    return strtoull(digits, NULL, HEXADECIMAL);
}

json_items field_items(struct json_fields *fields, const json_t *object, const char *key,
                       json_type type)
{
    const json_t *array = typed_value(fields, object, key, JSON_ARRAY, "is not an array");
    const size_t count = fields->jansson->json_array_size(array);
    json_items items = {0};
    if (count)
        ARRAY_RESERVE(fields->arena, &items, count);
    for (size_t i = 0; i < count; i++) {
        const json_t *item = fields->jansson->json_array_get(array, i);
        if (json_typeof(item) == type)
            *ARRAY_ADD(fields->arena, &items) = item;
        else
            fields_reject(fields, key, "has an item of the wrong type");
    }
    return items;
}

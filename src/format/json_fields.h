/* Taking checked values out of JSON that jansson has parsed. Any key may be absent or null. */
#ifndef FORMAT_JSON_FIELDS_H
#define FORMAT_JSON_FIELDS_H

#include "base/array.h"
#include "base/error.h"

#include <jansson.h>

/* After the first fault, reading goes on with empty values and the error stays. */
struct json_fields {
    const struct libjansson *jansson;
    struct arena *arena;
    struct error *error;
    bool failed;
};

/* The value lives in the arena, and so do the texts that are taken from it. On failure, *line is
 * where in the text the fault is, from 1. */
const json_t *fields_parse(struct json_fields *fields, const char *text, size_t size, size_t *line);

/* Loads the library, which fields_parse() would otherwise fail for the lack of. */
bool fields_are_available(struct error *error);

void fields_reject(struct json_fields *fields, const char *key, const char *problem);
void fields_require(struct json_fields *fields, const json_t *object, const char *key);

bool field_exists(const struct json_fields *fields, const json_t *object, const char *key);

/* With a NULL key, these take the value itself. */
const json_t *field_object(struct json_fields *fields, const json_t *object, const char *key);
const char *field_text(struct json_fields *fields, const json_t *object, const char *key);
bool field_flag(struct json_fields *fields, const json_t *object, const char *key);
double field_real(struct json_fields *fields, const json_t *object, const char *key);
uint64_t field_number(struct json_fields *fields, const json_t *object, const char *key,
                      uint64_t largest);
uint64_t field_address(struct json_fields *fields, const json_t *object, const char *key);

typedef ARRAY(const json_t *) json_items;

/* The items of an array, each of which has to be of that type. */
json_items field_items(struct json_fields *fields, const json_t *object, const char *key,
                       json_type type);

#endif

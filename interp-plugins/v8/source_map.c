#include "v8/source_map.h"

#include <stdlib.h>
#include <string.h>

#define JSMN_STATIC
#define JSMN_STRICT
#define JSMN_PARENT_LINKS
#include <jsmn.h>

enum {
    FIRST_TOKEN_COUNT = 1024,
    TOKEN_LIMIT = 1 << 24,
    PATH_LIMIT = 4096,
    ESCAPE_DIGITS = 4,
    HEXADECIMAL = 16,
    DECIMAL = 10,

    VLQ_BITS = 5,
    VLQ_MORE = 1 << VLQ_BITS,
    VLQ_VALUE_BITS = 35,
    BOOKMARK_SPACING = 16 * 1024,
};

enum { GENERATED_COLUMN, SOURCE, ORIGINAL_LINE, ORIGINAL_COLUMN, NAME, SEGMENT_FIELDS };

/* The state of a pass over the mappings, in which every number is relative to the one before. */
struct segment {
    const char *next;
    uint32_t generated_line;
    uint32_t field[SEGMENT_FIELDS];
    unsigned field_count;
};

struct v8_parsed_map {
    const char *json;
    const jsmntok_t *tokens;
    const jsmntok_t *end;
    const jsmntok_t *bookmarked; /* the mappings of the map, or of its section last used */
    struct segment *bookmarks;
    size_t bookmark_count;
};

int v8_base64_digit(char character)
{
    enum { LOWER_CASE = 26, DIGITS = 52, PLUS = 62, SLASH = 63 };
    if (character >= 'A' && character <= 'Z')
        return character - 'A';
    if (character >= 'a' && character <= 'z')
        return LOWER_CASE + character - 'a';
    if (character >= '0' && character <= '9')
        return DIGITS + character - '0';
    if (character == '+')
        return PLUS;
    return character == '/' ? SLASH : -1;
}

static const jsmntok_t *after(const struct v8_parsed_map *map, const jsmntok_t *token)
{
    const int end = token->end;
    do
        token++;
    while (token < map->end && token->start < end);
    return token;
}

static bool is_within(const struct v8_parsed_map *map, const jsmntok_t *token,
                      const jsmntok_t *container)
{
    return token < map->end && token->start < container->end;
}

static const jsmntok_t *member(const struct v8_parsed_map *map, const jsmntok_t *object,
                               const char *name, jsmntype_t type)
{
    if (!object || object->type != JSMN_OBJECT)
        return NULL;
    const size_t length = strlen(name);
    for (const jsmntok_t *key = object + 1; is_within(map, key + 1, object);
         key = after(map, key + 1)) {
        if ((size_t)(key->end - key->start) == length &&
            memcmp(map->json + key->start, name, length) == 0)
            return key[1].type == type ? key + 1 : NULL;
    }
    return NULL;
}

static const jsmntok_t *element(const struct v8_parsed_map *map, const jsmntok_t *array,
                                uint32_t index)
{
    if (!array)
        return NULL;
    for (const jsmntok_t *item = array + 1; is_within(map, item, array); item = after(map, item)) {
        if (index-- == 0)
            return item;
    }
    return NULL;
}

static uint32_t escaped_unit(const char *digits)
{
    char copy[ESCAPE_DIGITS + 1] = {0};
    memcpy(copy, digits, ESCAPE_DIGITS);
    return (uint32_t)strtoul(copy, NULL, HEXADECIMAL);
}

/* jsmn has checked that each escape is whole. Returns what follows it. */
static const char *add_escape(struct plugin_text *text, const char *letter)
{
    static const char letters[] = "bfnrt";
    static const char meanings[] = "\b\f\n\r\t";
    if (*letter != 'u') {
        const char *known = strchr(letters, *letter);
        plugin_text_add_bytes(text, known ? meanings + (known - letters) : letter, 1);
        return letter + 1;
    }
    uint32_t point = escaped_unit(letter + 1);
    const char *next = letter + 1 + ESCAPE_DIGITS;
    if (next[0] == '\\' && next[1] == 'u' && v8_join_surrogates(&point, escaped_unit(next + 2)))
        next += 2 + ESCAPE_DIGITS;
    plugin_text_add_code_point(text, point);
    return next;
}

static const char *string_of(struct pps_host *host, const struct v8_parsed_map *map,
                             const jsmntok_t *token)
{
    char buffer[PATH_LIMIT];
    struct plugin_text text = PLUGIN_TEXT(buffer);
    if (!token || token->type != JSMN_STRING)
        return NULL;
    for (const char *next = map->json + token->start; next < map->json + token->end && !text.cut;) {
        if (*next == '\\')
            next = add_escape(&text, next + 1);
        else
            plugin_text_add_bytes(&text, next++, 1);
    }
    return plugin_text_keep(&text, host, PPS_FOR_SNAPSHOT);
}

struct v8_parsed_map *v8_parse_source_map(struct pps_host *host, const char *json, size_t size)
{
    jsmn_parser parser;
    jsmntok_t *tokens = NULL;
    int count = JSMN_ERROR_NOMEM;
    jsmn_init(&parser);
    /* Given more tokens, jsmn goes on from where it ran out. */
    for (unsigned room = FIRST_TOKEN_COUNT; count == JSMN_ERROR_NOMEM && room <= TOKEN_LIMIT;
         room *= 2) {
        jsmntok_t *more = host->allocate(host, PPS_FOR_SNAPSHOT, room * sizeof *more);
        if (tokens)
            memcpy(more, tokens, parser.toknext * sizeof *more);
        tokens = more;
        count = jsmn_parse(&parser, json, size, tokens, room);
    }
    if (count <= 0)
        return NULL;

    struct v8_parsed_map *map = host->allocate(host, PPS_FOR_SNAPSHOT, sizeof *map);
    *map = (struct v8_parsed_map){.json = json, .tokens = tokens, .end = tokens + parser.toknext};
    const bool is_map =
        member(map, tokens, "mappings", JSMN_STRING) || member(map, tokens, "sections", JSMN_ARRAY);
    return is_map ? map : NULL;
}

/* Stops at the closing quote, which is no digit. */
static bool next_number(struct segment *segment, uint32_t *sum)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < VLQ_VALUE_BITS; shift += VLQ_BITS) {
        /* Some writers of JSON escape the slash. */
        segment->next += segment->next[0] == '\\' && segment->next[1] == '/';
        const int digit = v8_base64_digit(*segment->next);
        if (digit < 0)
            break;
        segment->next++;
        value |= (uint64_t)(digit & (VLQ_MORE - 1)) << shift;
        if (!(digit & VLQ_MORE)) {
            *sum += (uint32_t)(value & 1U ? -(value >> 1) : value >> 1);
            return true;
        }
    }
    return false;
}

static bool next_segment(struct segment *segment)
{
    for (; *segment->next == ',' || *segment->next == ';'; segment->next++) {
        if (*segment->next == ';') {
            segment->generated_line++;
            segment->field[GENERATED_COLUMN] = 0;
        }
    }
    segment->field_count = 0;
    while (segment->field_count < SEGMENT_FIELDS && !strchr(",;\"", *segment->next)) {
        if (!next_number(segment, &segment->field[segment->field_count++]))
            return false;
    }
    return segment->field_count > 0;
}

static bool is_before(struct v8_location location, uint32_t line, uint32_t column)
{
    return location.line != line ? location.line < line : location.column < column;
}

static bool is_past(const struct segment *segment, struct v8_location generated)
{
    return is_before(generated, segment->generated_line, segment->field[GENERATED_COLUMN]);
}

/* Leaves bookmarks on the way, so that the lookups of one stack share one pass. */
static struct segment find_segment(struct pps_host *host, struct v8_parsed_map *map,
                                   const jsmntok_t *mappings, struct v8_location generated)
{
    if (map->bookmarked != mappings) {
        const size_t room = (size_t)(mappings->end - mappings->start) / BOOKMARK_SPACING + 1;
        map->bookmarked = mappings;
        map->bookmarks = host->allocate(host, PPS_FOR_SNAPSHOT, room * sizeof *map->bookmarks);
        map->bookmarks[0].next = map->json + mappings->start;
        map->bookmark_count = 1;
    }
    size_t start = map->bookmark_count - 1;
    while (start > 0 && is_past(&map->bookmarks[start], generated))
        start--;

    struct segment found = map->bookmarks[start];
    for (struct segment next = found; next_segment(&next) && !is_past(&next, generated);) {
        found = next;
        if (next.next - map->bookmarks[map->bookmark_count - 1].next >= BOOKMARK_SPACING)
            map->bookmarks[map->bookmark_count++] = next;
    }
    return found;
}

static uint32_t number_of(const struct v8_parsed_map *map, const jsmntok_t *object,
                          const char *name)
{
    const jsmntok_t *token = member(map, object, name, JSMN_PRIMITIVE);
    return token ? (uint32_t)strtoul(map->json + token->start, NULL, DECIMAL) : 0;
}

/* The map of the section that holds the location, which is made relative to it. */
static const jsmntok_t *find_section(const struct v8_parsed_map *map, const jsmntok_t *sections,
                                     struct v8_location *generated)
{
    const jsmntok_t *found = NULL;
    struct v8_location start = {0};
    for (const jsmntok_t *section = sections + 1; is_within(map, section, sections);
         section = after(map, section)) {
        const jsmntok_t *offset = member(map, section, "offset", JSMN_OBJECT);
        const struct v8_location next = {number_of(map, offset, "line"),
                                         number_of(map, offset, "column")};
        if (is_before(*generated, next.line, next.column))
            break;
        found = member(map, section, "map", JSMN_OBJECT);
        start = next;
    }
    if (generated->line == start.line)
        generated->column -= start.column;
    generated->line -= start.line;
    return found;
}

bool v8_find_original(struct pps_host *host, struct v8_parsed_map *map,
                      struct v8_location generated, struct v8_original *original)
{
    const jsmntok_t *sections = member(map, map->tokens, "sections", JSMN_ARRAY);
    const jsmntok_t *object = sections ? find_section(map, sections, &generated) : map->tokens;
    const jsmntok_t *mappings = member(map, object, "mappings", JSMN_STRING);
    if (!mappings)
        return false;
    const struct segment segment = find_segment(host, map, mappings, generated);
    if (segment.generated_line != generated.line || segment.field_count <= ORIGINAL_COLUMN ||
        segment.field[ORIGINAL_LINE] >= INT32_MAX || segment.field[ORIGINAL_COLUMN] >= INT32_MAX)
        return false;

    const jsmntok_t *sources = member(map, object, "sources", JSMN_ARRAY);
    const char *root = string_of(host, map, member(map, object, "sourceRoot", JSMN_STRING));
    *original = (struct v8_original){
        .root = root ? root : "",
        .source = string_of(host, map, element(map, sources, segment.field[SOURCE])),
        .location = {segment.field[ORIGINAL_LINE], segment.field[ORIGINAL_COLUMN]},
    };
    return original->source != NULL;
}

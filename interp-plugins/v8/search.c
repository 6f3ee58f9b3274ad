/* Objects cannot be stepped through without knowing the size of every kind. But those sought all
 * have the one empty array as their elements, two words after their map, whatever their realm. */
#include "v8/search.h"

#include "v8/properties.h"

#include <limits.h>

enum { MAP_WORD, PROPERTIES_WORD, ELEMENTS_WORD };
enum { PAGE_WORDS = V8_PAGE_SIZE / PPS_WORD, KNOWN_MAP_BITS = 14 };

/* Tagged pointers into the read-only space. */
struct roots {
    uint64_t empty_array;
    uint64_t free_space_map;
};

struct v8_search_memory {
    uint64_t words[PAGE_WORDS];
    uint64_t maps[1 << KNOWN_MAP_BITS];
    uint8_t classes[1 << KNOWN_MAP_BITS];
};

struct pass {
    const struct v8 *v8;
    struct v8_search *search;
    struct roots roots;
    uint64_t start; /* of the words */
};

static struct v8_object meta_map_of(const struct v8 *v8, struct v8_object object)
{
    const struct v8_object meta = v8_load(v8, object.map);
    return meta.map == meta.address ? v8_as(meta, v8->is.type.map) : (struct v8_object){0};
}

/* A realm may have its own map of maps. That of null, its prototype, is in the read-only space. */
static uint64_t find_meta_map(const struct v8 *v8, const struct v8_heap *heap)
{
    uint64_t found = 0;
    for (const struct v8_page *page = heap->pages; page && !found; page = page->next) {
        const struct v8_object any = meta_map_of(v8, v8_object(v8, page->objects.start + V8_TAG));
        found = meta_map_of(v8, v8_field(v8, any, v8->is.map.prototype)).address;
    }
    return found;
}

static uint16_t type_of_map(const struct v8 *v8, uint64_t map)
{
    uint16_t type;
    return pps_read_u16(v8->host, map + v8->is.map.type, &type) ? type : 0;
}

/* The first map of the page to have that type, if it is not 0, and that size in words. */
static uint64_t find_map(const struct v8 *v8, uint64_t meta_map, uint16_t type, uint8_t size)
{
    const uint64_t page = meta_map - meta_map % V8_PAGE_SIZE;
    uint64_t word;
    for (uint64_t at = page; at - page < V8_PAGE_SIZE && PPS_READ(v8->host, at, &word);
         at += PPS_WORD) {
        if (word == meta_map + V8_TAG && (!type || type_of_map(v8, at) == type) &&
            pps_byte_at(v8->host, at + v8->is.map.size_in_words) == size)
            return at;
    }
    return 0;
}

/* Only the fillers come in sizes of one and two words, and the type of free space follows theirs.
 */
static bool find_roots(const struct v8 *v8, const struct v8_heap *heap, struct roots *roots)
{
    enum { VARIABLE_SIZE };
    const uint64_t meta_map = find_meta_map(v8, heap);
    const uint16_t filler = type_of_map(v8, find_map(v8, meta_map, 0, 1));
    const uint64_t free_space_map = find_map(v8, meta_map, filler + 1, VARIABLE_SIZE);
    const uint64_t array_map =
        find_map(v8, meta_map, (uint16_t)v8->is.type.fixed_array, VARIABLE_SIZE);
    if (!filler || !find_map(v8, meta_map, filler, 2) || !free_space_map || !array_map)
        return false;
    const uint64_t page = meta_map - meta_map % V8_PAGE_SIZE;
    uint64_t words[2];
    for (uint64_t at = page; at - page < V8_PAGE_SIZE && PPS_READ(v8->host, at, &words);
         at += PPS_WORD) {
        if (words[0] == array_map + V8_TAG && words[1] == 0) {
            *roots = (struct roots){at + V8_TAG, free_space_map + V8_TAG};
            return true;
        }
    }
    return false;
}

static size_t place_of(uint64_t map)
{
    return pps_hash(0, map) >> (sizeof map * CHAR_BIT - KNOWN_MAP_BITS);
}

static bool is_known_map(const struct v8_search_memory *memory, uint64_t word)
{
    return word && memory->maps[place_of(word)] == word;
}

/* Out of line, as it is seldom needed. */
__attribute__((noinline)) static bool learn_map(const struct pass *pass, size_t index)
{
    const struct v8 *v8 = pass->v8;
    struct v8_search *search = pass->search;
    const uint64_t word = search->memory->words[index];
    if (!v8_is_pointer(word) || v8_object(v8, word).address != word - V8_TAG ||
        v8_object(v8, word).type != v8->is.type.map)
        return false;
    const struct v8_object example = {pass->start + index * PPS_WORD, word - V8_TAG,
                                      type_of_map(v8, word - V8_TAG)};
    search->memory->maps[place_of(word)] = word;
    search->memory->classes[place_of(word)] =
        v8_is_receiver(v8, example) ? search->classify(search->context, example) : 0;
    return true;
}

/* Returns the index of the map of the object that has the empty array at the index as its elements,
 * or else SIZE_MAX: the array may also be an object's properties, or neither. */
static size_t find_owner(const struct pass *pass, const struct v8_search_memory *memory,
                         size_t index)
{
    const uint64_t *words = memory->words;
    const size_t first = index - ELEMENTS_WORD;
    const size_t second = first + PROPERTIES_WORD;
    if (is_known_map(memory, words[first]))
        return first;
    if (is_known_map(memory, words[second]) ||
        (words[second] != words[index] && learn_map(pass, second)))
        return SIZE_MAX;
    return learn_map(pass, first) ? first : SIZE_MAX;
}

static void examine(const struct pass *pass, const struct v8_search_memory *memory, size_t index,
                    size_t count)
{
    const size_t first = index < ELEMENTS_WORD ? SIZE_MAX : find_owner(pass, memory, index);
    const uint8_t class = first == SIZE_MAX ? 0 : memory->classes[place_of(memory->words[first])];
    if (class)
        pass->search->visit(pass->search->context, class, pass->start + first * PPS_WORD,
                            memory->words + first, count - first);
}

/* In words; 0 if it is not credible. Later releases count in words, and earlier ones in bytes. */
static size_t free_space_size(const struct v8 *v8, const uint64_t *words, size_t count)
{
    int32_t size;
    if (count < 2 || !v8_to_smi(words[1], &size) || size <= 0)
        return 0;
    if (!v8->release->counts_free_words)
        size /= PPS_WORD;
    return (size_t)size <= count ? (size_t)size : 0;
}

static void search_words(const struct pass *pass, size_t count)
{
    const struct v8_search_memory *memory = pass->search->memory;
    const uint64_t *words = memory->words;
    const struct roots roots = pass->roots;
    for (size_t i = 0; i < count; i++) {
        if (words[i] == roots.empty_array) {
            i += i + 1 < count && words[i + 1] == roots.empty_array;
            examine(pass, memory, i, count);
        } else if (words[i] == roots.free_space_map) {
            const size_t size = free_space_size(pass->v8, words + i, count - i);
            i += size ? size - 1 : 0;
        }
    }
}

bool v8_search_heap(const struct v8 *v8, struct v8_search *search, const struct v8_heap *heap)
{
    struct pass pass = {.v8 = v8, .search = search};
    if (!find_roots(v8, heap, &pass.roots))
        return false;
    if (!search->memory)
        search->memory = pps_allocate(v8->host, 1, sizeof *search->memory);
    for (const struct v8_page *page = heap->pages; page; page = page->next) {
        const size_t size = page->objects.end - page->objects.start;
        pass.start = page->objects.start;
        if (pps_read(v8->host, pass.start, search->memory->words, size))
            search_words(&pass, size / PPS_WORD);
        else
            search->unread_pages++;
    }
    return true;
}

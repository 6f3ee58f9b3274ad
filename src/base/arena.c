#include "base/arena.h"

#include "base/error.h"
#include "base/prefault.h"

#include <stdalign.h>
#include <stdio.h>

#if HAS_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
enum { RED_ZONE = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
enum { RED_ZONE = 0 };
#endif

#define USUAL_TEXT_SIZE 256
#define FIRST_BLOCK_SIZE (2 * KIB)
#define LARGEST_GROWTH (256 * KIB)
#define SMALLEST_PREFAULT (128 * KIB)
#define LARGEST_ALLOCATION (SIZE_MAX / 4)

struct arena_block {
    struct arena_block *older;
    size_t size;
    alignas(max_align_t) char bytes[];
};

struct arena arena_in_region(void *region, size_t size)
{
    return (struct arena){.region = region, .next = region, .end = (char *)region + size};
}

static void start_block(struct arena *arena, struct arena_block *block)
{
    arena->blocks = block;
    arena->next = block->bytes;
    arena->end = block->bytes + block->size;
    ASAN_POISON_MEMORY_REGION(block->bytes, block->size);
}

static void grow(struct arena *arena, size_t needed)
{
    const size_t usual =
        arena->blocks ? MIN(arena->blocks->size * 2, LARGEST_GROWTH) : FIRST_BLOCK_SIZE;
    const size_t size = MAX(usual, needed);
    struct arena_block *block = arena->region ? NULL : malloc(sizeof *block + size);
    if (!block)
        die_out_of_memory();
    if (size >= SMALLEST_PREFAULT)
        prefault(block, sizeof *block + size);
    block->older = arena->blocks;
    block->size = size;
    start_block(arena, block);
}

void *arena_allocate(struct arena *arena, size_t size)
{
    if (size > LARGEST_ALLOCATION)
        die_out_of_memory();
    const size_t padded = roundup(size + RED_ZONE, alignof(max_align_t));
    if (!arena->next || padded > (size_t)(arena->end - arena->next))
        grow(arena, padded);
    char *memory = arena->next;
    arena->next += padded;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memset(memory, 0, size);
}

void *arena_allocate_array(struct arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        die_out_of_memory();
    return arena_allocate(arena, total);
}

char *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    char *copy = arena_allocate(arena, size + 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_string(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

char *arena_vformat(struct arena *arena, const char *format, va_list arguments)
{
    char usual[USUAL_TEXT_SIZE];
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(usual, sizeof usual, format, again);
    va_end(again);
    if (length >= 0 && (size_t)length < sizeof usual)
        return arena_copy(arena, usual, (size_t)length);

    const size_t size = (size_t)MAX(length, 0) + 1;
    char *text = arena_allocate(arena, size);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

static void free_blocks(struct arena_block *block)
{
    while (block) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
}

void arena_reset(struct arena *arena)
{
    if (arena->region) {
        arena->next = arena->region;
    } else if (arena->blocks) {
        free_blocks(arena->blocks->older);
        arena->blocks->older = NULL;
        start_block(arena, arena->blocks);
    }
}

void arena_free(struct arena *arena)
{
    free_blocks(arena->blocks);
    *arena = (struct arena){0};
}

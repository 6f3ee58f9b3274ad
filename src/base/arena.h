/* Memory that is freed all at once. A zeroed arena is ready for use. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/cleanup.h"
#include "base/macros.h"

#include <stdarg.h>

struct arena {
    struct arena_block *blocks; /* newest first */
    char *next;
    char *end;
    char *region; /* when set, all memory comes from [region, end) */
};

#define AUTO_ARENA CLEANUP(arena_free)
#define ARENA_NEW(arena, type) ((type *)arena_allocate(arena, sizeof(type)))
#define ARENA_NEW_ARRAY(arena, type, count)                                                        \
    ((type *)arena_allocate_array(arena, count, sizeof(type)))

/* An arena that never leaves the caller's memory, which may be shared between processes. */
struct arena arena_in_region(void *region, size_t size);

/* Zeroed, and never NULL. */
void *arena_allocate(struct arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_allocate_array(struct arena *arena, size_t count, size_t size)
    __attribute__((returns_nonnull));

/* A copy with a NUL after it. */
char *arena_copy(struct arena *arena, const void *bytes, size_t size);
/* NULL stays NULL. */
char *arena_string(struct arena *arena, const char *text);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vformat(struct arena *arena, const char *format, va_list arguments) VPRINTF_LIKE(2);

/* Forgets all that was allocated, but keeps some memory for the next round. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

#endif

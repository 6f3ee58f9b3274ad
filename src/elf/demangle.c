#include "elf/demangle.h"

#include <setjmp.h>

/* Keeps libiberty's header from declaring its own basename(). */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#define LONGEST_NAME (16 * KIB)

struct name {
    char text[LONGEST_NAME];
    size_t length;
    jmp_buf too_long;
};

/* A short symbol can expand exponentially. The callback demanglers allocate nothing that matters,
 * and have no other way to be stopped. */
static void append(const char *text, size_t length, void *context)
{
    struct name *name = context;
    if (length > sizeof name->text - name->length)
        longjmp(name->too_long, 1);
    memcpy(name->text + name->length, text, length);
    name->length += length;
}

static bool expand(struct name *name, __typeof__(rust_demangle_callback) *demangler,
                   const char *symbol)
{
    name->length = 0;
    if (setjmp(name->too_long))
        return false;
    return demangler(symbol, DMGL_PARAMS | DMGL_ANSI, append, name);
}

const char *demangle(struct arena *arena, const char *symbol)
{
    struct name name;
    /* Rust first: its older symbols are valid C++ ones too. */
    if (symbol[0] == '_' && (expand(&name, rust_demangle_callback, symbol) ||
                             expand(&name, cplus_demangle_v3_callback, symbol)))
        return arena_copy(arena, name.text, name.length);
    return symbol;
}

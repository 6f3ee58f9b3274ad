/* glibc keeps what it prints before it aborts, for crash reporters. */
#include "death/remains.h"

#include "elf/symbols.h"

enum { LIBC_DEPTH = 16 };

/* struct abort_msg_s */
struct abort_message {
    uint32_t size; /* of its mapping */
    char text[];
};

static bool take_local(void *context, const struct pps_symbol *symbol)
{
    if (strcmp(symbol->name, "__abort_msg") != 0)
        return true;
    *(uint64_t *)context = symbol->address;
    return false;
}

static uint64_t find_variable(const struct modules *modules)
{
    struct pps_symbol symbol;
    ARRAY_EACH (module, &modules->list) {
        if (module_is_libc(&(*module)->public) &&
            module_find_export(*module, "__abort_msg", &symbol))
            return symbol.address;
    }
    /* A static program has it among its own symbols, unless it is stripped. */
    struct elf_file *file = modules->program ? module_file(modules->program) : NULL;
    uint64_t in_file = 0;
    if (file)
        symbols_each(file, (struct symbol_filter){.prefix = "__abort_msg"}, take_local, &in_file);
    return in_file ? in_file + modules->program->bias : 0;
}

static const char *kind_of(const struct remains *remains, const char *message)
{
    static const char *const asserters[] = {"__assert_fail", "__assert_perror_fail",
                                            "__GI___assert_fail", "std::__glibcxx_assert_fail*",
                                            NULL};
    static const char *const of_malloc[] = {
        "*alloc*(): *", "free(): *",          "*_chunk(): *",        "tcache*",
        "double free*", "corrupted *",        "invalid fastbin*",    "\\*\\*\\* Error in *",
        "*malloc.c:*",  "*malloc assertion*", "break adjusted to *", NULL};
    /* The frames come first, since a program's own assertion can hold any words. */
    if (remains_pass_through(remains, asserters, LIBC_DEPTH))
        return DEATH_ASSERTION;
    if (name_matches(message, of_malloc))
        return DEATH_HEAP_CORRUPTION;
    /* __assert_fail() may have jumped to a function without a name. */
    if (name_matches(message, (const char *const[]){"*Assertion `*' failed.", NULL}))
        return DEATH_ASSERTION;
    return message ? DEATH_FATAL_ERROR : NULL;
}

/* A message stays on record in a process that survives its abort(), as under a test runner. */
static bool is_aborted_by_libc(const struct remains *remains)
{
    static const char *const printers[] = {"*__libc_message*", "*__libc_fatal", "*__assert_*",
                                           "__malloc_assert", NULL};
    const frame_array *frames = &remains->frames;
    for (size_t i = 1; i < MIN(frames->count, LIBC_DEPTH); i++) {
        const struct frame *frame = frames->items[i];
        if (name_matches(frames->items[i - 1]->function, abort_names))
            return name_matches(frame->function, printers) ||
                   (frame->module && module_is_libc(&(struct pps_module){.name = frame->module}));
    }
    return false;
}

void read_abort_message(const struct remains *remains, struct death *death)
{
    const uint64_t variable = is_aborted_by_libc(remains) ? find_variable(remains->modules) : 0;
    const uint64_t record = variable ? remains_word(remains, variable) : 0;
    const char *message =
        record ? remains_text(remains, record + offsetof(struct abort_message, text), SIZE_MAX)
               : NULL;
    death->kind = kind_of(remains, message);
    death->message = message;
}

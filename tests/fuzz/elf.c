/* The input is a module's file. */
#include "fuzz.h"

#include "elf/demangle.h"
#include "elf/symbols.h"

static bool look_up(void *context, const struct pps_symbol *symbol)
{
    AUTO_ARENA struct arena arena = {0};
    struct elf_file *file = context;
    struct pps_symbol exported;
    symbols_find_export(file, symbol->name, &exported);
    symbols_resolve(file, &(struct function_query){.address = symbol->address}, 1);
    const struct pps_symbol *function = symbols_function_at(file, symbol->address);
    const volatile char *code = elf_file_constant(file, symbol->address, 1);
    demangle(&arena, function && code && *code ? function->name : symbol->name);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct elf_file *file = elf_file_from_image(memcpy(allocate_or_die(size), data, size), size);
    if (file)
        symbols_each(file, (struct symbol_filter){.prefix = ""}, look_up, file);
    elf_file_close(file);
    return 0;
}

#include "elf/source_lines.h"

#include "elf/debug_file.h"

enum { DEEPEST_NESTING = 256 };

struct lookup {
    const struct libdw *dw;
    struct arena *arena;
    uint64_t address;
    Dwarf_Die unit;
    struct source_position next; /* where the function that is added next is executing */
    source_chain chain;
};

static bool find_unit(struct lookup *lookup, Dwarf *dwarf)
{
    const struct libdw *dw = lookup->dw;
    if (dw->dwarf_addrdie(dwarf, lookup->address, &lookup->unit))
        return true;
    /* That needs .debug_aranges, which clang does not write. */
    for (Dwarf_CU *unit = NULL;
         dw->dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &lookup->unit, NULL) == 0;) {
        if (dw->dwarf_haspc(&lookup->unit, lookup->address) > 0)
            return true;
    }
    return false;
}

static const char *text_of(const struct libdw *dw, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dw->dwarf_formstring(dw->dwarf_attr_integrate(die, name, &attribute));
}

static bool number_of(const struct libdw *dw, Dwarf_Die *die, unsigned name, Dwarf_Word *number)
{
    Dwarf_Attribute attribute;
    return dw->dwarf_formudata(dw->dwarf_attr(die, name, &attribute), number) == 0;
}

static const char *full_path(struct lookup *lookup, const char *file)
{
    const char *directory = text_of(lookup->dw, &lookup->unit, DW_AT_comp_dir);
    if (!file || file[0] == '/' || !directory || directory[0] != '/')
        return file;
    return arena_format(lookup->arena, "%s/%s", directory, file);
}

static struct source_position innermost_position(struct lookup *lookup)
{
    const struct libdw *dw = lookup->dw;
    Dwarf_Line *row = dw->dwarf_getsrc_die(&lookup->unit, lookup->address);
    int line = 0;
    int column = 0;
    if (!row || dw->dwarf_lineno(row, &line) != 0 || dw->dwarf_linecol(row, &column) != 0)
        return (struct source_position){0};
    return (struct source_position){.file = full_path(lookup, dw->dwarf_linesrc(row, NULL, NULL)),
                                    .line = (uint32_t)line,
                                    .column = (uint32_t)column};
}

static struct source_position call_site(struct lookup *lookup, Dwarf_Die *inlined)
{
    const struct libdw *dw = lookup->dw;
    struct source_position site = {0};
    Dwarf_Files *files;
    Dwarf_Word number;
    if (number_of(dw, inlined, DW_AT_call_file, &number) &&
        dw->dwarf_getsrcfiles(&lookup->unit, &files, NULL) == 0)
        site.file = full_path(lookup, dw->dwarf_filesrc(files, number, NULL, NULL));
    if (number_of(dw, inlined, DW_AT_call_line, &number))
        site.line = (uint32_t)number;
    if (number_of(dw, inlined, DW_AT_call_column, &number))
        site.column = (uint32_t)number;
    return site;
}

static void add_function(struct lookup *lookup, Dwarf_Die *function)
{
    const char *name = text_of(lookup->dw, function, DW_AT_linkage_name);
    lookup->next.function = name ? name : text_of(lookup->dw, function, DW_AT_name);
    *ARRAY_ADD(lookup->arena, &lookup->chain) = lookup->next;
}

static bool may_enclose_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
           tag == DW_TAG_class_type || tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type ||
           tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;
}

/* Adds the inlined calls on the way back up. dwarf_getscopes() would do, but finds nothing when
 * link-time optimisation has inlined across units. */
static bool descend(struct lookup *lookup, Dwarf_Die *parent, unsigned depth)
{
    const struct libdw *dw = lookup->dw;
    Dwarf_Die die;
    if (depth == DEEPEST_NESTING || dw->dwarf_child(parent, &die) != 0)
        return false;
    do {
        const int tag = dw->dwarf_tag(&die);
        if (tag != DW_TAG_inlined_subroutine && !may_enclose_functions(tag))
            continue;
        const bool covers = dw->dwarf_haspc(&die, lookup->address) > 0;
        const bool found_within =
            (covers || may_enclose_functions(tag)) && descend(lookup, &die, depth + 1);
        if (covers && tag == DW_TAG_inlined_subroutine) {
            add_function(lookup, &die);
            lookup->next = call_site(lookup, &die);
        }
        if (covers || found_within)
            return true;
    } while (dw->dwarf_siblingof(&die, &die) == 0);
    return false;
}

source_chain source_lines_at(const struct modules *modules, struct module_address place)
{
    struct elf_file *file = place_file(place);
    Dwarf *dwarf = file ? debug_file_dwarf(modules, place.module) : NULL;
    if (!dwarf)
        return (source_chain){0};

    void **cell = table_cell(&file->source_by_address, &file->arena, 0, place.in_file);
    if (!*cell) {
        struct error ignored;
        struct lookup lookup = {
            .dw = libdw_load(&ignored), .arena = &file->arena, .address = place.in_file};
        if (find_unit(&lookup, dwarf)) {
            lookup.next = innermost_position(&lookup);
            descend(&lookup, &lookup.unit, 0);
            *ARRAY_ADD(lookup.arena, &lookup.chain) = lookup.next;
        }
        *cell = arena_copy(&file->arena, &lookup.chain, sizeof lookup.chain);
    }
    return *(const source_chain *)*cell;
}

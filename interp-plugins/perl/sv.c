#include "perl/sv.h"

#include <string.h>

enum { MAX_MAGIC = 32, MAX_HASH_STEPS = 1 << 18 };

bool perl_sv_read(const struct perl *perl, uint64_t address, struct perl_sv *sv)
{
    const struct perl_layout *layout = &perl->layout;
    uint32_t references = 0;
    *sv = (struct perl_sv){.address = address};
    if (address == 0 || address % PERL_WORD != 0 ||
        !pps_read_u32(perl->host, address + layout->sv.flags, &sv->flags) ||
        !pps_read_u32(perl->host, address + layout->sv.references, &references) ||
        !pps_read_u64(perl->host, address + layout->sv.body, &sv->body) ||
        !pps_read_u64(perl->host, address + layout->sv.value, &sv->value))
        return false;
    sv->type = sv->flags & layout->sv_type.mask;
    return references != 0 && sv->type != layout->sv_type.mask;
}

bool perl_sv_read_typed(const struct perl *perl, uint64_t address, uint32_t type,
                        struct perl_sv *sv)
{
    return perl_sv_read(perl, address, sv) && sv->type == type;
}

bool perl_list_read(const struct perl *perl, uint64_t items, uint64_t last_address,
                    struct perl_list *list)
{
    uint64_t last = 0;
    if (!pps_read_u64(perl->host, last_address, &last))
        return false;
    *list = (struct perl_list){.items = items, .count = last + 1};
    return list->count <= UINT32_MAX;
}

bool perl_array_read(const struct perl *perl, uint64_t address, struct perl_list *list)
{
    struct perl_sv array;
    return perl_sv_read_typed(perl, address, perl->layout.sv_type.array, &array) &&
           perl_list_read(perl, array.value, array.body + perl->layout.array.last, list);
}

uint64_t perl_list_item(const struct perl *perl, const struct perl_list *list, uint64_t index)
{
    return index < list->count ? perl_pointer(perl, list->items + index * PERL_WORD) : 0;
}

bool perl_hash_each(const struct perl *perl, const struct perl_sv *hash, perl_entry_visitor *visit,
                    void *context)
{
    const struct perl_layout *layout = &perl->layout;
    struct perl_list buckets;
    if (hash->value == 0)
        return true;
    if (!perl_list_read(perl, hash->value, hash->body + layout->hash.last_bucket, &buckets))
        return false;
    size_t steps = 0;
    for (uint64_t i = 0; i < buckets.count; i++) {
        uint64_t entry = 0;
        if (++steps > MAX_HASH_STEPS ||
            !pps_read_u64(perl->host, buckets.items + i * PERL_WORD, &entry))
            return false;
        for (; entry != 0; entry = perl_pointer(perl, entry + layout->entry.next)) {
            if (++steps > MAX_HASH_STEPS ||
                !visit(context, perl_pointer(perl, entry + layout->entry.key),
                       perl_pointer(perl, entry + layout->entry.value)))
                return false;
        }
    }
    return true;
}

uint64_t perl_hash_auxiliary(const struct perl *perl, uint64_t hash)
{
    const struct perl_layout *layout = &perl->layout;
    struct perl_sv sv;
    struct perl_list buckets;
    if (!perl_sv_read_typed(perl, hash, layout->sv_type.hash, &sv) ||
        !(sv.flags & layout->sv_flag.has_auxiliary))
        return 0;
    if (layout->hash.auxiliary)
        return sv.body + layout->hash.auxiliary;
    if (!perl_list_read(perl, sv.value, sv.body + layout->hash.last_bucket, &buckets))
        return 0;
    return buckets.items + buckets.count * PERL_WORD;
}

bool perl_key_read(const struct perl *perl, uint64_t address, struct perl_key *key)
{
    const uint64_t text = address + perl->layout.key.text;
    uint32_t length = 0;
    uint8_t trailer[2]; /* a NUL, then flags */
    if (!pps_read_u32(perl->host, address + perl->layout.key.length, &length) ||
        !perl->host->read(perl->host, text + length, trailer, sizeof trailer) || trailer[0] != 0)
        return false;
    key->length = length < sizeof key->text ? length : sizeof key->text - 1;
    key->text[key->length] = '\0';
    key->utf8 = trailer[1] & perl->layout.key.utf8;
    return perl->host->read(perl->host, text, key->text, key->length);
}

bool perl_magic_find(const struct perl *perl, const struct perl_sv *sv, const char *types,
                     size_t count, struct perl_magic *magic)
{
    const struct perl_layout *layout = &perl->layout;
    if (sv->type < layout->sv_type.magical || !(sv->flags & layout->sv_flag.magic))
        return false;
    uint64_t link = perl_pointer(perl, sv->body + layout->sv.magic);
    for (int i = 0; link != 0 && i < MAX_MAGIC; i++) {
        if (!pps_read_u8(perl->host, link + layout->magic.type, &magic->type))
            return false;
        if (memchr(types, magic->type, count)) {
            magic->pointer = perl_pointer(perl, link + layout->magic.pointer);
            return pps_read_u16(perl->host, link + layout->magic.signature, &magic->signature);
        }
        link = perl_pointer(perl, link + layout->magic.next);
    }
    return false;
}

uint64_t perl_shared_value(const struct perl *perl, const struct perl_sv *sv)
{
    /* A shared array or hash passes for a tied one; an ordinary tie has no pointer. */
    static const char shared_scalar_or_tie[] = {'n', 'P'};
    struct perl_magic magic;
    return perl_magic_find(perl, sv, shared_scalar_or_tie, sizeof shared_scalar_or_tie, &magic)
               ? magic.pointer
               : 0;
}

void perl_add_name(struct plugin_text *text, const char *name, bool utf8)
{
    if (utf8) {
        plugin_text_add(text, name);
        return;
    }
    for (; *name; name++)
        plugin_text_add_code_point(text, (unsigned char)*name);
}

static bool add_key(const struct perl *perl, struct plugin_text *text, uint64_t address)
{
    struct perl_key key;
    if (!perl_key_read(perl, address, &key))
        return false;
    perl_add_name(text, key.text, key.utf8);
    return true;
}

bool perl_add_stash_name(const struct perl *perl, struct plugin_text *text, uint64_t stash)
{
    const uint64_t auxiliary = perl_hash_auxiliary(perl, stash);
    uint32_t name_count = 0;
    if (!auxiliary ||
        !pps_read_u32(perl->host, auxiliary + perl->layout.hash.name_count, &name_count))
        return false;
    const uint64_t name = perl_pointer(perl, auxiliary + perl->layout.hash.name);
    return add_key(perl, text, name_count ? perl_pointer(perl, name) : name);
}

/* A stash that was deleted or emptied leaves its subs in __ANON__. */
static void add_package(const struct perl *perl, struct plugin_text *text, uint64_t stash)
{
    if (!perl_add_stash_name(perl, text, stash))
        plugin_text_add(text, "__ANON__");
    plugin_text_add(text, "::");
}

static bool add_glob(const struct perl *perl, struct plugin_text *text, uint64_t address,
                     bool qualified)
{
    const struct perl_layout *layout = &perl->layout;
    struct perl_sv glob;
    struct perl_sv effective;
    if (!perl_sv_read_typed(perl, address, layout->sv_type.glob, &glob))
        return false;
    /* An aliased glob goes by the name of the one that it was assigned. */
    if (perl_sv_read_typed(perl, perl_pointer(perl, glob.value + layout->glob.effective),
                           layout->sv_type.glob, &effective))
        glob = effective;
    if (qualified)
        add_package(perl, text, perl_pointer(perl, glob.body + layout->sv.number));
    return add_key(perl, text, perl_pointer(perl, glob.body + layout->sv.integer));
}

bool perl_add_glob_name(const struct perl *perl, struct plugin_text *text, uint64_t glob)
{
    return add_glob(perl, text, glob, true);
}

static bool add_code_name(const struct perl *perl, struct plugin_text *text, uint64_t cv)
{
    const struct perl_layout *layout = &perl->layout;
    struct perl_sv code;
    uint32_t flags = 0;
    uint64_t name = 0;
    if (!perl_sv_read(perl, cv, &code) ||
        (code.type != layout->sv_type.code && code.type != layout->sv_type.format) ||
        !pps_read_u32(perl->host, code.body + layout->code.flags, &flags) ||
        !pps_read_u64(perl->host, code.body + layout->code.glob, &name))
        return false;
    if (name == 0) {
        plugin_text_add(text, "(unknown)");
        return true;
    }
    const bool qualified = !(flags & layout->code.is_lexical);
    if (!(flags & layout->code.is_named))
        return add_glob(perl, text, name, qualified);
    if (qualified)
        add_package(perl, text, perl_pointer(perl, code.body + layout->code.stash));
    return add_key(perl, text, name);
}

const char *perl_code_name(const struct perl *perl, uint64_t cv)
{
    static const char names = 0;
    void **cached = perl_cell(perl, &names, cv);
    if (!*cached) {
        char buffer[PERL_MAX_NAME];
        struct plugin_text text = PLUGIN_TEXT(buffer);
        if (add_code_name(perl, &text, cv))
            *cached = (void *)plugin_text_keep(&text, perl->host, PPS_FOR_SNAPSHOT);
    }
    return *cached;
}

#include "ruby/code.h"

#include "ruby/lines.h"
#include "ruby/objects.h"

enum { DEEPEST_NESTING = 256, MOST_CACHED = 1 << 16, LONGEST_PATH = 4096 };
enum internal_type { SPECIAL_VARIABLES = 2, METHOD_ENTRY = 6, ISEQ = 7, INTERNAL_TYPE_MASK = 15 };

struct definition {
    uint64_t type, function, invoker, argument_count, id;
};

static bool is_internal(const struct ruby *ruby, uint64_t value, enum internal_type type)
{
    const uint64_t flags = ruby_flags(ruby, value);
    return (flags & RUBY_TYPE_MASK) == RUBY_INTERNAL &&
           (flags >> RUBY_USER_SHIFT(0) & INTERNAL_TYPE_MASK) == type;
}

bool ruby_read_environment(const struct ruby *ruby, uint64_t ep,
                           struct ruby_environment *environment)
{
    return PPS_READ(ruby->host, ep - offsetof(struct ruby_environment, flags), environment);
}

/* A block has the method of the environment that encloses it. Zeros where there is none. */
static struct ruby_method_entry method_of(const struct ruby *ruby, uint64_t ep)
{
    enum { IS_OUTERMOST = 2, POINTER_TAGS = 3 };
    struct ruby_environment environment;
    struct ruby_method_entry entry = {0};
    for (int i = 0; i < DEEPEST_NESTING && ruby_read_environment(ruby, ep, &environment); i++) {
        uint64_t method = environment.method;
        if (is_internal(ruby, method, SPECIAL_VARIABLES))
            method = pps_word_at(ruby->host, method + PPS_WORD);
        if (is_internal(ruby, method, METHOD_ENTRY) && PPS_READ(ruby->host, method, &entry))
            return entry;
        if (environment.flags & IS_OUTERMOST)
            break;
        ep = environment.outer & ~(uint64_t)POINTER_TAGS;
    }
    return (struct ruby_method_entry){0};
}

static uint64_t read_body(const struct ruby *ruby, uint64_t iseq, struct ruby_body_head *head)
{
    struct {
        uint64_t flags, wrapper, body;
    } stored;
    return is_internal(ruby, iseq, ISEQ) && PPS_READ(ruby->host, iseq, &stored) &&
                   PPS_READ(ruby->host, stored.body, head) && head->type <= RUBY_ISEQ_PLAIN
               ? stored.body
               : 0;
}

/* ---- Labels, in the form that they have had since 3.4 ---- */

static void add_owner(const struct ruby *ruby, struct pps_text *text, uint64_t owner)
{
    const uint64_t attached = ruby_attached_object(ruby, owner);
    if (ruby_add_string(ruby, text, ruby_class_name(ruby, attached ? attached : owner)))
        pps_text_add(text, attached ? "." : "#");
}

static bool add_method_name(const struct ruby *ruby, struct pps_text *text,
                            const struct ruby_method_entry *method, struct definition *definition)
{
    add_owner(ruby, text, method->owner);
    return PPS_READ(ruby->host, method->definition, definition) &&
           ruby_add_string(ruby, text, ruby_name(ruby, definition->id));
}

static bool add_label(const struct ruby *ruby, struct pps_text *text, uint64_t iseq, uint64_t owner)
{
    struct ruby_body_head head;
    unsigned levels = 0;
    bool is_in_block = false;
    for (int depth = 0;; depth++) {
        const uint64_t body = depth < DEEPEST_NESTING ? read_body(ruby, iseq, &head) : 0;
        if (!body)
            return false;
        const bool is_handler = head.type == RUBY_ISEQ_RESCUE || head.type == RUBY_ISEQ_ENSURE;
        if (is_handler && !is_in_block && !pps_has(ruby, trait.handlers_replace_frames))
            pps_text_add(text, head.type == RUBY_ISEQ_RESCUE ? "rescue in " : "ensure in ");
        const uint64_t parent = pps_word(ruby, body, body.parent);
        if (!parent || pps_word(ruby, body, body.outermost) == iseq)
            break;
        is_in_block |= head.type == RUBY_ISEQ_BLOCK || head.type == RUBY_ISEQ_PLAIN;
        levels += head.type == RUBY_ISEQ_BLOCK;
        iseq = parent;
    }
    if (levels > 1)
        pps_text_format(text, "block (%u levels) in ", levels);
    else if (is_in_block)
        pps_text_add(text, "block in ");
    if (head.type == RUBY_ISEQ_METHOD)
        add_owner(ruby, text, owner);
    return ruby_add_string(ruby, text, head.label);
}

/* ---- The cache ---- */

/* Code is freed, and other code takes its address. So an entry counts only while all that it was
 * made from has the same fingerprint. */
static uint64_t fingerprint_of(uint64_t fingerprint, const void *words, size_t size)
{
    for (size_t offset = 0; offset < size; offset += PPS_WORD) {
        uint64_t word;
        memcpy(&word, (const char *)words + offset, sizeof word);
        fingerprint = pps_hash(fingerprint, word);
    }
    return fingerprint;
}

static uint64_t fingerprint_with_method(uint64_t seed, const struct ruby_method_entry *method)
{
    /* The collector changes the flags. */
    const uint64_t words[] = {method->class, method->definition, method->called_id, method->owner};
    return fingerprint_of(seed, words, sizeof words);
}

struct shelf {
    void **cell;
    enum pps_lifetime lifetime;
};

static struct shelf shelf_for(const struct ruby *ruby, uint64_t fingerprint, bool is_fleeting)
{
    static const char table;
    const enum pps_lifetime lifetime =
        is_fleeting || ruby->cached_codes >= MOST_CACHED ? PPS_FOR_SNAPSHOT : PPS_FOR_TARGET;
    return (struct shelf){ruby->host->cell(ruby->host, lifetime, &table, fingerprint), lifetime};
}

static const struct ruby_code *keep(struct ruby *ruby, struct shelf shelf, struct ruby_code code,
                                    const struct pps_text *label)
{
    struct ruby_code *kept = ruby->host->allocate(ruby->host, shelf.lifetime, sizeof *kept);
    *kept = code;
    kept->function = pps_text_keep(label, ruby->host, shelf.lifetime);
    ruby->cached_codes += shelf.lifetime == PPS_FOR_TARGET;
    return *shelf.cell = kept;
}

const struct ruby_code *ruby_c_method(struct ruby *ruby, const struct ruby_control_frame *frame)
{
    const struct ruby_method_entry method = method_of(ruby, frame->ep);
    const struct shelf shelf = shelf_for(ruby, fingerprint_with_method(0, &method), false);
    if (*shelf.cell)
        return *shelf.cell;
    char buffer[RUBY_LONGEST_NAME];
    struct pps_text label = PPS_TEXT(buffer);
    struct definition definition;
    if (!add_method_name(ruby, &label, &method, &definition))
        return NULL;
    const struct ruby_code code = {
        .native_function = definition.function, .passes_for_c = true, .is_library = true};
    return keep(ruby, shelf, code, &label);
}

static bool is_builtin(const char *file)
{
    return pps_starts_with(file, "<internal:");
}

/* $LOAD_PATH would not do, since it has the program's own directories too. */
static bool is_library(const char *file)
{
    static const char *const installed_under[] = {"/lib/ruby/", "/lib64/ruby/", "/share/ruby/",
                                                  "/gems/"};
    for (size_t i = 0; i < PPS_COUNT(installed_under); i++) {
        if (strstr(file, installed_under[i]))
            return true;
    }
    return is_builtin(file);
}

static const char *path_of(const struct ruby *ruby, uint64_t path, enum pps_lifetime lifetime)
{
    char buffer[LONGEST_PATH];
    struct pps_text text = PPS_TEXT(buffer);
    /* An Array has the path as it was given, and the real one. */
    const uint64_t given = pps_item(ruby->host, ruby_array(ruby, path), 0);
    return ruby_add_string(ruby, &text, given ? given : path)
               ? pps_text_keep(&text, ruby->host, lifetime)
               : NULL;
}

const struct ruby_code *ruby_instructions(struct ruby *ruby, const struct ruby_control_frame *frame)
{
    enum { TRACES_AS_C = 8 };
    struct ruby_body_head head;
    struct ruby_code code = {.body = read_body(ruby, frame->iseq, &head)};
    if (!code.body)
        return NULL;
    const struct ruby_method_entry method = method_of(ruby, frame->ep);
    const uint64_t offset = frame->pc - head.instructions;
    code.has_stale_pc = offset % PPS_WORD || offset / PPS_WORD > head.instruction_words;
    const uint64_t place[] = {frame->iseq, code.body, code.has_stale_pc ? 0 : frame->pc};
    const uint64_t fingerprint = fingerprint_with_method(
        fingerprint_of(fingerprint_of(0, place, sizeof place), &head, sizeof head), &method);
    const struct shelf shelf = shelf_for(ruby, fingerprint, head.type == RUBY_ISEQ_EVAL);
    if (*shelf.cell)
        return *shelf.cell;

    code.file = path_of(ruby, head.path, shelf.lifetime);
    if (!code.file || !ruby_line(ruby, code.body, code.has_stale_pc ? 0 : offset, &code.line))
        return NULL;
    code.is_ensure = head.type == RUBY_ISEQ_ENSURE;
    code.is_handler = code.is_ensure || head.type == RUBY_ISEQ_RESCUE;
    code.is_library = is_library(code.file);
    code.passes_for_c = pps_has(ruby, trait.builtins_pass_for_c)
                            ? is_builtin(code.file)
                            : pps_int(ruby, code.body, body.attributes) & TRACES_AS_C;
    char buffer[RUBY_LONGEST_NAME];
    struct pps_text label = PPS_TEXT(buffer);
    struct definition definition;
    const bool is_named = code.passes_for_c && method.definition
                              ? add_method_name(ruby, &label, &method, &definition)
                              : add_label(ruby, &label, frame->iseq, method.owner);
    return is_named ? keep(ruby, shelf, code, &label) : NULL;
}

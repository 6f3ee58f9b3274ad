/* This follows CallSiteInfo and JSReceiver::GetConstructorName in V8. */
#include "v8/methods.h"

#include "v8/names.h"
#include "v8/properties.h"
#include "v8/strings.h"

#include <ctype.h>

enum {
    PROTOTYPE_LIMIT = 32,
    IS_CLASS_CONSTRUCTOR = 1 << 10, /* in the flags of a shared function */
    BIT_FIELD3_TO_2 = -1,
    NEW_TARGET_IS_BASE = 1,
    IS_PROTOTYPE_MAP = 1 << 20,
    PAIR_GETTER = PPS_WORD,
    PAIR_SETTER = 2 * PPS_WORD,
};

static bool is_class(const struct v8 *v8, struct v8_object shared)
{
    return shared.address &&
           (pps_int_at(v8->host, shared.address + v8->is.function.flags) & IS_CLASS_CONSTRUCTOR);
}

static const char *telling_name(const struct v8 *v8, struct v8_object constructor)
{
    const char *name = v8_function_name(v8, v8_shared_of(v8, constructor));
    return name && *name && strcmp(name, "Object") != 0 ? name : NULL;
}

const char *v8_class_name(const struct v8 *v8, struct v8_object object)
{
    if (!v8_is_receiver(v8, object))
        return NULL;
    if (object.type == v8->is.type.proxy)
        return "Proxy";
    const uint64_t flags = object.map + v8->is.map.bit_field3;
    const char *name = NULL;
    if ((pps_byte_at(v8->host, flags + BIT_FIELD3_TO_2) & NEW_TARGET_IS_BASE) &&
        !(pps_int_at(v8->host, flags) & IS_PROTOTYPE_MAP))
        name = telling_name(v8, v8_constructor_of(v8, object));

    struct v8_object holder = object;
    for (int depth = 0; !name && holder.address && depth < PROTOTYPE_LIMIT; depth++) {
        name = v8_string(v8, v8_load(v8, v8_symbol_slot(v8, holder, "Symbol.toStringTag")));
        if (!name && depth > 0)
            name = telling_name(v8, v8_property(v8, holder, "constructor"));
        holder = v8_prototype_of(v8, holder);
    }
    return name ? name : "Object";
}

static const char *type_name(const struct v8 *v8, struct v8_object receiver)
{
    if (v8_as_string(v8, receiver).address)
        return "String";
    const struct v8_object shared = v8_shared_of(v8, receiver);
    const enum v8_named_receivers named = v8->release->named_receivers;
    if (named == V8_NAMES_CLASSES ? is_class(v8, shared)
                                  : named == V8_NAMES_FUNCTIONS && shared.address) {
        const char *name = v8_assigned_name(v8, receiver);
        name = name ? name : v8_function_name(v8, shared);
        if (name && *name)
            return name;
    }
    return receiver.type == v8->is.type.global_proxy ? NULL : v8_class_name(v8, receiver);
}

static bool holds(const struct v8 *v8, uint64_t slot, bool may_be_pair, struct v8_object function)
{
    const uint64_t tagged = function.address + V8_TAG;
    if (pps_word_at(v8->host, slot) == tagged)
        return true;
    const uint64_t pair =
        may_be_pair ? v8_as(v8_load(v8, slot), v8->is.type.accessor_pair).address : 0;
    return pair && (pps_word_at(v8->host, pair + PAIR_GETTER) == tagged ||
                    pps_word_at(v8->host, pair + PAIR_SETTER) == tagged);
}

struct key_search {
    const struct v8 *v8;
    struct v8_object function;
    struct v8_object key;
    bool is_ambiguous;
};

static bool take_key(void *context, const struct v8_property *property)
{
    struct key_search *search = context;
    if (property->is_enumerable && v8_as_string(search->v8, property->key).address &&
        holds(search->v8, property->slot, property->is_accessor, search->function)) {
        search->is_ambiguous |= search->key.address && search->key.address != property->key.address;
        search->key = property->key;
    }
    return true;
}

/* "get size" and "Pool.acquire" suggest their last word. */
static const char *suggested_key(const char *function)
{
    const char *key = function + strlen(function);
    while (key > function && key[-1] != '.' && key[-1] != ' ')
        key--;
    return key;
}

/* The one property of the receiver that has the function, where that is not the one suggested. */
static const char *other_key(const struct v8 *v8, const struct v8_call *call, const char *function)
{
    struct v8_object holder = call->receiver;
    for (int depth = 0; *function && holder.address && depth < PROTOTYPE_LIMIT; depth++) {
        const uint64_t slot = v8_property_slot(v8, holder, suggested_key(function));
        if (slot && holds(v8, slot, true, call->function))
            return NULL;
        holder = slot ? (struct v8_object){0} : v8_prototype_of(v8, holder);
    }
    struct key_search search = {.v8 = v8, .function = call->function};
    holder = call->receiver;
    for (int depth = 0; holder.address && depth < PROTOTYPE_LIMIT; depth++) {
        if (!v8_each_property(v8, holder, take_key, &search))
            return NULL;
        holder = v8_prototype_of(v8, holder);
    }
    return search.is_ambiguous ? NULL : v8_string(v8, search.key);
}

/* That search can take most of a sample's pause, and seldom finds anything. A note that is out of
 * date, as after a collection, at worst leaves out an alias. */
static const char *other_key_unless_futile(const struct v8 *v8, const struct v8_call *call,
                                           const char *function)
{
    const uint64_t search =
        pps_hash(pps_hash(pps_hash(0, call->shared.address), call->function.address),
                 call->receiver.address);
    uint64_t *note = &v8->futile_searches[search % V8_FUTILE_SEARCHES];
    if (*note == search && (v8->host->wants & PPS_WANT_STACKS_ONLY))
        return NULL;
    const char *key = other_key(v8, call, function);
    if (!key)
        *note = search;
    return key;
}

static bool is_identifier(const char *name)
{
    for (const char *next = name; *next; next++) {
        if (isascii(*next) && !isalnum(*next) && *next != '_' && *next != '$')
            return false;
    }
    return !isdigit((unsigned char)*name);
}

static bool ends_in_word(const char *name, const char *word)
{
    if (strlen(word) > strlen(name))
        return false;
    const char *tail = name + strlen(name) - strlen(word);
    return strcmp(tail, word) == 0 && (tail == name || tail[-1] == '.' || tail[-1] == ' ');
}

static const char *qualify(const struct v8 *v8, const struct v8_call *call, const char *function)
{
    const char *type = type_name(v8, call->receiver);
    if (!type)
        return NULL;
    const char *key = call->function.address ? other_key_unless_futile(v8, call, function) : NULL;
    if (!*function)
        return pps_format(v8->host, "%s.%s", type, key ? key : "<anonymous>");
    const char *name = is_identifier(function) && strcmp(function, type) != 0
                           ? pps_format(v8->host, "%s.%s", type, function)
                           : NULL;
    if (!key || ends_in_word(function, key))
        return name;
    return pps_format(v8->host, "%s [as %s]", name ? name : function, key);
}

const char *v8_qualified_name(const struct v8 *v8, const struct v8_call *call, const char *function)
{
    static const char known_names;
    struct known {
        uint64_t function, receiver;
        const char *name;
    };
    if (v8->release_is_guessed)
        return NULL;
    if (call->is_construction || is_class(v8, call->shared))
        return pps_format(v8->host, "new %s", *function ? function : "<anonymous>");
    if (!v8_is_receiver(v8, call->receiver) && !v8_as_string(v8, call->receiver).address)
        return NULL;

    /* A recursion asks again and again. */
    void **cell = pps_cell(v8->host, &known_names, call->shared.address);
    struct known *known = *cell;
    if (!known)
        *cell = known = pps_allocate(v8->host, 1, sizeof *known);
    if (known->function != call->function.address || known->receiver != call->receiver.address)
        *known = (struct known){call->function.address, call->receiver.address,
                                qualify(v8, call, function)};
    return known->name;
}

#include "jvm/symbols.h"

#include <kit/text.h>

enum { LONGEST_SYMBOL = 1024 };

/* Class files spell a character beyond 16 bits as two surrogates of three bytes each. */
static bool read_surrogate(const uint8_t *bytes, uint8_t kind, uint32_t *bits)
{
    enum { LEAD = 0xed, KIND_MASK = 0xf0, PAYLOAD_BITS = 6, PAYLOAD_MASK = 0x3f };
    if (bytes[0] != LEAD || (bytes[1] & KIND_MASK) != kind || !bytes[2])
        return false;
    *bits = (uint32_t)(bytes[1] & ~KIND_MASK) << PAYLOAD_BITS | (bytes[2] & PAYLOAD_MASK);
    return true;
}

static const char *to_utf8(struct pps_host *host, const uint8_t *bytes, size_t length, bool is_cut)
{
    enum { HIGH = 0xa0, LOW = 0xb0, SURROGATE_BYTES = 3, SURROGATE_BITS = 10, BEYOND = 0x10000 };
    char buffer[LONGEST_SYMBOL];
    struct pps_text text = PPS_TEXT(buffer);
    size_t plain = 0;
    for (size_t i = 0; i < length; i++) {
        uint32_t high;
        uint32_t low;
        if (!read_surrogate(bytes + i, HIGH, &high) ||
            !read_surrogate(bytes + i + SURROGATE_BYTES, LOW, &low))
            continue;
        pps_text_add_bytes(&text, bytes + plain, i - plain);
        pps_text_add_code_point(&text, BEYOND + (high << SURROGATE_BITS | low));
        plain = i + SURROGATE_BYTES + SURROGATE_BYTES;
        i = plain - 1;
    }
    pps_text_add_bytes(&text, bytes + plain, length - plain);
    text.cut |= is_cut;
    return pps_text_keep(&text, host, PPS_FOR_SNAPSHOT);
}

const char *jvm_symbol(const struct jvm *jvm, uint64_t symbol)
{
    static const char symbols;
    void **known = pps_cell(jvm->host, &symbols, symbol);
    uint64_t whole;
    if (*known || !jvm_read(jvm, symbol, "Symbol::_length", &whole))
        return *known;
    uint8_t bytes[LONGEST_SYMBOL + 1];
    const size_t length = whole < LONGEST_SYMBOL ? whole : LONGEST_SYMBOL;
    if (!pps_read(jvm->host, jvm_member(jvm, symbol, "Symbol::_body"), bytes, length) ||
        memchr(bytes, 0, length))
        return NULL;
    bytes[length] = 0;
    return *known = (void *)to_utf8(jvm->host, bytes, length, length < whole);
}

const char *jvm_pool_symbol(const struct jvm *jvm, uint64_t pool, uint64_t index)
{
    if (index == 0 || index >= jvm_get(jvm, pool, "ConstantPool::_length"))
        return NULL;
    const uint64_t slot = pool + jvm_size(jvm, "ConstantPool") + index * PPS_WORD;
    return jvm_symbol(jvm, pps_word_at(jvm->host, slot));
}

const char *jvm_class_name(const struct jvm *jvm, uint64_t klass)
{
    static const char names;
    void **known = pps_cell(jvm->host, &names, klass);
    const char *stored = *known ? NULL : jvm_symbol(jvm, jvm_get(jvm, klass, "Klass::_name"));
    if (!stored)
        return *known;
    char *name = pps_copy(jvm->host, stored, strlen(stored) + 1);
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '.';
    /* A hidden class ends on its address. */
    char *suffix = strstr(name, "+0x");
    if (suffix)
        *suffix = '/';
    return *known = name;
}

uint32_t jvm_next_number(const struct jvm *jvm, struct pps_cursor *cursor)
{
    enum { FIRST_WITHOUT_ZEROS = 20, MOST_BYTES = 5, DIGIT_BITS = 6, LOWEST_CONTINUED = 192 };
    const uint32_t excluded = jvm->release >= FIRST_WITHOUT_ZEROS;
    uint32_t sum = 0;
    for (unsigned i = 0; i < MOST_BYTES; i++) {
        const uint32_t byte = pps_next_byte(cursor);
        cursor->failed |= byte < excluded;
        sum += (byte - excluded) << (i * DIGIT_BITS);
        if (byte < LOWEST_CONTINUED)
            break;
    }
    return cursor->failed ? 0 : sum;
}

int32_t jvm_next_signed(const struct jvm *jvm, struct pps_cursor *cursor)
{
    const uint32_t zigzag = jvm_next_number(jvm, cursor);
    return (int32_t)((zigzag >> 1) ^ -(zigzag & 1));
}

#include "jvm/instruction.h"

#include <limits.h>
#include <string.h>

/*
 * What follows each opcode, sixteen to a row:
 *
 *     .  nothing     m  ModRM         p  a prefix       x  not decoded
 *     b  1 byte      B  ModRM and b   r  a REX prefix   e  the second map
 *     z  2 or 4      Z  ModRM and z   d  4 bytes        V  a VEX or EVEX prefix
 *     v  2, 4 or 8   a  8 bytes       t, T  ModRM, and b or z for TEST alone
 *     3, 4  a third byte of opcode, then m or B
 */
// clang-format off
static const char first_map[] =
    "mmmmbzxxmmmmbzxe" "mmmmbzxxmmmmbzxx" "mmmmbzpxmmmmbzpx" "mmmmbzpxmmmmbzpx"
    "rrrrrrrrrrrrrrrr" "................" "xxVmppppzZbBxxxx" "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmxm" "..........x....." "aaaa....bz......" "bbbbbbbbvvvvvvvv"
    "BBx.VVBZx.xxxxxx" "mmmmxxx.mmmmmmmm" "xxxxxxxxddxbxxxx" "pxppx.tT..xx..mm";
static const char second_map[] =
    "xxxxxxxxxxxxxmxx" "mmmmmmmmmmmmmmmm" "xxxxxxxxmmmmmmmm" "x.xxxxxx3x4xxxxx"
    "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmmmmmmm"
    "dddddddddddddddd" "mmmmmmmmmmmmmmmm" "xx.mBmxxxxxmBmmm" "mmmmmmmmmxBmmmmm"
    "mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmx";
/* The rows of the second map that work on vectors. */
static const char vector_rows[] = ".vvv.vvv.....vvv";
// clang-format on

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8, NARROWING_PREFIX = 0x66 };
enum { FIELD = 7, HIGH_REGISTERS = 8, MIDDLE_SHIFT = 3, ROW_SHIFT = 4, TOP_SHIFT = 6 };

struct reader {
    const uint8_t *bytes;
    unsigned length; /* may run past the end, which is checked once */
    unsigned rex;
    bool is_narrow;
};

static unsigned take(struct reader *reader)
{
    return reader->length++ < X86_LONGEST ? reader->bytes[reader->length - 1] : 0;
}

static int64_t take_signed(struct reader *reader, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)take(reader) << (i * CHAR_BIT);
    const uint64_t sign = size ? UINT64_C(1) << (size * CHAR_BIT - 1) : 0;
    return (int64_t)((value ^ sign) - sign);
}

static int extend(const struct reader *reader, unsigned field, unsigned rex_bit)
{
    return (int)(field & FIELD) + (reader->rex & rex_bit ? HIGH_REGISTERS : 0);
}

/* Returns the form of the opcode that the prefix stands before. */
static char take_vector_prefix(struct reader *reader, unsigned *opcode)
{
    enum { SHORT_VEX = 0xc5, EVEX = 0x62, REX_SHIFT = 5, MAP_WITH_IMMEDIATES = 3 };
    const unsigned first = take(reader);
    const unsigned map = *opcode == SHORT_VEX ? 1 : first & FIELD;
    reader->rex = (~first >> REX_SHIFT) & (*opcode == SHORT_VEX ? REX_R : REX_R | REX_X | REX_B);
    reader->length += (*opcode != SHORT_VEX) + (*opcode == EVEX);
    *opcode = take(reader);
    if (map == 1)
        return second_map[*opcode];
    return map == MAP_WITH_IMMEDIATES ? 'B' : 'm';
}

static void take_operands(struct reader *reader, struct x86_instruction *decoded)
{
    enum { UNDISPLACED, DISPLACED_8, DISPLACED_32, DIRECT };
    const unsigned modrm = take(reader);
    const unsigned mode = modrm >> TOP_SHIFT;
    decoded->reg = extend(reader, modrm >> MIDDLE_SHIFT, REX_R);
    if (mode == DIRECT) {
        decoded->operand = extend(reader, modrm, REX_B);
        return;
    }
    /* The numbers of these two registers stand for "see the next byte" and for "none". */
    const bool has_sib = (modrm & FIELD) == X86_RSP;
    const unsigned address = has_sib ? take(reader) : modrm;
    const bool has_index = has_sib && extend(reader, address >> MIDDLE_SHIFT, REX_X) != X86_RSP;
    const bool has_base = mode != UNDISPLACED || (address & FIELD) != X86_RBP;
    if (has_base && !has_index)
        decoded->base = extend(reader, address, REX_B);
    decoded->displacement = take_signed(
        reader, mode == DISPLACED_32 || !has_base ? sizeof(int32_t) : mode == DISPLACED_8);
}

static unsigned immediate_size(const struct reader *reader, const struct x86_instruction *decoded,
                               char form)
{
    const bool is_test = (decoded->reg & FIELD) <= 1;
    if (strchr("bB4", form) || (form == 't' && is_test))
        return sizeof(int8_t);
    if (form == 'a' || (form == 'v' && decoded->is_wide))
        return sizeof(int64_t);
    if (strchr("zZv", form) || (form == 'T' && is_test))
        return reader->is_narrow && !decoded->is_wide ? sizeof(int16_t) : sizeof(int32_t);
    return form == 'd' ? sizeof(int32_t) : 0;
}

bool x86_decode(const uint8_t bytes[X86_LONGEST], struct x86_instruction *decoded)
{
    struct reader reader = {.bytes = bytes};
    unsigned opcode = take(&reader);
    for (; first_map[opcode] == 'p' || first_map[opcode] == 'r'; opcode = take(&reader)) {
        reader.rex = first_map[opcode] == 'r' ? opcode : 0;
        reader.is_narrow |= opcode == NARROWING_PREFIX;
    }
    *decoded = (struct x86_instruction){.reg = X86_NONE, .operand = X86_NONE, .base = X86_NONE};
    char form = first_map[opcode];
    if (form == 'V') {
        form = take_vector_prefix(&reader, &opcode);
        decoded->is_vector = true;
        decoded->opcode = X86_ESCAPE;
    } else if (form == 'e') {
        opcode = take(&reader);
        form = second_map[opcode];
        decoded->is_vector = vector_rows[opcode >> ROW_SHIFT] == 'v';
        decoded->opcode = X86_ESCAPE;
    }
    decoded->opcode |= opcode;
    decoded->is_wide = reader.rex & REX_W;
    decoded->named = extend(&reader, opcode, REX_B);
    if (form == '3' || form == '4')
        take(&reader);
    if (strchr("mBZtT34", form))
        take_operands(&reader, decoded);
    decoded->immediate = take_signed(&reader, immediate_size(&reader, decoded, form));
    decoded->length = reader.length;
    return form != 'x' && reader.length <= X86_LONGEST;
}

#include <kit/x86.h>

#include <kit/memory.h>

/*
 * What follows each opcode, sixteen to a row as in the manuals' opcode maps:
 *
 *     .  nothing     m  ModRM         p  a prefix       x  not decoded
 *     b  1 byte      B  ModRM and b   r  a REX prefix   e  the second map
 *     z  2 or 4      Z  ModRM and z   d  4 bytes        V  a VEX or EVEX prefix
 *     v  2, 4 or 8   a  an address    t, T  ModRM, and b or z for TEST alone
 *     3, 4  a third byte of opcode, then m or B       E  ModRM, but only after an EVEX prefix
 */
// clang-format off
static const uint8_t first_map[] =
    "mmmmbzxxmmmmbzxe" "mmmmbzxxmmmmbzxx" "mmmmbzpxmmmmbzpx" "mmmmbzpxmmmmbzpx"
    "rrrrrrrrrrrrrrrr" "................" "xxVmppppzZbBxxxx" "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmm" "..........x....." "aaaa....bz......" "bbbbbbbbvvvvvvvv"
    "BBx.VVBZx.xxxxxx" "mmmmxxx.mmmmmmmm" "xxxbxxxxddxbxxxx" "pxppx.tT..xx..mm";
static const uint8_t second_map[] =
    "mmmmx.xxxxxxxmxx" "mmmmmmmmmmmmmmmm" "xxxxxxxxmmmmmmmm" "x.xxxxxx3x4xxxxx"
    "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.EEEEmmmm"
    "dddddddddddddddd" "mmmmmmmmmmmmmmmm" "xx.mBmxxxxxmBmmm" "mmmmmmmmmxBmmmmm"
    "mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmx";
/* The rows of the second map that work on vectors. */
static const char vector_rows[] = ".vvv.vvv.....vvv";
// clang-format on

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };
enum { OPERAND_SIZE_PREFIX = 0x66, ADDRESS_SIZE_PREFIX = 0x67 };
enum { FIELD = 7, HIGH_REGISTERS = 8, MIDDLE_SHIFT = 3, ROW_SHIFT = 4, TOP_SHIFT = 6 };

struct reader {
    const uint8_t *bytes;
    unsigned length; /* may run past the end, which is checked once */
    unsigned rex;
    bool is_narrow;
    bool has_narrow_address;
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
    return pps_extend_sign(value, size);
}

static int extend(const struct reader *reader, unsigned field, unsigned rex_bit)
{
    return (int)(field & FIELD) + (reader->rex & rex_bit ? HIGH_REGISTERS : 0);
}

/* These two take the rest of the opcode, and return its form. */

static int take_escaped(struct reader *reader, struct x86_instruction *decoded)
{
    const unsigned second = take(reader);
    const int form = second_map[second];
    decoded->is_vector = vector_rows[second >> ROW_SHIFT] == 'v';
    decoded->opcode = X86_SECOND_MAP | second;
    if (form != '3' && form != '4')
        return form == 'E' ? 'x' : form;
    decoded->opcode = decoded->opcode << CHAR_BIT | take(reader);
    return form == '3' ? 'm' : 'B';
}

static int take_vector(struct reader *reader, struct x86_instruction *decoded)
{
    enum { SHORT_VEX = 0xc5, EVEX = 0x62, REX_SHIFT = 5, VEX_MAP_BITS = 0x1f };
    static const unsigned maps[] = {0, X86_SECOND_MAP, X86_THIRD_MAP, X86_FOURTH_MAP};
    const bool is_short = decoded->opcode == SHORT_VEX;
    const bool is_evex = decoded->opcode == EVEX;
    const unsigned first = take(reader);
    const unsigned number = is_short ? 1 : first & (is_evex ? FIELD : VEX_MAP_BITS);
    const unsigned map = number < PPS_COUNT(maps) ? maps[number] : 0;
    reader->rex = (~first >> REX_SHIFT) & (is_short ? REX_R : REX_R | REX_X | REX_B);
    reader->length += !is_short + is_evex;
    const unsigned last = take(reader);
    decoded->is_vector = true;
    decoded->opcode = map | last;
    if (map != X86_SECOND_MAP)
        return map == X86_THIRD_MAP ? 'm' : map == X86_FOURTH_MAP ? 'B' : 'x';
    const int form = second_map[last];
    return form == 'E' && is_evex ? 'm' : strchr("mB.", form) ? form : 'x';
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
    decoded->is_pc_relative = !has_base && !has_sib;
    if (has_base && !has_index)
        decoded->base = extend(reader, address, REX_B);
    decoded->displacement = take_signed(
        reader, mode == DISPLACED_32 || !has_base ? sizeof(int32_t) : mode == DISPLACED_8);
}

static unsigned immediate_size(const struct reader *reader, const struct x86_instruction *decoded,
                               int form)
{
    const bool is_test = (decoded->reg & FIELD) <= X86_LAST_TEST;
    if (strchr("bB", form) || (form == 't' && is_test))
        return sizeof(int8_t);
    if (form == 'a')
        return reader->has_narrow_address ? sizeof(int32_t) : sizeof(int64_t);
    if (form == 'v' && decoded->is_wide)
        return sizeof(int64_t);
    if (strchr("zZv", form) || (form == 'T' && is_test))
        return reader->is_narrow && !decoded->is_wide ? sizeof(int16_t) : sizeof(int32_t);
    return form == 'd' ? sizeof(int32_t) : 0;
}

bool pps_x86_decode(const uint8_t bytes[X86_LONGEST], struct x86_instruction *decoded)
{
    struct reader reader = {.bytes = bytes};
    unsigned opcode = take(&reader);
    for (; first_map[opcode] == 'p' || first_map[opcode] == 'r'; opcode = take(&reader)) {
        reader.rex = first_map[opcode] == 'r' ? opcode : 0;
        reader.is_narrow |= opcode == OPERAND_SIZE_PREFIX;
        reader.has_narrow_address |= opcode == ADDRESS_SIZE_PREFIX;
    }
    *decoded = (struct x86_instruction){
        .opcode = opcode, .reg = X86_NONE, .operand = X86_NONE, .base = X86_NONE};
    int form = first_map[opcode];
    if (form == 'V')
        form = take_vector(&reader, decoded);
    else if (form == 'e')
        form = take_escaped(&reader, decoded);
    decoded->is_wide = reader.rex & REX_W;
    decoded->named = extend(&reader, decoded->opcode, REX_B);
    if (strchr("mBZtT", form))
        take_operands(&reader, decoded);
    decoded->immediate = take_signed(&reader, immediate_size(&reader, decoded, form));
    decoded->length = reader.length;
    /* With any other extension, it is AMD's XOP prefix. */
    const bool is_xop = opcode == X86_POP_TO_MEMORY && (decoded->reg & FIELD);
    return form != 'x' && !is_xop && reader.length <= X86_LONGEST;
}

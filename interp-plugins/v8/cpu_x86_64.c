#include "v8/cpu.h"

#include <string.h>

enum {
    PUSH_RBP = 0x55,
    RET = 0xc3,
    RET_AND_POP = 0xc2,
    CALL_RELATIVE = 0xe8,
    CALL_RELATIVE_SIZE = 5,

    /* An indirect call is this opcode, a ModRM byte that selects "call", and an operand. */
    INDIRECT = 0xff,
    MODRM_OPERATION = 0x38,
    MODRM_CALL = 0x10,
    MODRM_MODE_SHIFT = 6,
    MODRM_BASE = 7,
    MODE_REGISTER = 3,
    BASE_INDEXED = 4,
    BASE_RIP = 5,
    LONGEST_CALL = 7,
};

bool v8_cpu_is_tested(int32_t major, int32_t minor)
{
    (void)major, (void)minor;
    return true;
}

enum v8_stack_top v8_stack_top_at(struct pps_host *host, uint64_t pc)
{
    /* mov rbp, rsp has two encodings, and V8 uses both. */
    static const uint8_t set_frame_pointer[][3] = {{0x48, 0x89, 0xe5}, {0x48, 0x8b, 0xec}};
    uint8_t next[sizeof *set_frame_pointer];
    if (!host->read(host, pc, next, sizeof next))
        return V8_TOP_UNKNOWN;
    if (next[0] == PUSH_RBP || next[0] == RET || next[0] == RET_AND_POP)
        return V8_TOP_RETURN_ADDRESS;
    if (memcmp(next, set_frame_pointer[0], sizeof next) == 0 ||
        memcmp(next, set_frame_pointer[1], sizeof next) == 0)
        return V8_TOP_SAVED_FRAME_POINTER;
    return V8_TOP_UNKNOWN;
}

bool v8_frameless_return(struct pps_host *host, const struct pps_registers *registers,
                         struct v8_return *back)
{
    back->sp = registers->value[PPS_REG_SP] + sizeof back->pc;
    return pps_read_u64(host, registers->value[PPS_REG_SP], &back->pc);
}

static size_t indirect_call_size(uint8_t modrm)
{
    static const uint8_t displacement_size[] = {0, 1, 4};
    const unsigned mode = modrm >> MODRM_MODE_SHIFT;
    const unsigned base = modrm & MODRM_BASE;
    if (mode == MODE_REGISTER)
        return 2;
    if (mode == 0 && base == BASE_RIP)
        return 2 + sizeof(int32_t);
    return 2 + (base == BASE_INDEXED) + displacement_size[mode];
}

bool v8_follows_call(struct pps_host *host, uint64_t address, uint64_t *target)
{
    const struct pps_mapping *mapping = host->mapping_at(host, address);
    uint8_t before[LONGEST_CALL];
    const uint8_t *end = before + sizeof before;
    *target = 0;
    if (!mapping || !(mapping->access & PPS_MAP_EXECUTE) ||
        !host->read(host, address - sizeof before, before, sizeof before))
        return false;

    if (end[-CALL_RELATIVE_SIZE] == CALL_RELATIVE) {
        int32_t distance;
        memcpy(&distance, end - sizeof distance, sizeof distance);
        *target = address + distance;
        return true;
    }
    for (const uint8_t *call = before; call + 1 < end; call++) {
        if (call[0] == INDIRECT && (call[1] & MODRM_OPERATION) == MODRM_CALL &&
            indirect_call_size(call[1]) == (size_t)(end - call))
            return true;
    }
    return false;
}

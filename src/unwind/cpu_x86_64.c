#include "unwind/cpu.h"

#include <sys/ucontext.h>

enum { RAX, RBX = 3, R12 = 12, R13, R14, R15, WORD = sizeof(uint64_t) };

#define BIT(number) (UINT64_C(1) << (number))

const uint64_t cpu_preserved_registers =
    BIT(RBX) | BIT(PPS_REG_FP) | BIT(PPS_REG_SP) | BIT(R12) | BIT(R13) | BIT(R14) | BIT(R15);
const unsigned cpu_link_register = PPS_REG_COUNT;
const bool cpu_frames_end_in_record = true;

/* Instructions, as strings of bytes. */
static const char signal_return[] =
    "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05";                    /* mov $15,%rax; syscall */
static const char test_call_result[] = "\x0f\x05\x48\x85\xc0"; /* syscall; test %rax,%rax */
static const char return_unless_zero[] = "\x74\x01\xc3";
static const char endbr64[] = "\xf3\x0f\x1e\xfa";
static const char push_rbp[] = "\x55";
static const char set_rbp[] = "\x48\x89\xe5";
static const char set_rbp_reversed[] = "\x48\x8b\xec";
static const char set_rsp_from_rbx[] = "\x48\x89\xdc";
static const char ret[] = "\xc3";
static const char bnd_prefix[] = "\xf2";
static const char jump_via_slot[] = "\xff\x25";
static const char call_via_slot[] = "\xff\x15";
static const char call_relative[] = "\xe8";

enum {
    GROUP_5 = 0xff, /* the opcode of indirect calls, among others */
    GROUP_5_CALL = 2,
    LONGEST_CALL = 7,
    SYSCALL_LENGTH = 2,
    SHORT_JUMP_LENGTH = 2,
    /* How far past its entry a function without a frame is believed to reach. */
    FRAMELESS_REACH = 4096,
};

#define LENGTH(instruction) (sizeof(instruction) - 1)
#define MATCHES(code, instruction) (memcmp(code, instruction, LENGTH(instruction)) == 0)
#define IS_AT(modules, address, instruction)                                                       \
    is_at(modules, address, instruction, LENGTH(instruction))

static bool is_at(const struct modules *modules, uint64_t address, const char *bytes, size_t length)
{
    char code[sizeof signal_return];
    return modules_read_constant(modules, address, code, length) &&
           memcmp(code, bytes, length) == 0;
}

uint64_t cpu_strip_return_address(const struct modules *modules, uint64_t address)
{
    (void)modules;
    return address;
}

bool cpu_is_signal_return(const struct modules *modules, uint64_t pc)
{
    return IS_AT(modules, pc, signal_return);
}

bool cpu_is_context_start(const struct modules *modules, uint64_t pc)
{
    const uint64_t first = pc + (IS_AT(modules, pc, endbr64) ? LENGTH(endbr64) : 0);
    return IS_AT(modules, first, set_rsp_from_rbx) && !cpu_call_before(modules, pc).is_call;
}

/* glibc's clone and clone3 jump away on an error, and then return in the parent alone. */
bool cpu_is_newborn(const struct step *step)
{
    const struct pps_registers *registers = step->registers;
    const uint64_t call = registers->value[PPS_REG_PC] - SYSCALL_LENGTH;
    return pps_register_known(registers, RAX) && registers->value[RAX] == 0 &&
           IS_AT(step->modules, call, test_call_result) &&
           IS_AT(step->modules, call + LENGTH(test_call_result) + SHORT_JUMP_LENGTH,
                 return_unless_zero);
}

enum step_result cpu_step_signal_return(struct step *step)
{
    static const int saved_as[PPS_REG_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    gregset_t saved;
    step->fault = step->registers->value[PPS_REG_SP] + offsetof(ucontext_t, uc_mcontext.gregs);
    if (!target_read(step->modules->target, step->fault, saved, sizeof saved))
        return STEP_UNREADABLE;
    for (unsigned number = 0; number < PPS_REG_COUNT; number++)
        pps_register_set(&step->caller, number, (uint64_t)saved[saved_as[number]]);
    return STEP_DONE;
}

static enum step_result return_through(struct step *step, uint64_t slot)
{
    uint64_t address;
    if (!step_read(step, slot, &address))
        return STEP_UNREADABLE;
    pps_register_set(&step->caller, PPS_REG_PC, address);
    pps_register_set(&step->caller, PPS_REG_SP, slot + WORD);
    return STEP_DONE;
}

enum step_result cpu_step_from_entry(struct step *step)
{
    return return_through(step, step->registers->value[PPS_REG_SP]);
}

enum step_result cpu_step_frameless(struct step *step)
{
    const struct modules *modules = step->modules;
    const uint64_t pc = step->registers->value[PPS_REG_PC];
    const uint64_t sp = step->registers->value[PPS_REG_SP];
    if (IS_AT(modules, pc, set_rbp) || IS_AT(modules, pc, set_rbp_reversed))
        return return_through(step, sp + WORD);
    if (IS_AT(modules, pc, ret))
        return return_through(step, sp);

    uint64_t top;
    if (!step_read(step, sp, &top))
        return STEP_NO_RULE;
    const struct call_site site = cpu_call_before(modules, top);
    const bool at_entry = IS_AT(modules, pc, endbr64) || IS_AT(modules, pc, push_rbp);
    const bool called_here = site.callee && pc - site.callee < FRAMELESS_REACH;
    return site.is_call && (at_entry || called_here) ? return_through(step, sp) : STEP_NO_RULE;
}

static uint64_t displaced(uint64_t next_instruction, const unsigned char *displacement)
{
    int32_t distance;
    memcpy(&distance, displacement, sizeof distance);
    return next_instruction + (uint64_t)(int64_t)distance;
}

static uint64_t slot_content(const struct modules *modules, uint64_t slot)
{
    uint64_t content;
    return target_read(modules->target, slot, &content, sizeof content) ? content : 0;
}

static uint64_t through_plt(const struct modules *modules, uint64_t entry)
{
    uint64_t jump = entry;
    jump += IS_AT(modules, jump, endbr64) ? LENGTH(endbr64) : 0;
    jump += IS_AT(modules, jump, bnd_prefix) ? LENGTH(bnd_prefix) : 0;
    unsigned char code[LENGTH(jump_via_slot) + sizeof(int32_t)];
    if (!modules_read_constant(modules, jump, code, sizeof code))
        return 0;
    if (!MATCHES(code, jump_via_slot))
        return entry;
    return slot_content(modules, displaced(jump + sizeof code, code + LENGTH(jump_via_slot)));
}

/* The length of an indirect call from its opcode on, or 0 if it is none. */
static size_t indirect_call_length(const unsigned char *code, size_t available)
{
    enum { INDIRECT, DISPLACED_8, DISPLACED_32, REGISTER };
    enum { SCALED = 4, NO_BASE = 5, FIELD = 7, MODE_SHIFT = 6, KIND_SHIFT = 3 };
    if (code[0] != GROUP_5 || (code[1] >> KIND_SHIFT & FIELD) != GROUP_5_CALL)
        return 0;
    const int mode = code[1] >> MODE_SHIFT;
    const bool scaled = mode != REGISTER && (code[1] & FIELD) == SCALED;
    if (scaled && available < 3)
        return 0;
    const bool absolute = mode == INDIRECT && (code[scaled ? 2 : 1] & FIELD) == NO_BASE;
    return 2 + scaled + (mode == DISPLACED_8) +
           (mode == DISPLACED_32 || absolute) * sizeof(int32_t);
}

struct call_site cpu_call_before(const struct modules *modules, uint64_t return_address)
{
    const struct mapping *mapping = mapping_at(&modules->target->mappings, return_address - 1);
    if (!mapping || !(mapping->range.access & PPS_MAP_EXECUTE))
        return (struct call_site){0};
    unsigned char code[LONGEST_CALL] = {0};
    const size_t size = MIN(sizeof code, return_address - mapping->range.start);
    unsigned char *end = code + sizeof code;
    if (!modules_read_constant(modules, return_address - size, end - size, size))
        return (struct call_site){0};

    const unsigned char *displacement = end - sizeof(int32_t);
    const uint64_t operand = displaced(return_address, displacement);
    if (MATCHES(displacement - LENGTH(call_relative), call_relative)) {
        const uint64_t callee = through_plt(modules, operand);
        if (callee)
            return (struct call_site){true, callee};
    }
    if (MATCHES(displacement - LENGTH(call_via_slot), call_via_slot))
        return (struct call_site){true, slot_content(modules, operand)};
    for (size_t length = 2; length <= sizeof code; length++) {
        if (indirect_call_length(end - length, length) == length)
            return (struct call_site){.is_call = true};
    }
    return (struct call_site){0};
}

#include "unwind/cpu.h"

#include "unwind/code_x86_64.h"

#include <sys/ucontext.h>

enum { RAX, RBX = 3, R12 = 12, R13, R14, R15, WORD = sizeof(uint64_t) };

#define BIT(number) (UINT64_C(1) << (number))

const uint64_t cpu_preserved_registers =
    BIT(RBX) | BIT(PPS_REG_FP) | BIT(PPS_REG_SP) | BIT(R12) | BIT(R13) | BIT(R14) | BIT(R15);
const unsigned cpu_link_register = PPS_REG_COUNT;
const bool cpu_frames_end_in_record = true;

/* Code that is known by heart, as strings of bytes. */
static const char signal_return[] =
    "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05";                    /* mov $15,%rax; syscall */
static const char test_call_result[] = "\x0f\x05\x48\x85\xc0"; /* syscall; test %rax,%rax */
static const char return_unless_zero[] = "\x74\x01\xc3";
static const char endbr64[] = "\xf3\x0f\x1e\xfa";
static const char set_rsp_from_rbx[] = "\x48\x89\xdc";

enum {
    LONGEST_CALL = 7, /* without prefixes */
    SYSCALL_LENGTH = 2,
    SHORT_JUMP_LENGTH = 2,
    /* How far past its entry a function without a frame is believed to reach. */
    FRAMELESS_REACH = 4096,
};

#define LENGTH(instruction) (sizeof(instruction) - 1)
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

static bool sets_frame_pointer(const struct x86_instruction *next)
{
    return next->is_wide &&
           ((next->opcode == X86_STORE && next->reg == X86_RSP && next->operand == X86_RBP) ||
            (next->opcode == X86_LOAD && next->reg == X86_RBP && next->operand == X86_RSP));
}

enum step_result cpu_step_frameless(struct step *step)
{
    const struct modules *modules = step->modules;
    const uint64_t pc = step->registers->value[PPS_REG_PC];
    const uint64_t sp = step->registers->value[PPS_REG_SP];
    struct x86_instruction next;
    if (!instruction_at(modules, pc, &next))
        next = (struct x86_instruction){0};
    if (sets_frame_pointer(&next))
        return return_through(step, sp + WORD);
    if (next.opcode == X86_RETURN)
        return return_through(step, sp);

    uint64_t top;
    if (!step_read(step, sp, &top))
        return STEP_NO_RULE;
    const struct call_site site = cpu_call_before(modules, top);
    const bool at_entry =
        IS_AT(modules, pc, endbr64) || (next.opcode == X86_PUSH + X86_RBP && next.named == X86_RBP);
    const bool called_here = site.callee && pc - site.callee < FRAMELESS_REACH;
    return site.is_call && (at_entry || called_here) ? return_through(step, sp) : STEP_NO_RULE;
}

/* Where an indirect call or jump leads, if it goes by a slot at a fixed place; otherwise 0. */
static uint64_t through_slot(const struct modules *modules, const struct x86_instruction *decoded,
                             uint64_t end)
{
    uint64_t content;
    return decoded->is_pc_relative &&
                   target_read(modules->target, end + (uint64_t)decoded->displacement, &content,
                               sizeof content)
               ? content
               : 0;
}

static uint64_t through_plt(const struct modules *modules, uint64_t entry)
{
    const uint64_t first = entry + (IS_AT(modules, entry, endbr64) ? LENGTH(endbr64) : 0);
    unsigned char byte;
    if (!modules_read_constant(modules, first, &byte, sizeof byte))
        return 0;
    struct x86_instruction jump;
    if (instruction_at(modules, first, &jump) && jump.opcode == X86_INDIRECT &&
        jump.reg == X86_INDIRECT_JUMP && jump.is_pc_relative)
        return through_slot(modules, &jump, first + jump.length);
    return entry;
}

/* Code cannot be decoded backwards, so each length is tried; first those that name the callee. */
struct call_site cpu_call_before(const struct modules *modules, uint64_t return_address)
{
    static const uint8_t lengths[] = {5, 6, 2, 3, 4, LONGEST_CALL};
    const struct mapping *mapping = mapping_at(&modules->target->mappings, return_address - 1);
    if (!mapping || !(mapping->range.access & PPS_MAP_EXECUTE))
        return (struct call_site){0};
    unsigned char code[LONGEST_CALL + X86_LONGEST] = {0};
    const size_t size = MIN(LONGEST_CALL, return_address - mapping->range.start);
    unsigned char *end = code + LONGEST_CALL;
    if (!modules_read_constant(modules, return_address - size, end - size, size))
        return (struct call_site){0};

    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        const unsigned char *start = end - lengths[i];
        struct x86_instruction call;
        if ((*start != X86_CALL && *start != X86_INDIRECT) || !pps_x86_decode(start, &call) ||
            call.length != lengths[i] || !pps_x86_is_call(&call))
            continue;
        if (call.opcode == X86_INDIRECT)
            return (struct call_site){true, through_slot(modules, &call, return_address)};
        const uint64_t callee = through_plt(modules, return_address + (uint64_t)call.immediate);
        if (callee)
            return (struct call_site){true, callee};
    }
    return (struct call_site){0};
}

#include "unwind/cpu.h"

#include <signal.h>
#include <sys/ucontext.h>

typedef uint32_t instruction;

enum { FIRST_PRESERVED = 19, WORD = sizeof(uint64_t) };

#define BIT(number) (UINT64_C(1) << (number))

const uint64_t cpu_preserved_registers = (BIT(PPS_REG_LR) - BIT(FIRST_PRESERVED)) | BIT(PPS_REG_SP);
const unsigned cpu_link_register = PPS_REG_LR;
const bool cpu_frames_end_in_record = false;

/* The instructions that have these bits, less their operands. */
struct form {
    instruction mask, bits;
};

static const struct form choose_sigreturn = {0xffffffff, 0xd2801168}; /* mov x8, #139 */
static const struct form supervisor_call = {0xffffffff, 0xd4000001};  /* svc #0 */
static const struct form call_relative = {0xfc000000, 0x94000000};    /* bl */
static const struct form call_register = {0xfefff000, 0xd63f0000};    /* blr, blraa, ... */
static const struct form landing_pad = {0xffffffff, 0xd503245f};      /* bti c */
static const struct form plt_page = {0x9f00001f, 0x90000010};         /* adrp x16, ... */
static const struct form plt_load = {0xffc003ff, 0xf9400211};         /* ldr x17, [x16, ...] */

/* Before each of these the return address is in the link register, and no record of it is in use.
 */
static const struct form outside_frame[] = {
    {0xffffffff, 0xd503245f}, /* bti c */
    {0xffffff3f, 0xd503233f}, /* paciasp, pacibsp, autiasp, autibsp */
    {0xffc07fff, 0xa9807bfd}, /* stp x29, x30, [sp, ...]! */
    {0xffffffff, 0x910003fd}, /* mov x29, sp */
    {0xffffffff, 0xd65f03c0}, /* ret */
};

struct field {
    unsigned shift, width;
};

static const struct field call_distance = {0, 26};
static const struct field page_low = {29, 2};
static const struct field page_high = {5, 19};
static const struct field load_offset = {10, 12};

enum {
    PAGE_SHIFT = 12,
    PLT_ENTRY_SIZE = 4 * sizeof(instruction),
    /* How far past its entry a function without a frame is believed to reach. */
    FRAMELESS_REACH = 4096,
};

static uint64_t unsigned_field(instruction code, struct field field)
{
    return (code >> field.shift) & (BIT(field.width) - 1);
}

static uint64_t signed_field(instruction code, struct field field)
{
    return (unsigned_field(code, field) ^ BIT(field.width - 1)) - BIT(field.width - 1);
}

static bool has_form(instruction code, struct form form)
{
    return (code & form.mask) == form.bits;
}

/* 0, which is no instruction, where none can be read. */
static instruction fetch(const struct modules *modules, uint64_t address)
{
    instruction code;
    return address % sizeof code == 0 && modules_read_constant(modules, address, &code, sizeof code)
               ? code
               : 0;
}

/* A signature takes the bits that no address needs. How many those are depends on the kernel, which
 * puts the main stack at the very top. */
uint64_t cpu_strip_return_address(const struct modules *modules, uint64_t address)
{
    const mapping_array *mappings = &modules->target->mappings;
    const uint64_t highest = mappings->count ? mappings->items[mappings->count - 1].range.start : 0;
    return highest ? address & (UINT64_MAX >> __builtin_clzll(highest)) : address;
}

bool cpu_is_context_start(const struct modules *modules, uint64_t pc)
{
    (void)modules, (void)pc;
    return false;
}

bool cpu_is_newborn(const struct step *step)
{
    (void)step;
    return false;
}

bool cpu_is_signal_return(const struct modules *modules, uint64_t pc)
{
    return has_form(fetch(modules, pc), choose_sigreturn) &&
           has_form(fetch(modules, pc + sizeof(instruction)), supervisor_call);
}

enum step_result cpu_step_signal_return(struct step *step)
{
    /* The kernel saves x0 to x30, sp and pc, which is the order of their DWARF numbers. */
    step->fault = step->registers->value[PPS_REG_SP] + sizeof(siginfo_t) +
                  offsetof(ucontext_t, uc_mcontext.regs);
    if (!target_read(step->modules->target, step->fault, step->caller.value,
                     sizeof step->caller.value))
        return STEP_UNREADABLE;
    step->caller.known = BIT(PPS_REG_COUNT) - 1;
    return STEP_DONE;
}

enum step_result cpu_step_from_entry(struct step *step)
{
    if (!pps_register_known(step->registers, PPS_REG_LR))
        return STEP_NEEDS_LINK_REGISTER;
    pps_register_set(&step->caller, PPS_REG_PC, step->registers->value[PPS_REG_LR]);
    pps_register_set(&step->caller, PPS_REG_SP, step->registers->value[PPS_REG_SP]);
    return STEP_DONE;
}

/* The slot that a PLT entry jumps through, or 0 if there is no entry at the address. */
static uint64_t plt_slot(const struct modules *modules, uint64_t entry)
{
    entry += has_form(fetch(modules, entry), landing_pad) ? sizeof(instruction) : 0;
    const instruction page = fetch(modules, entry);
    const instruction load = fetch(modules, entry + sizeof page);
    if (!has_form(page, plt_page) || !has_form(load, plt_load))
        return 0;
    const uint64_t pages =
        signed_field(page, page_high) << page_low.width | unsigned_field(page, page_low);
    return (((entry >> PAGE_SHIFT) + pages) << PAGE_SHIFT) +
           unsigned_field(load, load_offset) * WORD;
}

static bool is_outside_frame(const struct modules *modules, uint64_t pc)
{
    const instruction next = fetch(modules, pc);
    bool outside = false;
    for (size_t i = 0; i < COUNT_OF(outside_frame); i++)
        outside |= has_form(next, outside_frame[i]);
    /* Linkers write no unwind tables for the PLT. */
    for (uint64_t back = 0; back < PLT_ENTRY_SIZE; back += sizeof next)
        outside |= plt_slot(modules, pc - back) != 0;
    return outside;
}

enum step_result cpu_step_frameless(struct step *step)
{
    const struct modules *modules = step->modules;
    const struct pps_registers *registers = step->registers;
    if (!pps_register_known(registers, PPS_REG_LR))
        return STEP_NO_RULE;
    const uint64_t pc = registers->value[PPS_REG_PC];
    const uint64_t link = cpu_strip_return_address(modules, registers->value[PPS_REG_LR]);
    const struct call_site site = cpu_call_before(modules, link);
    if (!site.is_call)
        return STEP_NO_RULE;
    if (is_outside_frame(modules, pc))
        return cpu_step_from_entry(step);

    uint64_t saved;
    if (step_read(step, registers->value[PPS_REG_FP] + WORD, &saved) &&
        cpu_strip_return_address(modules, saved) == link)
        return STEP_NO_RULE;
    /* After a call of its own, the link register points into the function itself. */
    const mapping_array *mappings = &modules->target->mappings;
    const bool called_from_afar =
        mapping_at(mappings, link) != mapping_at(mappings, pc) ||
        (site.callee && pc - site.callee < FRAMELESS_REACH && link < site.callee);
    return called_from_afar ? cpu_step_from_entry(step) : STEP_NO_RULE;
}

struct call_site cpu_call_before(const struct modules *modules, uint64_t return_address)
{
    const uint64_t address = return_address - sizeof(instruction);
    const struct mapping *mapping = mapping_at(&modules->target->mappings, address);
    if (!mapping || !(mapping->range.access & PPS_MAP_EXECUTE))
        return (struct call_site){0};
    const instruction call = fetch(modules, address);
    if (!has_form(call, call_relative))
        return (struct call_site){.is_call = has_form(call, call_register)};

    uint64_t callee = address + signed_field(call, call_distance) * sizeof call;
    const uint64_t slot = plt_slot(modules, callee);
    if (slot && !target_read(modules->target, slot, &callee, sizeof callee))
        callee = 0;
    return (struct call_site){true, callee};
}

#include "unwind/debug_frame.h"

#include "elf/debug_file.h"
#include "unwind/cpu.h"

enum { LIBDW_SCRATCH_OPERATIONS = 3 };

static Dwarf_Frame *rule_in(const struct libdw *dw, Dwarf_CFI *tables, uint64_t address)
{
    Dwarf_Frame *rule;
    return tables && dw->dwarf_cfi_addrframe(tables, address, &rule) == 0 ? rule : NULL;
}

Dwarf_Frame *debug_frame_find_rule(const struct modules *modules, uint64_t address,
                                   bool try_eh_frame)
{
    const struct module_address place = modules_locate(modules, address);
    struct elf_file *file = place_file(place);
    if (!file)
        return NULL;
    struct error ignored;
    const struct libdw *dw = try_eh_frame ? libdw_load(&ignored) : NULL;
    if (dw && !file->eh_frame)
        file->eh_frame = dw->dwarf_getcfi_elf(file->elf);
    Dwarf_Frame *rule = dw ? rule_in(dw, file->eh_frame, place.in_file) : NULL;

    Dwarf *dwarf = rule ? NULL : debug_file_dwarf_at_hand(modules, place.module);
    if (!dwarf)
        return rule;
    dw = libdw_load(&ignored);
    return rule_in(dw, dw->dwarf_getcfi(dwarf), place.in_file);
}

static enum step_result register_value(const struct step *step, uint64_t number, uint64_t *value)
{
    if (number >= PPS_REG_COUNT)
        return STEP_FAILED;
    *value = step->registers->value[number];
    return pps_register_known(step->registers, (unsigned)number)
               ? STEP_DONE
               : step_lacks_register((unsigned)number);
}

/* libdw gives each rule as an expression but has no call to evaluate one. This covers what
 * compilers write: a register or the frame address, offsets from it, and loads. */
static enum step_result evaluate(struct step *step, const Dwarf_Op *operations, size_t count,
                                 uint64_t frame_address, bool is_location, uint64_t *value)
{
    enum step_result result = STEP_DONE;
    for (const Dwarf_Op *op = operations; op < operations + count && result == STEP_DONE; op++) {
        if (op->atom == DW_OP_call_frame_cfa) {
            *value = frame_address;
        } else if (op->atom == DW_OP_plus_uconst) {
            *value += op->number;
        } else if (op->atom == DW_OP_deref) {
            result = step_read(step, *value, value) ? STEP_DONE : STEP_UNREADABLE;
        } else if (op->atom == DW_OP_stack_value) {
            is_location = false;
        } else if (op->atom == DW_OP_regx) {
            result = register_value(step, op->number, value);
            is_location = false;
        } else if (op->atom == DW_OP_bregx) {
            result = register_value(step, op->number, value);
            *value += op->number2;
        } else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
            result = register_value(step, op->atom - (uint64_t)DW_OP_breg0, value);
            *value += op->number;
        } else {
            result = STEP_FAILED;
        }
    }
    if (result == STEP_DONE && is_location && !step_read(step, *value, value))
        return STEP_UNREADABLE;
    return result;
}

/* STEP_OUTERMOST stands for a register that is undefined in the caller. */
static enum step_result recover(const struct libdw *dw, Dwarf_Frame *rule, struct step *step,
                                int number, uint64_t frame_address, uint64_t *value)
{
    Dwarf_Op scratch[LIBDW_SCRATCH_OPERATIONS];
    Dwarf_Op *operations;
    size_t count;
    if (dw->dwarf_frame_register(rule, number, scratch, &operations, &count) != 0)
        return STEP_FAILED;
    if (count)
        return evaluate(step, operations, count, frame_address, true, value);
    return operations ? STEP_OUTERMOST : register_value(step, (uint64_t)number, value);
}

enum step_result debug_frame_step(Dwarf_Frame *rule, struct step *step)
{
    struct error ignored;
    const struct libdw *dw = libdw_load(&ignored);
    Dwarf_Op *operations;
    size_t count;
    uint64_t frame_address = 0;
    uint64_t value = 0;
    if (dw->dwarf_frame_cfa(rule, &operations, &count) != 0 || !count)
        return STEP_FAILED;
    enum step_result result = evaluate(step, operations, count, 0, false, &frame_address);
    if (result == STEP_DONE)
        result = recover(dw, rule, step, dw->dwarf_frame_info(rule, NULL, NULL, NULL),
                         frame_address, &value);
    if (result != STEP_DONE)
        return result;
    pps_register_set(&step->caller, PPS_REG_PC, value);

    for (uint64_t left = cpu_preserved_registers; left; left &= left - 1) {
        const int number = __builtin_ctzll(left);
        /* libdw calls some registers undefined that the ABI preserves; they keep their value. */
        result = recover(dw, rule, step, number, frame_address, &value);
        if (result == STEP_DONE)
            pps_register_set(&step->caller, (unsigned)number, value);
        else if (result != STEP_OUTERMOST)
            step->caller.known &= ~(UINT64_C(1) << number);
    }
    pps_register_set(&step->caller, PPS_REG_SP, frame_address);
    return STEP_DONE;
}

#include "unwind/stepper.h"

#include "unwind/cpu.h"

static bool is_executable(const struct unwinder *unwinder, uint64_t address)
{
    const struct mapping *mapping = mapping_at(&unwinder->modules->target->mappings, address);
    return mapping && (mapping->access_unknown || (mapping->range.access & PPS_MAP_EXECUTE));
}

static void study(struct unwinder *unwinder, struct code *code, uint64_t pc, uint64_t address)
{
    const struct modules *modules = unwinder->modules;
    code->is_signal_return = cpu_is_signal_return(modules, pc);
    if (code->is_signal_return || !code->module)
        return;
    code->rule = eh_frame_find_rule(unwinder->eh_frame, &unwinder->arena, address);
    if (code->rule.state)
        return;
    /* libdw searches .eh_frame from end to end, which is in vain if libunwind's index has. */
    const bool try_eh_frame =
        code->rule.function_start || !segment_of_type(code->module->segments, PT_GNU_EH_FRAME);
    code->libdw_rule = debug_frame_find_rule(modules, address, try_eh_frame);
    if (code->libdw_rule)
        *ARRAY_ADD(&unwinder->arena, &unwinder->libdw_rules) = code->libdw_rule;
}

const struct code *stepper_code(struct unwinder *unwinder, const struct position *position)
{
    static const struct code generated;
    static const struct code generated_signal_return = {.is_signal_return = true};

    const uint64_t pc = position->registers.value[PPS_REG_PC];
    const uint64_t address = position->interrupted ? pc : pc - 1;
    struct code *code = table_get(&unwinder->code_by_pc, position->interrupted, pc);
    if (code)
        return code;
    const struct module *module = modules_locate(unwinder->modules, address).module;
    /* Generated code comes and goes, so nothing about it is kept. */
    if (!module)
        return cpu_is_signal_return(unwinder->modules, pc) ? &generated_signal_return : &generated;

    code = ARENA_NEW(&unwinder->arena, struct code);
    code->module = module;
    study(unwinder, code, pc, address);
    *table_cell(&unwinder->code_by_pc, &unwinder->arena, position->interrupted, pc) = code;
    return code;
}

struct pps_native_frame stepper_describe(const struct code *code, const struct position *position)
{
    const struct pps_registers *registers = &position->registers;
    return (struct pps_native_frame){
        .pc = registers->value[PPS_REG_PC],
        .sp = registers->value[PPS_REG_SP],
        .fp = pps_register_known(registers, PPS_REG_FP) ? registers->value[PPS_REG_FP] : 0,
        .stack_end = registers->value[PPS_REG_SP],
        .function_start = code->rule.function_start,
        .module = code->module ? &code->module->public : NULL,
        .registers = position->interrupted ? registers : NULL,
        .flags = (position->interrupted ? PPS_NATIVE_INTERRUPTED : 0) |
                 (code->is_signal_return ? PPS_NATIVE_SIGNAL : 0),
        .preserved = registers,
    };
}

static enum step_result follow_frame_pointer(struct step *step)
{
    const struct pps_registers *registers = step->registers;
    if (!pps_register_known(registers, PPS_REG_FP))
        return STEP_NEEDS_FRAME_POINTER;
    const uint64_t fp = registers->value[PPS_REG_FP];
    const uint64_t sp = registers->value[PPS_REG_SP];
    const struct mapping *stack = mapping_at(&step->modules->target->mappings, fp);
    if (!stack || fp < sp || sp < stack->range.start || fp % sizeof fp)
        return STEP_NO_RULE;
    const enum step_result result = cpu_step_frame_pointer(step);
    const uint64_t pc = cpu_strip_return_address(step->caller.value[PPS_REG_PC]);
    if (result == STEP_DONE && !cpu_call_before(step->modules, pc).is_call &&
        !cpu_is_signal_return(step->modules, pc))
        return STEP_NO_RULE;
    return result;
}

/* The _start of old C libraries has no unwind tables to say that it is the outermost frame. */
static bool is_first_call_of_program(const struct module *module, const struct position *position)
{
    enum { LONGEST_START_CODE = 48 };
    if (!module || !module->public.is_program || position->interrupted)
        return false;
    const Elf64_Ehdr *header = elf64_getehdr(module->file->elf);
    return header && position->registers.value[PPS_REG_PC] - (module->bias + header->e_entry) <=
                         LONGEST_START_CODE;
}

static enum step_result step_without_tables(struct unwinder *unwinder, const struct code *code,
                                            const struct position *position, struct step *step,
                                            enum provenance *provenance)
{
    /* Its file has the tables, and going on without them could skip frames unnoticed. */
    if (code->module && !code->module->file)
        return STEP_NO_RULE;
    if (is_first_call_of_program(code->module, position))
        return STEP_OUTERMOST;
    if (position->interrupted && !is_executable(unwinder, step->registers->value[PPS_REG_PC]))
        return cpu_step_from_entry(step);

    const struct pps_native_frame frame = stepper_describe(code, position);
    const struct step_helper *helper = &unwinder->helper;
    switch (helper->step(helper->context, &frame, step->registers, &step->caller)) {
    case PPS_STEP_DONE:
        return STEP_DONE;
    case PPS_STEP_LOST:
        return pps_register_known(step->registers, PPS_REG_FP) ? STEP_FAILED
                                                               : STEP_NEEDS_FRAME_POINTER;
    case PPS_STEP_DECLINED:
        break;
    }

    const enum step_result result = position->interrupted ? cpu_step_frameless(step) : STEP_NO_RULE;
    if (result != STEP_NO_RULE)
        return result;
    *provenance = FOUND_BY_FRAME_POINTER;
    return follow_frame_pointer(step);
}

enum step_result stepper_step(struct unwinder *unwinder, const struct code *code,
                              const struct position *position, struct position *caller,
                              uint64_t *fault)
{
    struct step step = {
        .modules = unwinder->modules,
        .registers = &position->registers,
        .caller = position->registers,
    };
    step.caller.known &= cpu_preserved_registers & ~(UINT64_C(1) << PPS_REG_SP);
    caller->provenance = FOUND_BY_TABLES;

    enum step_result result;
    if (code->is_signal_return)
        result = cpu_step_signal_return(&step);
    else if (code->rule.state)
        result = eh_frame_step(unwinder->eh_frame, &code->rule, &step);
    else if (code->libdw_rule)
        result = debug_frame_step(code->libdw_rule, &step);
    else
        result = step_without_tables(unwinder, code, position, &step, &caller->provenance);
    *fault = step.fault;
    if (result != STEP_DONE)
        return result;
    if (!pps_register_known(&step.caller, PPS_REG_PC) ||
        !pps_register_known(&step.caller, PPS_REG_SP))
        return STEP_FAILED;

    caller->registers = step.caller;
    caller->interrupted = code->is_signal_return;
    /* A signal may come from a jump to anywhere. */
    if (caller->interrupted)
        return STEP_DONE;
    uint64_t *pc = &caller->registers.value[PPS_REG_PC];
    *fault = *pc = cpu_strip_return_address(*pc);
    if (!*pc)
        return STEP_OUTERMOST;
    return is_executable(unwinder, *pc) || is_executable(unwinder, *pc - 1) ? STEP_DONE
                                                                            : STEP_LEFT_CODE;
}

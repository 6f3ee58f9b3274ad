#include "jvm/machine.h"

enum { LARGEST_FRAME = 1 << 16 };

static const uint8_t dwarf_numbers[X86_REGISTERS] = {0, 2, 1,  3,  7,  6,  4,  5,
                                                     8, 9, 10, 11, 12, 13, 14, 15};

static bool is_preserved(int number)
{
    return (number >= X86_RBX && number <= X86_RBP) || number >= X86_R12;
}

struct machine machine_from(const struct pps_registers *registers)
{
    struct machine machine = {.pc = registers->value[PPS_REG_PC],
                              .real_sp = registers->value[PPS_REG_SP]};
    for (int i = 0; i < X86_REGISTERS; i++) {
        if (pps_register_known(registers, dwarf_numbers[i]))
            machine.value[i] = registers->value[dwarf_numbers[i]];
    }
    return machine;
}

struct pps_registers machine_registers(const struct machine *machine)
{
    struct pps_registers registers = {0};
    pps_register_set(&registers, PPS_REG_PC, machine->pc);
    for (int i = 0; i < X86_REGISTERS; i++) {
        if (is_preserved(i) && machine->value[i])
            pps_register_set(&registers, dwarf_numbers[i], machine->value[i]);
    }
    return registers;
}

bool x86_is_push_of(const struct x86_instruction *instruction, int number)
{
    return (instruction->opcode & ~X86_REGISTER_BITS) == X86_PUSH && instruction->named == number;
}

bool x86_clears_slot(const struct x86_instruction *instruction, int64_t displacement)
{
    return instruction->opcode == X86_STORE_CONSTANT && instruction->immediate == 0 &&
           instruction->base == X86_RBP && instruction->displacement == displacement;
}

bool x86_is_poll(const struct x86_instruction *instruction)
{
    return instruction->opcode == X86_TEST && instruction->operand == X86_NONE;
}

/* ---- Memory ---- */

static uint64_t plus(uint64_t value, int64_t change)
{
    return value ? value + (uint64_t)change : 0;
}

static bool is_near_stack(const struct machine *machine, uint64_t address)
{
    return address - (machine->real_sp - LARGEST_FRAME) < 2 * (uint64_t)LARGEST_FRAME;
}

uint64_t machine_load(struct pps_host *host, const struct machine *machine, uint64_t address)
{
    for (unsigned i = 0; i < machine->store_count; i++) {
        if (machine->stores[i].address == address)
            return machine->stores[i].value;
    }
    const bool is_unused = address < machine->real_sp && is_near_stack(machine, address);
    return is_unused ? 0 : pps_word_at(host, address);
}

static bool store(struct machine *machine, uint64_t address, uint64_t value)
{
    if (!is_near_stack(machine, address))
        return true;
    unsigned i = 0;
    while (i < machine->store_count && machine->stores[i].address != address)
        i++;
    if (i == MACHINE_MOST_STORES)
        return false;
    machine->store_count += i == machine->store_count;
    machine->stores[i].address = address;
    machine->stores[i].value = value;
    return true;
}

static bool push(struct machine *machine, uint64_t value)
{
    uint64_t *sp = &machine->value[X86_RSP];
    *sp = plus(*sp, -PPS_WORD);
    return store(machine, *sp, value);
}

static uint64_t pop(struct pps_host *host, struct machine *machine)
{
    const uint64_t sp = machine->value[X86_RSP];
    machine->value[X86_RSP] = plus(sp, PPS_WORD);
    return machine_load(host, machine, sp);
}

static uint64_t address_in(const struct machine *machine, const struct x86_instruction *next)
{
    return next->base == X86_NONE ? 0 : plus(machine->value[next->base], next->displacement);
}

static uint64_t operand_of(struct pps_host *host, const struct machine *machine,
                           const struct x86_instruction *next, bool reads_heap)
{
    if (next->operand != X86_NONE)
        return machine->value[next->operand];
    const uint64_t address = address_in(machine, next);
    return reads_heap || is_near_stack(machine, address) ? machine_load(host, machine, address) : 0;
}

/* ---- What only spoils registers ---- */

static void forget(struct machine *machine, int number)
{
    if (number != X86_NONE)
        machine->value[number] = 0;
}

static bool changes_no_register(const struct x86_instruction *next)
{
    const unsigned opcode = next->opcode;
    const bool is_unary = opcode == X86_UNARY || opcode == X86_UNARY_OF_BYTE;
    return (opcode >= X86_FIRST_COMPARE && opcode <= X86_LAST_ARITHMETIC) || opcode == X86_TEST ||
           opcode == X86_TEST_OF_BYTE || opcode == X86_NO_OPERATION || opcode == X86_PREFETCH ||
           opcode == X86_VECTOR_LOAD || opcode == X86_VECTOR_STORE || opcode == X86_SAVE_STATE ||
           (opcode & ~X86_REGISTER_BITS) == X86_HINTS || (is_unary && next->reg <= X86_LAST_TEST) ||
           (opcode >= X86_ARITHMETIC_OF_BYTE && opcode <= X86_ARITHMETIC_BYTE &&
            next->reg == X86_COMPARE);
}

static bool changes_only_operand(unsigned opcode)
{
    return (opcode <= X86_LAST_ARITHMETIC && !(opcode & X86_TO_REGISTER)) ||
           opcode == X86_STORE_BYTE || opcode == X86_ARITHMETIC_OF_BYTE ||
           (opcode >= X86_FIRST_GROUP && opcode <= X86_INDIRECT) ||
           (opcode & ~X86_CONDITION_BITS) == X86_SET_IF || opcode == X86_TEST_BIT;
}

static void forget_results(struct machine *machine, const struct x86_instruction *next)
{
    if (changes_no_register(next))
        return;
    const unsigned opcode = next->opcode;
    const uint64_t sp = machine->value[X86_RSP];
    const uint64_t fp = machine->value[X86_RBP];
    if (opcode > X86_LAST_ARITHMETIC || !(opcode & X86_TO_REGISTER))
        forget(machine, next->operand);
    if (!changes_only_operand(opcode))
        forget(machine, next->reg);
    if ((next->reg == X86_NONE && !next->is_vector) || opcode == X86_COMPARE_EXCHANGE ||
        (opcode == X86_UNARY && next->reg >= X86_FIRST_MULTIPLY)) {
        forget(machine, X86_RAX);
        forget(machine, X86_RDX);
    }
    /* The numbers were most likely those of other registers. */
    if (next->is_vector) {
        machine->value[X86_RSP] = sp;
        machine->value[X86_RBP] = fp;
    }
}

/* ---- What is played ---- */

static uint64_t arithmetic(uint64_t value, const struct x86_instruction *next)
{
    if (!next->is_wide)
        return 0;
    if (next->reg == X86_ADD || next->reg == X86_SUBTRACT)
        return plus(value, next->reg == X86_ADD ? next->immediate : -next->immediate);
    return next->reg == X86_AND ? value & (uint64_t)next->immediate : 0;
}

static bool compute(struct pps_host *host, struct machine *machine,
                    const struct x86_instruction *next, bool reads_heap)
{
    const unsigned opcode = next->opcode;
    uint64_t *value = machine->value;
    if (opcode == X86_STORE || opcode == X86_STORE_CONSTANT) {
        const uint64_t stored = opcode == X86_STORE && next->is_wide ? value[next->reg] : 0;
        if (next->operand == X86_NONE)
            return store(machine, address_in(machine, next), stored);
        value[next->operand] = stored;
    } else if (opcode == X86_LOAD) {
        value[next->reg] = next->is_wide ? operand_of(host, machine, next, reads_heap) : 0;
    } else if (opcode == X86_LOAD_ADDRESS) {
        value[next->reg] = next->is_wide ? address_in(machine, next) : 0;
    } else if ((opcode & ~X86_REGISTER_BITS) == X86_LOAD_CONSTANT) {
        value[next->named] = next->is_wide ? (uint64_t)next->immediate : 0;
    } else if (opcode == X86_ARITHMETIC_BYTE || opcode == X86_ARITHMETIC_WORD) {
        if (next->operand != X86_NONE && next->reg != X86_COMPARE)
            value[next->operand] = arithmetic(value[next->operand], next);
    } else {
        forget_results(machine, next);
    }
    return true;
}

static bool move_data(struct pps_host *host, struct machine *machine,
                      const struct x86_instruction *next, bool reads_heap)
{
    const unsigned opcode = next->opcode;
    if ((opcode & ~X86_REGISTER_BITS) == X86_PUSH)
        return push(machine, machine->value[next->named]);
    if (opcode == X86_PUSH_BYTE || opcode == X86_PUSH_WORD || opcode == X86_PUSH_FLAGS)
        return push(machine, 0);
    if (opcode == X86_INDIRECT && next->reg == X86_INDIRECT_PUSH)
        return push(machine, operand_of(host, machine, next, reads_heap));
    if (opcode == X86_LEAVE)
        machine->value[X86_RSP] = machine->value[X86_RBP];
    if (opcode == X86_LEAVE || (opcode & ~X86_REGISTER_BITS) == X86_POP) {
        const uint64_t popped = pop(host, machine);
        machine->value[opcode == X86_LEAVE ? X86_RBP : next->named] = popped;
        return true;
    }
    if (opcode == X86_POP_FLAGS || opcode == X86_POP_TO_MEMORY) {
        const uint64_t popped = pop(host, machine);
        return store(machine, address_in(machine, next), popped);
    }
    return compute(host, machine, next, reads_heap);
}

enum machine_flow machine_play(struct pps_host *host, struct machine *machine,
                               const struct x86_instruction *next, bool reads_heap)
{
    const unsigned opcode = next->opcode;
    machine->pc += next->length;
    if (pps_x86_is_branch(next))
        return MACHINE_MAY_BRANCH;
    if (opcode == X86_JUMP_NEAR || opcode == X86_JUMP_FAR) {
        machine->pc += (uint64_t)next->immediate;
        return MACHINE_JUMPED;
    }
    if (opcode == X86_INDIRECT && next->reg == X86_INDIRECT_JUMP) {
        machine->pc = operand_of(host, machine, next, reads_heap);
        return MACHINE_JUMPED_INDIRECTLY;
    }
    if (opcode == X86_RETURN) {
        machine->pc = pop(host, machine);
        return MACHINE_RETURNED;
    }
    /* A call of the next instruction only fetches its address. */
    if (opcode == X86_CALL && next->immediate == 0)
        return push(machine, 0) ? MACHINE_GOES_ON : MACHINE_GAVE_UP;
    if (pps_x86_is_call(next)) {
        for (int i = 0; i < X86_REGISTERS; i++)
            machine->value[i] = is_preserved(i) ? machine->value[i] : 0;
        return MACHINE_CALLED;
    }
    /* These change registers that they do not name. */
    if (opcode >= X86_SECOND_MAP && opcode <= X86_SYSTEM_CALL)
        return MACHINE_GAVE_UP;
    return move_data(host, machine, next, reads_heap) ? MACHINE_GOES_ON : MACHINE_GAVE_UP;
}

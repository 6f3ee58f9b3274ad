#include "jvm/machine.h"

enum opcode {
    LAST_ARITHMETIC = 0x3f,
    FIRST_COMPARE = 0x38,
    PUSH = 0x50, /* like the other rows, the first of eight or sixteen */
    POP = 0x58,
    PUSH_WORD = 0x68,
    PUSH_BYTE = 0x6a,
    BRANCH_NEAR = 0x70,
    ARITHMETIC_OF_BYTE = 0x80,
    ARITHMETIC_WORD = 0x81,
    ARITHMETIC_BYTE = 0x83,
    TEST_OF_BYTE = 0x84,
    TEST = 0x85,
    STORE_BYTE = 0x88,
    STORE = 0x89,
    LOAD = 0x8b,
    LOAD_ADDRESS = 0x8d,
    POP_TO_MEMORY = 0x8f,
    NO_OPERATION = 0x90,
    PUSH_FLAGS = 0x9c,
    POP_FLAGS = 0x9d,
    LOAD_CONSTANT = 0xb8,
    FIRST_GROUP = 0xc0, /* from here on, ModRM's register extends the opcode */
    RETURN = 0xc3,
    STORE_CONSTANT = 0xc7,
    LEAVE = 0xc9,
    CALL = 0xe8,
    JUMP_FAR = 0xe9,
    JUMP_NEAR = 0xeb,
    UNARY_OF_BYTE = 0xf6,
    UNARY = 0xf7,
    INDIRECT = 0xff,
    PREFETCH = X86_ESCAPE | 0x0d,
    VECTOR_LOAD = X86_ESCAPE | 0x10,
    VECTOR_STORE = X86_ESCAPE | 0x11,
    HINTS = X86_ESCAPE | 0x18,
    BRANCH_FAR = X86_ESCAPE | 0x80,
    SET_IF = X86_ESCAPE | 0x90,
    SAVE_STATE = X86_ESCAPE | 0xae,
    COMPARE_EXCHANGE = X86_ESCAPE | 0xb1,
    TEST_BIT = X86_ESCAPE | 0xba,
};
enum { ADD = 0, AND = 4, SUBTRACT = 5, COMPARE = 7 };             /* of ARITHMETIC_* */
enum { LAST_TEST = 1, FIRST_MULTIPLY = 4 };                       /* of UNARY */
enum { INDIRECT_CALL = 2, INDIRECT_JUMP = 4, INDIRECT_PUSH = 6 }; /* of INDIRECT */
enum { REGISTER_BITS = 7, CONDITION_BITS = 15, TO_REGISTER = 2, LARGEST_FRAME = 1 << 16 };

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
    return (instruction->opcode & ~REGISTER_BITS) == PUSH && instruction->named == number;
}

bool x86_clears_slot(const struct x86_instruction *instruction, int64_t displacement)
{
    return instruction->opcode == STORE_CONSTANT && instruction->immediate == 0 &&
           instruction->base == X86_RBP && instruction->displacement == displacement;
}

bool x86_is_poll(const struct x86_instruction *instruction)
{
    return instruction->opcode == TEST && instruction->operand == X86_NONE;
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
    const bool is_unary = opcode == UNARY || opcode == UNARY_OF_BYTE;
    return (opcode >= FIRST_COMPARE && opcode <= LAST_ARITHMETIC) || opcode == TEST ||
           opcode == TEST_OF_BYTE || opcode == NO_OPERATION || opcode == PREFETCH ||
           opcode == VECTOR_LOAD || opcode == VECTOR_STORE || opcode == SAVE_STATE ||
           (opcode & ~REGISTER_BITS) == HINTS || (is_unary && next->reg <= LAST_TEST) ||
           (opcode >= ARITHMETIC_OF_BYTE && opcode <= ARITHMETIC_BYTE && next->reg == COMPARE);
}

static bool changes_only_operand(unsigned opcode)
{
    return (opcode <= LAST_ARITHMETIC && !(opcode & TO_REGISTER)) || opcode == STORE_BYTE ||
           opcode == ARITHMETIC_OF_BYTE || (opcode >= FIRST_GROUP && opcode <= INDIRECT) ||
           (opcode & ~CONDITION_BITS) == SET_IF || opcode == TEST_BIT;
}

static void forget_results(struct machine *machine, const struct x86_instruction *next)
{
    if (changes_no_register(next))
        return;
    const unsigned opcode = next->opcode;
    const uint64_t sp = machine->value[X86_RSP];
    const uint64_t fp = machine->value[X86_RBP];
    if (opcode > LAST_ARITHMETIC || !(opcode & TO_REGISTER))
        forget(machine, next->operand);
    if (!changes_only_operand(opcode))
        forget(machine, next->reg);
    if ((next->reg == X86_NONE && !next->is_vector) || opcode == COMPARE_EXCHANGE ||
        (opcode == UNARY && next->reg >= FIRST_MULTIPLY)) {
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
    if (next->reg == ADD || next->reg == SUBTRACT)
        return plus(value, next->reg == ADD ? next->immediate : -next->immediate);
    return next->reg == AND ? value & (uint64_t)next->immediate : 0;
}

static bool compute(struct pps_host *host, struct machine *machine,
                    const struct x86_instruction *next, bool reads_heap)
{
    const unsigned opcode = next->opcode;
    uint64_t *value = machine->value;
    if (opcode == STORE || opcode == STORE_CONSTANT) {
        const uint64_t stored = opcode == STORE && next->is_wide ? value[next->reg] : 0;
        if (next->operand == X86_NONE)
            return store(machine, address_in(machine, next), stored);
        value[next->operand] = stored;
    } else if (opcode == LOAD) {
        value[next->reg] = next->is_wide ? operand_of(host, machine, next, reads_heap) : 0;
    } else if (opcode == LOAD_ADDRESS) {
        value[next->reg] = next->is_wide ? address_in(machine, next) : 0;
    } else if ((opcode & ~REGISTER_BITS) == LOAD_CONSTANT) {
        value[next->named] = next->is_wide ? (uint64_t)next->immediate : 0;
    } else if (opcode == ARITHMETIC_BYTE || opcode == ARITHMETIC_WORD) {
        if (next->operand != X86_NONE && next->reg != COMPARE)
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
    if ((opcode & ~REGISTER_BITS) == PUSH)
        return push(machine, machine->value[next->named]);
    if (opcode == PUSH_BYTE || opcode == PUSH_WORD || opcode == PUSH_FLAGS)
        return push(machine, 0);
    if (opcode == INDIRECT && next->reg == INDIRECT_PUSH)
        return push(machine, operand_of(host, machine, next, reads_heap));
    if (opcode == LEAVE)
        machine->value[X86_RSP] = machine->value[X86_RBP];
    if (opcode == LEAVE || (opcode & ~REGISTER_BITS) == POP) {
        const uint64_t popped = pop(host, machine);
        machine->value[opcode == LEAVE ? X86_RBP : next->named] = popped;
        return true;
    }
    if (opcode == POP_FLAGS || opcode == POP_TO_MEMORY) {
        const uint64_t popped = pop(host, machine);
        return store(machine, address_in(machine, next), popped);
    }
    return compute(host, machine, next, reads_heap);
}

enum machine_flow machine_play(struct pps_host *host, struct machine *machine,
                               const struct x86_instruction *next, bool reads_heap)
{
    const unsigned opcode = next->opcode;
    const int indirect = opcode == INDIRECT ? next->reg : X86_NONE;
    machine->pc += next->length;
    if ((opcode & ~CONDITION_BITS) == BRANCH_NEAR ||
        ((opcode & ~CONDITION_BITS) == BRANCH_FAR && !next->is_vector))
        return MACHINE_MAY_BRANCH;
    if (opcode == JUMP_NEAR || opcode == JUMP_FAR) {
        machine->pc += (uint64_t)next->immediate;
        return MACHINE_JUMPED;
    }
    if (indirect == INDIRECT_JUMP) {
        machine->pc = operand_of(host, machine, next, reads_heap);
        return MACHINE_JUMPED_INDIRECTLY;
    }
    if (opcode == RETURN) {
        machine->pc = pop(host, machine);
        return MACHINE_RETURNED;
    }
    /* A call of the next instruction only fetches its address. */
    if (opcode == CALL && next->immediate == 0)
        return push(machine, 0) ? MACHINE_GOES_ON : MACHINE_GAVE_UP;
    if (opcode == CALL || indirect == INDIRECT_CALL) {
        for (int i = 0; i < X86_REGISTERS; i++)
            machine->value[i] = is_preserved(i) ? machine->value[i] : 0;
        return MACHINE_CALLED;
    }
    return move_data(host, machine, next, reads_heap) ? MACHINE_GOES_ON : MACHINE_GAVE_UP;
}

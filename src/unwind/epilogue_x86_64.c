#include "unwind/epilogue.h"

#include "unwind/code_x86_64.h"
#include "unwind/cpu.h"

enum { WORD = sizeof(uint64_t), MOST_INSTRUCTIONS = 2000, MOST_BRANCHES = 64 };

enum { LAST_PLAIN_ARITHMETIC = 0x33 };

/* One way through the code. A stack or frame pointer of 0 is not known. */
struct path {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;
};

struct explorer {
    struct step *step;
    bool past_calls;
    struct path branches[MOST_BRANCHES];
    size_t branch_count;
};

static void pop(const struct explorer *explorer, struct path *path, int encoded)
{
    /* What lies below the real stack pointer is what this path has pushed itself. */
    const struct pps_registers *real = explorer->step->registers;
    if (encoded == X86_RBP && path->sp < real->value[PPS_REG_SP])
        path->fp = pps_register_known(real, PPS_REG_FP) ? real->value[PPS_REG_FP] : 0;
    else if (encoded == X86_RBP && !step_read(explorer->step, path->sp, &path->fp))
        path->fp = 0;
    path->sp = path->sp && encoded != X86_RSP ? path->sp + WORD : 0;
}

static uint64_t offset_from(const struct path *path, int encoded, int64_t offset)
{
    const uint64_t base = encoded == X86_RSP ? path->sp : encoded == X86_RBP ? path->fp : 0;
    return base ? base + (uint64_t)offset : 0;
}

static void assign(struct path *path, int encoded, uint64_t value)
{
    if (encoded == X86_RSP)
        path->sp = value;
    if (encoded == X86_RBP)
        path->fp = value;
}

static void compute(struct path *path, const struct x86_instruction *next)
{
    const int operand = next->operand;
    if (next->opcode == X86_STORE) {
        assign(path, operand, offset_from(path, next->reg, 0));
    } else if (next->opcode == X86_LOAD) {
        assign(path, next->reg, offset_from(path, operand, 0));
    } else if (next->opcode == X86_LOAD_ADDRESS) {
        assign(path, next->reg, offset_from(path, next->base, next->displacement));
    } else if (next->opcode == X86_ARITHMETIC_BYTE || next->opcode == X86_ARITHMETIC_WORD) {
        const int64_t change = next->reg == X86_ADD ? next->immediate : -next->immediate;
        const bool is_sum = next->reg == X86_ADD || next->reg == X86_SUBTRACT;
        if (next->reg != X86_COMPARE)
            assign(path, operand, is_sum ? offset_from(path, operand, change) : 0);
    } else if (next->opcode <= LAST_PLAIN_ARITHMETIC && next->is_wide) {
        assign(path, next->opcode & X86_TO_REGISTER ? next->reg : operand, 0);
    }
}

enum progress { GOES_ON, RETURNS, ENDS };

static enum progress execute(struct explorer *explorer, struct path *path,
                             const struct x86_instruction *next)
{
    const unsigned opcode = next->opcode;
    const int indirect = opcode == X86_INDIRECT ? next->reg : X86_NONE;
    const uint64_t destination = (path->pc += next->length) + (uint64_t)next->immediate;

    /* A jump through the GOT is a tail call. */
    if (opcode == X86_RETURN || indirect == X86_INDIRECT_JUMP)
        return opcode == X86_RETURN || next->is_pc_relative ? RETURNS : ENDS;
    if (pps_x86_is_call(next))
        return explorer->past_calls ? GOES_ON : ENDS;

    if (opcode == X86_JUMP_NEAR || opcode == X86_JUMP_FAR) {
        path->pc = destination;
    } else if (pps_x86_is_branch(next)) {
        if (explorer->branch_count < MOST_BRANCHES)
            explorer->branches[explorer->branch_count++] =
                (struct path){destination, path->sp, path->fp};
    } else if ((opcode & ~X86_REGISTER_BITS) == X86_PUSH || opcode == X86_PUSH_BYTE ||
               opcode == X86_PUSH_WORD || opcode == X86_PUSH_FLAGS ||
               indirect == X86_INDIRECT_PUSH) {
        path->sp = offset_from(path, X86_RSP, -WORD);
    } else if ((opcode & ~X86_REGISTER_BITS) == X86_POP) {
        pop(explorer, path, next->named);
    } else if (opcode == X86_POP_FLAGS || opcode == X86_POP_TO_MEMORY) {
        pop(explorer, path, next->operand);
    } else if (opcode == X86_LEAVE) {
        path->sp = path->fp;
        pop(explorer, path, X86_RBP);
    } else {
        compute(path, next);
    }
    return GOES_ON;
}

static bool return_from(struct step *step, const struct path *path)
{
    uint64_t address;
    if (path->sp < step->registers->value[PPS_REG_SP] || !step_read(step, path->sp, &address) ||
        !is_return_address(step->modules, address))
        return false;
    step->caller.known = 0;
    pps_register_set(&step->caller, PPS_REG_PC, address);
    pps_register_set(&step->caller, PPS_REG_SP, path->sp + WORD);
    if (path->fp)
        pps_register_set(&step->caller, PPS_REG_FP, path->fp);
    return true;
}

bool epilogue_step(struct step *step, bool past_calls)
{
    const struct pps_registers *real = step->registers;
    struct explorer explorer = {.step = step, .past_calls = past_calls, .branch_count = 1};
    explorer.branches[0] =
        (struct path){real->value[PPS_REG_PC], real->value[PPS_REG_SP],
                      pps_register_known(real, PPS_REG_FP) ? real->value[PPS_REG_FP] : 0};
    AUTO_ARENA struct arena arena = {0};
    struct table visited = {0};

    while (explorer.branch_count && visited.count < MOST_INSTRUCTIONS) {
        struct path path = explorer.branches[--explorer.branch_count];
        enum progress progress = GOES_ON;
        while (progress == GOES_ON && visited.count < MOST_INSTRUCTIONS) {
            void **seen = table_cell(&visited, &arena, path.sp, path.pc);
            struct x86_instruction next;
            progress = !*seen && instruction_at(step->modules, path.pc, &next)
                           ? execute(&explorer, &path, &next)
                           : ENDS;
            *seen = &visited;
        }
        if (progress == RETURNS && return_from(step, &path))
            return true;
    }
    return false;
}

static bool pops(const struct x86_instruction *next)
{
    return (next->opcode & ~X86_REGISTER_BITS) == X86_POP || next->opcode == X86_LEAVE ||
           next->opcode == X86_POP_FLAGS || next->opcode == X86_POP_TO_MEMORY;
}

struct stack_span prologue_record_span(const struct modules *modules, uint64_t function)
{
    enum { LONGEST_PROLOGUE = 100, PUSHED_ARGUMENTS_SIZE = 6 * WORD };
    const uint64_t any_stack = UINT64_C(1) << 40;
    struct explorer explorer = {0};
    struct path path = {.pc = function, .sp = any_stack};
    uint64_t size = 0;
    bool has_locals = false;
    struct x86_instruction next;
    for (int i = 0; i < LONGEST_PROLOGUE && instruction_at(modules, path.pc, &next); i++) {
        const uint64_t sp = path.sp;
        const bool goes_on = !pops(&next) && execute(&explorer, &path, &next) == GOES_ON;
        /* The frame may be set up only past a quick way out. */
        if (!goes_on && !size && explorer.branch_count) {
            path = explorer.branches[--explorer.branch_count];
            continue;
        }
        if (!goes_on || !path.sp || path.sp > sp)
            break;
        if (path.sp == sp || path.fp < path.sp || path.fp > any_stack)
            continue;
        /* What is pushed after the locals have their room is an argument. */
        const bool makes_room = next.operand == X86_RSP;
        if (has_locals && !makes_room)
            break;
        has_locals |= makes_room;
        size = path.fp - path.sp;
    }
    return (struct stack_span){size, size + PUSHED_ARGUMENTS_SIZE};
}

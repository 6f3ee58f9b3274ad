/* Plays instructions on paper, for what they do to the stack and to addresses in registers. */
#ifndef JVM_MACHINE_H
#define JVM_MACHINE_H

#include <kit/memory.h>
#include <kit/x86.h>

enum { MACHINE_MOST_STORES = 48 };

/* A value of 0 is one that is not known. */
struct machine {
    uint64_t pc;
    uint64_t value[X86_REGISTERS];
    uint64_t real_sp; /* nothing below it is read from the target */
    unsigned store_count;
    struct {
        uint64_t address, value;
    } stores[MACHINE_MOST_STORES];
};

enum machine_flow {
    MACHINE_GOES_ON,
    MACHINE_MAY_BRANCH, /* to pc plus the immediate */
    MACHINE_CALLED,     /* and the callee has returned */
    MACHINE_JUMPED,
    MACHINE_JUMPED_INDIRECTLY, /* pc is 0 if the target is not known */
    MACHINE_RETURNED,
    MACHINE_GAVE_UP,
};

struct machine machine_from(const struct pps_registers *registers);
/* Those that a callee has to preserve. */
struct pps_registers machine_registers(const struct machine *machine);

uint64_t machine_load(struct pps_host *host, const struct machine *machine, uint64_t address);

/* Without reads_heap, only loads from the stack give a value. */
enum machine_flow machine_play(struct pps_host *host, struct machine *machine,
                               const struct x86_instruction *next, bool reads_heap);

bool x86_is_push_of(const struct x86_instruction *instruction, int number);
/* Of the value 0 to the word at that distance from rbp. */
bool x86_clears_slot(const struct x86_instruction *instruction, int64_t displacement);
/* It has the form of a safepoint's poll. */
bool x86_is_poll(const struct x86_instruction *instruction);

#endif

/* What the back ends need to know about the CPU. */
#ifndef TARGET_CPU_H
#define TARGET_CPU_H

#include "target/target.h"

#include <sys/user.h>

extern const unsigned cpu_elf_machine;

/* Takes the general registers as ptrace and cores give them, with the system call if they tell. */
void cpu_take_registers(struct target_thread *thread, const struct user_regs_struct *raw);

/* Sets the registers that still hold the arguments of the thread's system call. */
void cpu_seed_syscall_registers(struct target_thread *thread);

/* The result of the system call that a stopped thread is about to return from. */
int64_t cpu_syscall_result(const struct user_regs_struct *raw);

/* Makes a stopped thread repeat its system call unless a signal handler runs first. */
void cpu_restart_syscall(pid_t tid, const struct user_regs_struct *raw);

/* The thread pointer of a glibc thread, given an address in its thread descriptor; 0 if unknown. */
uint64_t cpu_thread_pointer_near(struct target *target, uint64_t address);

#endif

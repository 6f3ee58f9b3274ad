#include "target/registers.h"

#include "target/cpu.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum procfs_sight registers_from_procfs(int process, struct target_thread *thread)
{
    struct procfs_call call;
    const enum procfs_sight sight = procfs_read_call(process, thread->tid, &call);
    thread->registers.known = 0;
    thread->syscall = sight == PROCFS_BLOCKED ? call.number : PPS_NO_SYSCALL;
    if (sight != PROCFS_BLOCKED)
        return sight;
    if (call.number != PPS_NO_SYSCALL) {
        memcpy(thread->syscall_arguments, call.arguments, sizeof thread->syscall_arguments);
        cpu_seed_syscall_registers(thread);
    }
    pps_register_set(&thread->registers, PPS_REG_SP, call.sp);
    pps_register_set(&thread->registers, PPS_REG_PC, call.pc);
    return sight;
}

static bool read_register_set(pid_t tid, unsigned type, void *buffer, size_t size)
{
    struct iovec vector = {.iov_base = buffer, .iov_len = size};
    errno = ENOEXEC; /* a set of another size is that of a 32-bit program */
    return ptrace(PTRACE_GETREGSET, tid, (long)type, &vector) == 0 && vector.iov_len == size;
}

bool registers_from_ptrace(struct target_thread *thread)
{
    struct user_regs_struct raw;
    if (!read_register_set(thread->tid, NT_PRSTATUS, &raw, sizeof raw))
        return false;
    cpu_take_registers(thread, &raw);
    if (cpu_thread_pointer_note)
        read_register_set(thread->tid, cpu_thread_pointer_note, &thread->thread_pointer,
                          sizeof thread->thread_pointer);
    return true;
}

uint64_t registers_find_robust_list(pid_t tid)
{
    uint64_t list = 0;
    size_t size;
    return syscall(SYS_get_robust_list, tid, &list, &size) == 0 ? list : 0;
}

uint64_t registers_find_thread_pointer(struct target *target, pid_t tid)
{
    const uint64_t list = registers_find_robust_list(tid);
    return list ? cpu_thread_pointer_near(target, list) : 0;
}

pid_t registers_find_inner_tid(struct target *target, pid_t tid)
{
    /* What comes just before the list, since glibc 2.4. */
    struct {
        pid_t tid, unused;
        uint64_t last_of_list;
    } fields;
    const uint64_t list = registers_find_robust_list(tid);
    return list && cpu_thread_pointer_near(target, list) &&
                   target_read(target, list - sizeof fields, &fields, sizeof fields)
               ? MAX(fields.tid, 0)
               : 0;
}

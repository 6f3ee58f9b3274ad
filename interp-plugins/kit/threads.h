/* Finding the thread or the native frame that something of the runtime belongs to. */
#ifndef PPS_KIT_THREADS_H
#define PPS_KIT_THREADS_H

#include <kit/memory.h>

/* ---- Threads; each search gives NULL when there is none ---- */

size_t pps_thread_count(struct pps_host *host);

/* By its id as the target sees it. One that the target stored before a fork() is stale. */
const struct pps_thread *pps_thread_with_tid(struct pps_host *host, int32_t inner_tid);
/* By its pthread_t, or any other address in the C library's record of it. */
const struct pps_thread *pps_thread_with_pointer(struct pps_host *host, uint64_t address);
/* By an address on its stack. */
const struct pps_thread *pps_thread_with_stack(struct pps_host *host, uint64_t address);

/* ---- Native frames ---- */

#define PPS_NO_FRAME SIZE_MAX

/* Of glibc, with its library of threads, or musl. False for NULL. */
bool pps_is_c_library(const struct pps_module *module);

/* An address within the instruction that the frame is executing. */
static inline uint64_t pps_instruction(const struct pps_native_frame *frame)
{
    return frame->flags & PPS_NATIVE_INTERRUPTED ? frame->pc : frame->pc - 1;
}

/* Its part of the stack, if that is worth a search: a signal's frame may span the gap between two
 * stacks. */
static inline struct pps_range pps_frame_stack(const struct pps_native_frame *frame)
{
    enum { LARGEST_SEARCHED = 1 << 16 };
    const bool is_credible = frame->stack_end - frame->sp <= LARGEST_SEARCHED;
    return (struct pps_range){frame->sp, is_credible ? frame->stack_end : frame->sp};
}

/* Whether the address lies in pps_frame_stack() of one of the thread's frames. */
bool pps_stack_holds(const struct pps_thread *thread, uint64_t address);

/* False when a signal handler runs on a stack of its own. */
bool pps_has_one_stack(const struct pps_thread *thread);
/* The index of the frame that the address lies in, or PPS_NO_FRAME. Quick with one stack. */
size_t pps_frame_holding(const struct pps_thread *thread, bool has_one_stack, uint64_t address);

/* ---- What frames have at hand, to find a runtime's objects where no variable leads to them ----
 */

/* Return false to stop, which the searches then return. */
typedef bool pps_word_visitor(void *context, uint64_t word);

bool pps_each_register(const struct pps_registers *registers, pps_word_visitor *visit,
                       void *context);
/* Downwards from the end of the range, over at most `limit` bytes, and leaving out zeros. */
bool pps_each_word(struct pps_host *host, struct pps_range range, uint64_t limit,
                   pps_word_visitor *visit, void *context);
/* The frame's preserved registers, then the outer 4 KiB of its part of the stack. */
bool pps_frame_each_word(struct pps_host *host, const struct pps_native_frame *frame,
                         pps_word_visitor *visit, void *context);
/* Whether pps_frame_each_word() would come upon the word. */
bool pps_frame_has_word(struct pps_host *host, const struct pps_native_frame *frame, uint64_t word);
bool pps_registers_have_word(const struct pps_registers *registers, uint64_t word);

/* Whether the word occurs in the stack of the thread's frames from first to before end. */
bool pps_stack_has_word(struct pps_host *host, const struct pps_thread *thread, size_t first,
                        size_t end, uint64_t word);

#endif

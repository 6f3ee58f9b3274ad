#include <kit/threads.h>

#include <kit/text.h>

enum {
    THREAD_RECORD_SIZE = 2560, /* no C library's record of a thread is larger */
    MOST_FRAME_BYTES = 4096,
};

size_t pps_thread_count(struct pps_host *host)
{
    size_t count = 0;
    while (host->thread(host, count))
        count++;
    return count;
}

const struct pps_thread *pps_thread_with_tid(struct pps_host *host, int32_t inner_tid)
{
    const struct pps_thread *thread;
    for (size_t i = 0; (thread = host->thread(host, i)) && thread->inner_tid != inner_tid; i++)
        continue;
    return thread;
}

/* The record lies at the thread pointer on x86-64, and just below it on aarch64. */
const struct pps_thread *pps_thread_with_pointer(struct pps_host *host, uint64_t address)
{
    const struct pps_thread *thread;
    for (size_t i = 0; (thread = host->thread(host, i)); i++) {
        const uint64_t pointer = thread->thread_pointer;
        const uint64_t distance = pointer < address ? address - pointer : pointer - address;
        if (pointer != 0 && distance < THREAD_RECORD_SIZE)
            break;
    }
    return thread;
}

const struct pps_thread *pps_thread_with_stack(struct pps_host *host, uint64_t address)
{
    const struct pps_mapping *stack = host->mapping_at(host, address);
    const struct pps_thread *thread = NULL;
    for (size_t i = 0; stack && (thread = host->thread(host, i)); i++) {
        /* One that was not unwound has no frames, but its record is at the base of its stack. */
        if (thread->selected
                ? pps_stack_holds(thread, address)
                : stack->start <= thread->thread_pointer && thread->thread_pointer < stack->end)
            break;
    }
    return thread;
}

bool pps_is_c_library(const struct pps_module *module)
{
    static const char *const prefixes[] = {"libc.", "libc-", "libpthread", "ld-musl"};
    for (size_t i = 0; module && i < PPS_COUNT(prefixes); i++) {
        if (pps_starts_with(module->name, prefixes[i]))
            return true;
    }
    return false;
}

bool pps_stack_holds(const struct pps_thread *thread, uint64_t address)
{
    for (size_t i = 0; i < thread->frame_count; i++) {
        if (pps_range_holds(pps_frame_stack(thread->frames[i]), address))
            return true;
    }
    return false;
}

bool pps_has_one_stack(const struct pps_thread *thread)
{
    for (size_t i = 1; i < thread->frame_count; i++) {
        if (thread->frames[i]->sp < thread->frames[i - 1]->sp)
            return false;
    }
    return true;
}

size_t pps_frame_holding(const struct pps_thread *thread, bool has_one_stack, uint64_t address)
{
    size_t first = 0;
    for (size_t end = has_one_stack ? thread->frame_count : 0; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (thread->frames[middle]->stack_end <= address)
            first = middle + 1;
        else
            end = middle;
    }
    for (size_t i = first; i < thread->frame_count; i++) {
        if (thread->frames[i]->sp <= address && address < thread->frames[i]->stack_end)
            return i;
        if (has_one_stack)
            break;
    }
    return PPS_NO_FRAME;
}

bool pps_each_register(const struct pps_registers *registers, pps_word_visitor *visit,
                       void *context)
{
    for (unsigned i = 0; i < PPS_REG_COUNT; i++) {
        if (pps_register_known(registers, i) && !visit(context, registers->value[i]))
            return false;
    }
    return true;
}

bool pps_each_word(struct pps_host *host, struct pps_range range, uint64_t limit,
                   pps_word_visitor *visit, void *context)
{
    const uint64_t size = range.end > range.start ? range.end - range.start : 0;
    const uint64_t searched = size < limit ? size : limit;
    for (uint64_t offset = PPS_WORD; offset <= searched; offset += PPS_WORD) {
        uint64_t word;
        if (pps_read_u64(host, range.end - offset, &word) && word != 0 && !visit(context, word))
            return false;
    }
    return true;
}

bool pps_frame_each_word(struct pps_host *host, const struct pps_native_frame *frame,
                         pps_word_visitor *visit, void *context)
{
    return pps_each_register(frame->preserved, visit, context) &&
           pps_each_word(host, (struct pps_range){frame->sp, frame->stack_end}, MOST_FRAME_BYTES,
                         visit, context);
}

static bool is_not(void *wanted, uint64_t word)
{
    return word != *(const uint64_t *)wanted;
}

bool pps_frame_has_word(struct pps_host *host, const struct pps_native_frame *frame, uint64_t word)
{
    return !pps_frame_each_word(host, frame, is_not, &word);
}

bool pps_registers_have_word(const struct pps_registers *registers, uint64_t word)
{
    return !pps_each_register(registers, is_not, &word);
}

bool pps_stack_has_word(struct pps_host *host, const struct pps_thread *thread, size_t first,
                        size_t end, uint64_t word)
{
    for (size_t i = first; i < end; i++) {
        const struct pps_range stack = pps_frame_stack(thread->frames[i]);
        for (uint64_t slot = stack.start; slot < stack.end; slot += PPS_WORD) {
            if (pps_word_at(host, slot) == word)
                return true;
        }
    }
    return false;
}

#include "perl/moments.h"

#include "common/text.h"
#include "perl/op.h"

#include <string.h>

bool perl_may_be_entering_eval(const struct perl_thread *thread)
{
    enum { PUSHING_DEPTH = 4 };
    const struct perl *perl = thread->perl;
    for (size_t i = 0; i < PUSHING_DEPTH && i < thread->frame_count; i++) {
        if (!thread->native[i].is_perls || thread->native[i].jmpenv ||
            perl_frame_is_loop(thread, i))
            break;
        if (perl_frame_runs(thread, i, perl->function.call_sv) ||
            perl_frame_runs_op(thread, i, PERL_OP_ENTERTRY) ||
            perl_frame_runs_op(thread, i, PERL_OP_ENTEREVAL))
            return true;
    }
    return false;
}

static bool is_pushing_op(const char *name)
{
    return plugin_starts_with(name, "enter") || strcmp(name, "sort") == 0 ||
           strcmp(name, "subst") == 0 || strcmp(name, "require") == 0 ||
           strcmp(name, "leavewrite") == 0 || strcmp(name, "dbstate") == 0;
}

bool perl_runs_pushing_op(const struct perl_thread *thread)
{
    const struct perl *perl = thread->perl;
    for (size_t type = 0; type < perl->op_count; type++) {
        const char *name = perl->op_names[type];
        if (perl_frame_runs(thread, 0, perl->op_functions[type]) && is_pushing_op(name))
            return true;
        /* A build without optimization does not inline the push. */
        if (perl_frame_runs(thread, 1, perl->op_functions[type]) && thread->native[0].is_perls &&
            plugin_starts_with(name, "enter"))
            return true;
    }
    return false;
}

bool perl_may_be_unwinding(const struct perl_thread *thread, size_t anchor)
{
    enum { FIRST_WITH_PARENTS = 26 };
    const struct perl *perl = thread->perl;
    if (perl->layout.minor >= FIRST_WITH_PARENTS || anchor == PERL_NO_FRAME)
        return false;
    for (size_t i = anchor; i-- > 0 && !perl_frame_is_loop(thread, i);) {
        if (perl_frame_runs(thread, i, perl->function.die_unwind))
            return true;
    }
    return false;
}

static bool is_leaving_op(const char *name)
{
    return plugin_starts_with(name, "leavesub") || strcmp(name, "return") == 0 ||
           strcmp(name, "leaveeval") == 0 || strcmp(name, "leavewrite") == 0;
}

bool perl_may_have_stale_line(const struct perl_thread *thread,
                              const struct perl_interpreter *interpreter)
{
    enum { FIRST_TO_POP_LAST = 24 };
    const struct perl *perl = thread->perl;
    if (perl->layout.minor >= FIRST_TO_POP_LAST || !perl_thread_runs(thread))
        return false;
    const char *name = perl_op_name(perl, perl_variable(perl, interpreter->address, PERL_OP));
    /* An XS sub has no op once its MULTICALL has ended. */
    return name ? is_leaving_op(name) : thread->frame_count > 0 && thread->native[0].xs_name;
}

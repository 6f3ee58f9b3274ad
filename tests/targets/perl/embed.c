/* A program that embeds Perl. It runs a script as perl does, and offers it more interpreters. */
#include "callbacks.c"

#include <pthread.h>

static char **script;
static void add_subs(pTHX);

static PerlInterpreter *start_interpreter(int argc, char **argv)
{
    PerlInterpreter *my_perl = perl_alloc();
    PERL_SET_CONTEXT(my_perl);
    perl_construct(my_perl);
    PL_exit_flags |= PERL_EXIT_DESTRUCT_END;
    if (perl_parse(my_perl, add_subs, argc, argv, NULL) != 0)
        exit(1);
    return my_perl;
}

/* Compiles the script anew and calls one of its subs, with no G_EVAL and so no JMPENV. */
void *run_guest(void *sub)
{
    char *argv[] = {script[0], script[1], NULL};
    PerlInterpreter *my_perl = start_interpreter(2, argv);
    PUSHMARK(PL_stack_sp);
    call_pv(sub, G_VOID | G_DISCARD);
    exit(0);
}

static void guest(pTHX_ CV *cv)
{
    dXSARGS;
    PERL_UNUSED_VAR(items);
    run_guest(SvPV_nolen(ST(0)));
}

static void guest_thread(pTHX_ CV *cv)
{
    dXSARGS;
    PERL_UNUSED_VAR(items);
    pthread_t thread;
    pthread_create(&thread, NULL, run_guest, strdup(SvPV_nolen(ST(0))));
    XSRETURN_EMPTY;
}

static void add_subs(pTHX)
{
    install_callbacks(aTHX_ NULL);
    newXS("Embed::guest", guest, __FILE__);
    newXS("Embed::guest_thread", guest_thread, __FILE__);
}

int main(int argc, char **argv, char **environment)
{
    PERL_SYS_INIT3(&argc, &argv, &environment);
    script = argv;
    PerlInterpreter *my_perl = start_interpreter(argc, argv);
    perl_run(my_perl);
    return perl_destruct(my_perl);
}

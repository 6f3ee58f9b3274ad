/* The Perl in a target: its version, its kind of build, and the addresses that matter. */
#ifndef PERL_RUNTIME_H
#define PERL_RUNTIME_H

#include "perl/layout.h"

#include <pyperlstack/plugin.h>

enum { PERL_WORD = sizeof(uint64_t), PERL_MAX_NAME = 1024 };

/* Ops are renumbered in most releases, so these are looked up by name. */
enum perl_op {
    PERL_OP_NULL,
    PERL_OP_NEXTSTATE,
    PERL_OP_DBSTATE,
    PERL_OP_SCOPE,
    PERL_OP_LEAVE,
    PERL_OP_ENTERSUB,
    PERL_OP_ENTEREVAL,
    PERL_OP_ENTERTRY,
    PERL_OP_GOTO,
    PERL_OP_KNOWN,
};

struct perl_export;

struct perl {
    struct pps_host *host;
    const struct pps_module *module;
    const char *version;
    struct perl_layout layout; /* adjusted to this build */
    bool untested;             /* the layout is another release's */
    bool threaded;
    bool multiplicity; /* interpreters are structures, not a set of global variables */
    bool long_double;
    bool calibrated;

    /* Offsets in an interpreter; addresses where there is no multiplicity. */
    uint64_t variable[PERL_VARIABLE_COUNT];
    uint64_t curinterp;   /* where the first interpreter's address is kept */
    uint64_t yes, no;     /* the text of booleans */
    uint64_t placeholder; /* the value of a key that is not there */

    struct {
        uint64_t run, parse, call_sv, eval_sv, amagic_call, die_unwind;
        uint64_t standard_loop, debug_loop, current_loop;
    } function;

    size_t op_count;
    const char **op_names;
    uint64_t *op_functions;
    uint32_t op[PERL_OP_KNOWN];

    /* By address, where the module may hold an embedding program's code too. */
    struct perl_stranger *strangers;
    size_t stranger_count;
};

enum pps_probe_result perl_probe(struct pps_host *host, struct pps_runtime *runtime);

/* Says that an untested release turned out not to fit the layout that it was given. */
void perl_refuse_layout(const struct perl *perl);

/* A pointer in the target; NULL when unreadable, which then fails to read in its turn. */
static inline uint64_t perl_pointer(const struct perl *perl, uint64_t address)
{
    uint64_t value = 0;
    return pps_read_u64(perl->host, address, &value) ? value : 0;
}

static inline uint64_t perl_variable(const struct perl *perl, uint64_t interpreter,
                                     enum perl_variable variable)
{
    return perl_pointer(perl, interpreter + perl->variable[variable]);
}

/* Zeroed memory for this snapshot. */
static inline void *perl_allocate(const struct perl *perl, size_t count, size_t size)
{
    return perl->host->allocate(perl->host, PPS_FOR_SNAPSHOT, (count ? count : 1) * size);
}

/* A cache entry for this snapshot. */
static inline void **perl_cell(const struct perl *perl, const void *table, uint64_t key)
{
    return perl->host->cell(perl->host, PPS_FOR_SNAPSHOT, table, key);
}

#endif

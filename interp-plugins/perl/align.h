/*
 * Perl runs a whole chain of subs in one native frame, the run loop, and keeps the calls on a stack
 * of its own. A new loop starts wherever C calls back into Perl, and the context pushed then, a
 * boundary, tells how it was called. Neither list is complete at every moment, so the two are
 * aligned like two versions of a text: like with like, in order, leaving out what costs least.
 */
#ifndef PERL_ALIGN_H
#define PERL_ALIGN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How C entered Perl. */
enum perl_entry {
    PERL_ENTRY_NONE = 0,
    PERL_ENTRY_CALL = 1,    /* call_sv(), a tie method, an overloaded operator */
    PERL_ENTRY_TRAPPED = 2, /* call_sv() with G_EVAL: DESTROY, signal handlers, BEGIN, threads */
    PERL_ENTRY_SOURCE = 4,  /* eval_sv() */
    PERL_ENTRY_BLOCK = 8,   /* sort, MULTICALL, code in a pattern */
    PERL_ENTRY_DEFER = 16,  /* defer and finally */
};

/* What it costs to leave a loop or a boundary unmatched. */
enum {
    PERL_SKIP_EXPECTED = 0,  /* such a one often has no partner */
    PERL_SKIP_DORMANT = 1,   /* a block between two of its calls */
    PERL_SKIP_EARLY = 2,     /* a call or eval whose loop has not started, or never will */
    PERL_SKIP_LEAVING = 5,   /* a loop whose op may have popped its contexts */
    PERL_SKIP_UNLIKELY = 10, /* any other loop */
    PERL_SKIP_NEVER = 1000,  /* a call that cannot be running without a loop */
};

struct perl_loop {
    size_t frame;
    uint64_t outer_jmpenv; /* the one that was current when its caller was called */
    unsigned entries;      /* the set of ways that it may have been entered */
    unsigned skip_cost;
};

struct perl_boundary {
    uint64_t jmpenv; /* for PERL_ENTRY_TRAPPED: current when the context was pushed */
    enum perl_entry entry;
    unsigned skip_cost;
    const struct perl_loop *loop; /* the result; NULL when unmatched */
};

/* Both outermost first. */
struct perl_alignment {
    const struct perl_loop *loops;
    size_t loop_count;
    struct perl_boundary *boundaries;
    size_t boundary_count;
};

/* Matches the outer part where there is no choice, and removes it from the lists. Returns how many
 * costs perl_align() needs room for, or 0 when the rest is too large. */
size_t perl_align_prepare(struct perl_alignment *alignment);

/* Of equally cheap answers, takes the one that matches furthest out. False when the best leaves
 * out a boundary of PERL_SKIP_NEVER. */
bool perl_align(const struct perl_alignment *alignment, uint32_t *costs);

#endif

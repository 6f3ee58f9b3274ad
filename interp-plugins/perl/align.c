#include "perl/align.h"

enum { MAX_COSTS = 1 << 22 };

static bool matches(const struct perl_loop *loop, const struct perl_boundary *boundary)
{
    return (loop->entries & boundary->entry) &&
           (boundary->entry != PERL_ENTRY_TRAPPED || loop->outer_jmpenv == boundary->jmpenv);
}

static void drop(struct perl_alignment *rest, size_t loops, size_t boundaries)
{
    rest->loops += loops;
    rest->loop_count -= loops;
    rest->boundaries += boundaries;
    rest->boundary_count -= boundaries;
}

/* Keeps deep recursion through callbacks linear. False where there is a choice. */
static bool settle_outermost(struct perl_alignment *rest)
{
    const struct perl_loop *loop = rest->loops;
    struct perl_boundary *boundary = rest->boundaries;
    const bool optional = boundary->skip_cost == PERL_SKIP_EXPECTED;
    if (loop->entries == PERL_ENTRY_NONE) {
        drop(rest, 1, 0);
        return true;
    }
    /* Either the two belong together, or the loop has a later partner and the boundary none. */
    if (loop->skip_cost < PERL_SKIP_UNLIKELY || matches(loop, boundary) == optional)
        return false;
    if (optional) {
        drop(rest, 0, 1);
        return true;
    }
    boundary->loop = loop;
    const bool with_its_sub = boundary->entry == PERL_ENTRY_TRAPPED && rest->boundary_count > 1 &&
                              boundary[1].skip_cost == PERL_SKIP_EXPECTED;
    drop(rest, 1, with_its_sub ? 2 : 1);
    return true;
}

size_t perl_align_prepare(struct perl_alignment *alignment)
{
    while (alignment->loop_count > 0 && alignment->boundary_count > 0 &&
           settle_outermost(alignment))
        continue;
    const size_t rows = alignment->loop_count + 1;
    const size_t columns = alignment->boundary_count + 1;
    return columns <= MAX_COSTS / rows ? rows * columns : 0;
}

static uint32_t smaller(uint32_t left, uint32_t right)
{
    return left < right ? left : right;
}

/* Row l, column b: the least that aligning loops[l...] with boundaries[b...] costs. */
static void fill_costs(const struct perl_alignment *alignment, uint32_t *costs)
{
    const size_t columns = alignment->boundary_count + 1;
    for (size_t l = alignment->loop_count + 1; l-- > 0;) {
        for (size_t b = columns; b-- > 0;) {
            uint32_t *cost = &costs[l * columns + b];
            const bool has_loop = l < alignment->loop_count;
            const bool has_boundary = b < alignment->boundary_count;
            *cost = has_loop || has_boundary ? UINT32_MAX : 0;
            if (has_loop)
                *cost = cost[columns] + alignment->loops[l].skip_cost;
            if (has_boundary)
                *cost = smaller(*cost, cost[1] + alignment->boundaries[b].skip_cost);
            if (has_loop && has_boundary &&
                matches(&alignment->loops[l], &alignment->boundaries[b]))
                *cost = smaller(*cost, cost[columns + 1]);
        }
    }
}

bool perl_align(const struct perl_alignment *alignment, uint32_t *costs)
{
    fill_costs(alignment, costs);
    const size_t columns = alignment->boundary_count + 1;
    size_t l = 0;
    for (size_t b = 0; b < alignment->boundary_count;) {
        const uint32_t *cost = &costs[l * columns + b];
        struct perl_boundary *boundary = &alignment->boundaries[b];
        const struct perl_loop *loop = l < alignment->loop_count ? &alignment->loops[l] : NULL;
        if (loop && matches(loop, boundary) && *cost == cost[columns + 1]) {
            boundary->loop = loop;
            l++;
            b++;
        } else if (*cost != cost[1] + boundary->skip_cost) {
            l++;
        } else if (boundary->skip_cost == PERL_SKIP_NEVER) {
            return false;
        } else {
            b++;
        }
    }
    return true;
}

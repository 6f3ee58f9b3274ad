#include "snapshot/verdicts.h"

static const struct verdict {
    const char *name;
    const char *hedge;
    bool is_alarming;
} verdicts[] = {
    {VERDICT_DEADLOCK, "probable", true},
    {VERDICT_STUCK, "probably", true},
    {VERDICT_STARVED, "probably", true},
    {VERDICT_BLOCKED, "probably", true},
    {NULL, "probably", true}, /* any that a later release has saved */
    {VERDICT_WAITING, "probably", false},
    {VERDICT_IDLE, "probably", false},
};

static const struct verdict *verdict_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
        if (same_text(verdicts[i].name, name))
            return &verdicts[i];
    }
    return verdict_named(NULL);
}

bool finding_is_alarming(const struct finding *finding)
{
    return verdict_named(finding->verdict)->is_alarming;
}

const struct party *finding_party_in(const struct finding *finding, pid_t pid)
{
    ARRAY_EACH (party, &finding->parties) {
        if (party->pid == pid)
            return party;
    }
    return NULL;
}

const char *finding_label(struct arena *arena, const struct finding *finding)
{
    return finding->probable ? arena_format(arena, "%s %s", verdict_named(finding->verdict)->hedge,
                                            finding->verdict)
                             : finding->verdict;
}

int findings_compare(const struct finding *a, const struct finding *b)
{
    return COMPARE(verdict_named(a->verdict), verdict_named(b->verdict));
}

void findings_sort(finding_array *findings)
{
    AUTO_ARENA struct arena arena = {0};
    finding_array sorted = {0};
    for (size_t i = 0; findings->count > 1 && i < COUNT_OF(verdicts); i++) {
        ARRAY_EACH (finding, findings) {
            if (verdict_named(finding->verdict) == &verdicts[i])
                *ARRAY_ADD(&arena, &sorted) = *finding;
        }
    }
    for (size_t i = 0; i < sorted.count; i++)
        findings->items[i] = sorted.items[i];
}

/* What a finding can say, from the weightiest down. docs/hangs.md explains each. */
#ifndef SNAPSHOT_VERDICTS_H
#define SNAPSHOT_VERDICTS_H

#include "snapshot/snapshot.h"

#define VERDICT_DEADLOCK "deadlock"
#define VERDICT_STUCK "stuck"
#define VERDICT_STARVED "starved"
#define VERDICT_BLOCKED "blocked"
#define VERDICT_WAITING "waiting"
#define VERDICT_IDLE "idle"

/* The one cause that is only a consequence. */
#define CAUSE_BEHIND "behind"

/* Whether --check counts it. */
bool finding_is_alarming(const struct finding *finding);

/* Its first party in that process; NULL if it is only about others. */
const struct party *finding_party_in(const struct finding *finding, pid_t pid);

/* What its line begins with: "deadlock", "probably stuck". */
const char *finding_label(struct arena *arena, const struct finding *finding);

/* Negative if a is the weightier. */
int findings_compare(const struct finding *a, const struct finding *b);

/* The weightiest first, and otherwise in the order that they have. */
void findings_sort(finding_array *findings);

#endif

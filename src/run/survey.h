/* What --all leaves out of its report, and counts instead. */
#ifndef RUN_SURVEY_H
#define RUN_SURVEY_H

#include "run/subject.h"

/* How much a process has to tell, the most first. */
enum concern { CONCERN_CAUSE, CONCERN_HUNG, CONCERN_WAITING, CONCERN_NONE, CONCERNS };
enum concern concern_of(const struct snapshot *snapshot);

struct survey {
    size_t counts[CONCERNS];
    size_t denied;
};

/* Counts the subject, and returns whether it is to be reported. */
bool survey_admits(struct survey *survey, const struct subject *subject);
void survey_report(const struct survey *survey, struct report *report);

#endif

/* A file of saved --json output as a target. */
#ifndef CLI_SAVED_H
#define CLI_SAVED_H

#include "cli/operand.h"
#include "cli/report.h"
#include "input/input.h"

/* Reports each snapshot in it, and each line that is damaged. */
bool saved_report(struct report *report, const struct operand *operand, struct input *input,
                  struct error *error);

#endif

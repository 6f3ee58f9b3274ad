/* Taking many snapshots of processes, side by side, and reporting each one's sum. */
#ifndef CLI_SAMPLE_H
#define CLI_SAMPLE_H

#include "cli/operand.h"
#include "cli/report.h"

void sample_targets(struct report *report, const operand_array *operands);

#endif

/* Taking many snapshots of processes, side by side, and reporting each one's sum. */
#ifndef CLI_SAMPLE_H
#define CLI_SAMPLE_H

#include "cli/report.h"
#include "cli/targets.h"

/* None of them is a file. */
void sample_targets(struct report *report, const target_list *targets);

#endif

/* Going through the targets of a run. */
#ifndef CLI_INSPECT_H
#define CLI_INSPECT_H

#include "cli/options.h"

enum exit_status inspect_targets(const struct options *options, struct arena *arena);

#endif

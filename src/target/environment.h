/* The environment that a process was started with. */
#ifndef TARGET_ENVIRONMENT_H
#define TARGET_ENVIRONMENT_H

#include "target/target.h"

/* Empty for a core. */
string_array environment_read(struct target *target, struct arena *arena);
/* The rest of the first entry that starts with prefix, such as "PWD=", or NULL. */
const char *environment_value(const string_array *environment, const char *prefix);

#endif

/* What a TARGET on the command line means. */
#ifndef CLI_OPERAND_H
#define CLI_OPERAND_H

#include "capture/request.h"

struct operand {
    const char *text; /* as given */
    pid_t id;         /* of a process or thread, or else 0 and */
    const char *path; /* a file or "-" */
    struct thread_selection selection;
};

/* False for a usage error. */
bool operand_parse(struct operand *operand, struct arena *arena, const char *text,
                   struct error *error);

#endif

/* Stepping with libdw where libunwind cannot: by .debug_frame, or an .eh_frame with no index. */
#ifndef UNWIND_DEBUG_FRAME_H
#define UNWIND_DEBUG_FRAME_H

#include "elf/libdw.h"
#include "unwind/step.h"

/* The rule for an address, to be released with free(), or NULL. */
Dwarf_Frame *debug_frame_find_rule(const struct modules *modules, uint64_t address,
                                   bool try_eh_frame);
enum step_result debug_frame_step(Dwarf_Frame *rule, struct step *step);

#endif

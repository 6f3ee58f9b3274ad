/* HotSpot describes its frames only at safepoints. From anywhere else, the code is followed to a
 * place that tells where the caller is. Any way through it will do, as all keep the stack in order.
 */
#ifndef JVM_FOLLOW_H
#define JVM_FOLLOW_H

#include "jvm/code.h"
#include "jvm/machine.h"

enum jvm_outcome {
    JVM_LOST,
    JVM_RETURNS,    /* the machine is in the caller, at the return address */
    JVM_INTERPRETS, /* the machine's frame pointer is that of the interpreted frame that runs */
};

/* *scope is that of the safepoint that it came to in the code where it began, or NULL. */
enum jvm_outcome jvm_follow(const struct jvm *jvm, const struct jvm_code *code,
                            struct machine *machine, const struct jvm_scope **scope);

#endif

/* Frames of Maglev and TurboFan, with the functions inlined into them. */
#ifndef V8_OPTIMIZED_H
#define V8_OPTIMIZED_H

#include "v8/calls.h"

/* On entry calls holds the outermost function. On failure it is left so. */
bool v8_decode_optimized(const struct v8 *v8, const struct v8_activation *activation,
                         struct v8_calls *calls);

#endif

/* Reports each thread's JavaScript and WebAssembly frames. */
#ifndef V8_WALK_H
#define V8_WALK_H

#include "v8/v8.h"

void v8_walk(struct v8 *v8);

#endif

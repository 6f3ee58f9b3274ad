/* Names V8's generated code, and tells its plumbing from the rest of the native frames. */
#ifndef V8_NATIVES_H
#define V8_NATIVES_H

#include "v8/v8.h"

void v8_finish_natives(struct v8 *v8);

#endif

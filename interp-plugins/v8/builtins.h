/* V8's builtins, for where no symbol describes them: a stripped file, or an anonymous copy. They
 * are found through the root register, which points into the isolate. */
#ifndef V8_BUILTINS_H
#define V8_BUILTINS_H

#include "v8/v8.h"

/* Where the isolate's copy of the builtins starts; 0 when that cannot be told. */
uint64_t v8_builtins_start(struct v8 *v8, uint64_t root);

/* In these, start is what v8_builtins_start() returned. */
bool v8_is_builtin(const struct v8 *v8, uint64_t start, uint64_t address);
/* The name that the symbol table would have, or NULL. Slow at first: not for walk(). */
const char *v8_builtin_name(struct v8 *v8, uint64_t start, uint64_t address);

#endif

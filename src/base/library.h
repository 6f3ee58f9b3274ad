/*
 * Libraries that most runs do not need are loaded on first use: linking them all would take longer
 * than a snapshot does. Given a list such as
 *
 *     #define ZLIB_FUNCTIONS(X) X(inflate) X(inflateEnd)
 *
 * DECLARE_LIBRARY(zlib, ZLIB_FUNCTIONS) declares `struct zlib`, with a pointer of the same name for
 * each function, and `zlib_load(error)`, which returns it or NULL.
 */
#ifndef BASE_LIBRARY_H
#define BASE_LIBRARY_H

#include "base/error.h"

#define LIBRARY_MEMBER(function) __typeof__(function) *(function);
#define LIBRARY_NAME(function) #function,
#define LIBRARY_ADDRESS(function) function,

#define DECLARE_LIBRARY(name, FUNCTIONS)                                                           \
    struct name {                                                                                  \
        FUNCTIONS(LIBRARY_MEMBER)                                                                  \
    };                                                                                             \
    const struct name *name##_load(struct error *error)

#ifdef PPS_BUILT_IN
#define DEFINE_LIBRARY(name, FUNCTIONS, soname)                                                    \
    const struct name *name##_load(struct error *error)                                            \
    {                                                                                              \
        static const struct name functions = {FUNCTIONS(LIBRARY_ADDRESS)};                         \
        (void)error;                                                                               \
        return &functions;                                                                         \
    }
#else
#define DEFINE_LIBRARY(name, FUNCTIONS, soname)                                                    \
    const struct name *name##_load(struct error *error)                                            \
    {                                                                                              \
        static const char *const names[] = {FUNCTIONS(LIBRARY_NAME) NULL};                         \
        static struct name functions;                                                              \
        static bool loaded;                                                                        \
        loaded = loaded || library_bind(soname, names, &functions, error);                         \
        return loaded ? &functions : NULL;                                                         \
    }
#endif

/* Stores the address of each named function in turn. */
bool library_bind(const char *soname, const char *const *names, void *functions,
                  struct error *error);

#endif

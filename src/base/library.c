#include "base/library.h"

#ifndef PPS_BUILT_IN

#include <dlfcn.h>

bool library_bind(const char *soname, const char *const *names, void *functions,
                  struct error *error)
{
    void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return FAIL(error, "this needs the library %s; install it (%s)", soname, dlerror());
    for (size_t i = 0; names[i]; i++) {
        void *address = dlsym(library, names[i]);
        if (!address) {
            dlclose(library);
            return FAIL(error, "the library %s is too old: it lacks %s", soname, names[i]);
        }
        memcpy((char *)functions + i * sizeof address, &address, sizeof address);
    }
    return true;
}

#endif

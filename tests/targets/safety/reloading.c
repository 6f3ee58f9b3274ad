/* reloading ALPHA BETA: loads two libraries in turn, at the same address. With -DWORK=NAME it is
 * such a library. */
#include "../native/target.h"

#ifdef WORK

void WORK(void)
{
    for (volatile int i = 0; i < 100000; i++)
        continue;
}

#else

#include <dlfcn.h>

static inline __attribute__((always_inline)) void use(const char *path, const char *function)
{
    void *library = dlopen(path, RTLD_NOW);
    ((void (*)(void))dlsym(library, function))();
    dlclose(library);
    KEEP_FRAME();
}

static FRAME void use_alpha(const char *path)
{
    use(path, "alpha");
}

static FRAME void use_beta(const char *path)
{
    use(path, "beta");
}

int main(int argc, char **argv)
{
    for (announce(); argc > 2;) {
        use_alpha(argv[1]);
        use_beta(argv[2]);
    }
    return 1;
}

#endif

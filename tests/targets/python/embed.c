/* Usage: embed CODE [LIBPYTHON]. Runs the code in a Python that is linked in, or else loaded.
 * With empty code it waits without starting Python. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

__attribute__((noinline)) static int host_run_script(void *library, const char *code)
{
    void (*initialize)(void) = (void (*)(void))dlsym(library, "Py_Initialize");
    int (*run)(const char *, void *) =
        (int (*)(const char *, void *))dlsym(library, "PyRun_SimpleStringFlags");
    if (!initialize || !run)
        return 1;
    initialize();
    return run(code, NULL) != 0;
}

int main(int argc, char **argv)
{
    void *library = dlopen(argc > 2 ? argv[2] : NULL, RTLD_NOW | RTLD_GLOBAL);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    if (argv[1][0] == '\0')
        return puts("{}") < 0 || fflush(stdout) != 0 || pause() != 0;
    return host_run_script(library, argv[1]);
}

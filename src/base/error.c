#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void die_out_of_memory(void)
{
    fputs("pyperlstack: out of memory\n", stderr);
    _exit(EXIT_NOTHING);
}

void *allocate_or_die(size_t size)
{
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        die_out_of_memory();
    return memory;
}

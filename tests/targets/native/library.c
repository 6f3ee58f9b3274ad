/* A shared library that hangs, or with -DPROGRAM the program that calls it. */
#include "target.h"

void library_entry(void);

#ifdef PROGRAM

int main(void)
{
    library_entry();
    return 0;
}

#else

FRAME void library_wait(void)
{
    announce();
    pause();
    KEEP_FRAME();
}

void library_entry(void)
{
    library_wait();
    KEEP_FRAME();
}

#endif

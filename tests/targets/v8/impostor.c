/* Exports what an embedder's V8 does when it is built without postmortem metadata. */
#include <stdio.h>
#include <unistd.h>

int major __asm__("_ZN2v88internal7Version6major_E") = 13;
int minor __asm__("_ZN2v88internal7Version6minor_E") = 4;
const char *text __asm__("_ZN2v88internal7Version15version_string_E") = "13.4.114-electron.0";

int main(void)
{
    puts("{}");
    fflush(stdout);
    return pause();
}

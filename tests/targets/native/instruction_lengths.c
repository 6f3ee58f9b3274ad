/* For each line of hexadecimal bytes, prints the length that the decoder finds, or 0. */
#include <kit/x86.h>

#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    for (char line[128]; fgets(line, sizeof line, stdin);) {
        unsigned char code[X86_LONGEST];
        char *rest = line;
        for (size_t i = 0; i < sizeof code; i++)
            code[i] = (unsigned char)strtoul(rest, &rest, 16);
        struct x86_instruction decoded;
        printf("%u\n", pps_x86_decode(code, &decoded) ? decoded.length : 0);
    }
}

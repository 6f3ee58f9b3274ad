/* Stands in for libFuzzer: runs the target on each file named. */
#include "fuzz.h"

#include "base/file.h"

#include <fcntl.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        AUTO_ARENA struct arena arena = {0};
        size_t size;
        const char *data = file_read_all(&arena, AT_FDCWD, argv[i], &size);
        if (!data) {
            perror(argv[i]);
            return 1;
        }
        fprintf(stderr, "%s\n", argv[i]);
        LLVMFuzzerTestOneInput((const uint8_t *)data, size);
    }
    return 0;
}

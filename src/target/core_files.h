/* Read-only mappings of data files, which a core leaves out because the file has them. */
#ifndef TARGET_CORE_FILES_H
#define TARGET_CORE_FILES_H

#include "target/target.h"

enum { MOST_CORE_FILES = 16 };

struct core_file {
    const char *path;
    int fd; /* -1 if it is not to be used */
};

struct core_files {
    struct target *target;
    /* Gives only what the core itself holds. */
    bool (*read_dumped)(void *context, uint64_t address, void *buffer, size_t size);
    void *context;
    struct core_file asked_for[MOST_CORE_FILES];
    size_t count;
};

/* The range must lie within one mapping. */
bool core_files_read(struct core_files *files, uint64_t address, void *buffer, size_t size);
void core_files_close(struct core_files *files);

#endif

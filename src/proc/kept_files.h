/*
 * Descriptors that stay open, one for each thread of a crowd: to read a file of procfs again costs
 * a quarter of what it does to open it anew. They never take the last descriptors that may be had.
 */
#ifndef PROC_KEPT_FILES_H
#define PROC_KEPT_FILES_H

#include <stddef.h>
#include <sys/types.h>

struct kept_file {
    pid_t tid;
    int descriptor; /* or -1 */
    int ceiling;    /* that number and those above are left to others */
};

/* A zeroed one has no places. */
struct kept_files {
    struct kept_file *places;
    size_t count;
};

/* Makes as many of the wanted places as there is room for; for a few, none. If there were fewer,
 * they are emptied, and in a process with other threads that can take many milliseconds. */
void kept_files_reserve(struct kept_files *files, size_t wanted);
void kept_files_close(struct kept_files *files);

/* NULL if there is no such place. */
struct kept_file *kept_files_place(const struct kept_files *files, size_t number);
/* The descriptor of that thread's file, which is put in the place unless it is there. -1 if it
 * cannot be kept, or the place is NULL. A place is always for files of one name. */
int kept_file_open(struct kept_file *place, int process, pid_t tid, const char *name);

#endif

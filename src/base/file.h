/* Reading and writing files, with the retries that system calls need. Failure sets errno. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/arena.h"

#include <sys/types.h>

/* How much was read: less than size only at the end of the file or on an error. */
size_t file_read_at(int fd, void *buffer, size_t size, uint64_t offset);
bool file_write_at(int fd, const void *buffer, size_t size, uint64_t offset);

/* The start of a procfs file that is made in one piece, NUL-terminated, in one read. */
bool file_read_small(int directory, const char *path, char *buffer, size_t size);

/* A whole file of unknown size, NUL-terminated, or NULL. length may be NULL. */
char *file_read_all(struct arena *arena, int directory, const char *path, size_t *length);

/* The text of a symbolic link, or NULL. */
char *file_read_link(struct arena *arena, int directory, const char *path);

/* Opens for reading what an O_PATH descriptor names, provided that it is a regular file with
 * stored content: opening or reading a device, a FIFO or a kernel interface can do harm. */
int file_reopen_regular(int handle);
int file_open_regular(int directory, const char *path);

/* A path by which this process can name its own descriptor. */
struct fd_path {
    char text[sizeof "/proc/self/fd/-2147483648"];
};
struct fd_path file_path_of(int fd);

const char *path_last_component(const char *path);
/* All but the last component: "/usr" for "/usr/bin", "." for "bin". */
char *path_directory(struct arena *arena, const char *path);

#endif

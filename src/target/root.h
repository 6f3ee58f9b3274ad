/* Opening the paths that a target names, without letting them lead out of its root. */
#ifndef TARGET_ROOT_H
#define TARGET_ROOT_H

#include "base/array.h"

#include <sys/types.h>

enum { NOBODY = 65534 };

struct credentials {
    uid_t uid;
    gid_t gid;
    ARRAY(gid_t) groups;
};

/* Opens a regular file for reading as if root were "/", for ".." and symbolic links too. */
int root_open(int root, const char *path);

/* The same, but only a file that the user could read. */
int root_open_as(int root, const char *path, const struct credentials *user);

#endif

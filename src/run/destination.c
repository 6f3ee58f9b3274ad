#include "run/destination.h"

#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#define BUFFER_SIZE (64 * KIB)

static int open_replacement(struct destination *destination, struct arena *arena, const char *path,
                            const struct stat *existing, bool is_private)
{
    if (existing && access(path, W_OK) != 0)
        return -1;
    AUTO_FREE char *real = existing ? realpath(path, NULL) : NULL;
    destination->replaces = arena_string(arena, real ? real : path);
    const char *directory = path_directory(arena, destination->replaces);
    destination->temporary = arena_format(arena, "%s/.pyperlstack-%d%s", directory, getpid(),
                                          is_private ? "-private" : "");

    const mode_t mode = existing || is_private ? S_IRUSR | S_IWUSR : DEFFILEMODE;
    int fd = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (fd < 0) {
        fd = open(destination->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
        destination->has_name = fd >= 0;
    }
    if (fd >= 0 && existing && !is_private) {
        /* Only root may keep the owner. */
        const bool same_owner = fchown(fd, existing->st_uid, existing->st_gid) == 0;
        fchmod(fd, existing->st_mode & (same_owner ? ACCESSPERMS : ACCESSPERMS & ~S_IRWXG));
    }
    return fd;
}

static int open_path(struct destination *destination, struct arena *arena, const char *path,
                     bool is_private)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    const bool is_descriptor = starts_with(path, "/dev/std") || starts_with(path, "/dev/fd/") ||
                               starts_with(path, "/proc/");
    if (exists && (!S_ISREG(status.st_mode) || is_descriptor))
        return open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
    return open_replacement(destination, arena, path, exists ? &status : NULL, is_private);
}

static bool open_file(struct destination *destination, struct arena *arena, const char *path,
                      bool is_private, struct error *error)
{
    *destination = (struct destination){.name = path};
    const int fd = open_path(destination, arena, path, is_private);
    return (fd >= 0 && (destination->stream = fdopen(fd, "w"))) ||
           FAIL(error, "cannot write %s: %s", path, strerror(errno));
}

bool destination_open(struct destination *destination, struct arena *arena, const char *path,
                      struct error *error)
{
    static char buffer[BUFFER_SIZE];
    *destination = (struct destination){.stream = stdout, .name = "standard output"};
    if (path && !open_file(destination, arena, path, false, error))
        return false;
    setvbuf(destination->stream, buffer, _IOFBF, sizeof buffer);
    return true;
}

bool destination_open_log(struct destination *destination, const char *path, struct error *error)
{
    static char buffer[BUFFER_SIZE];
    *destination = (struct destination){.stream = fopen(path, "ae"), .name = path};
    if (!destination->stream)
        return FAIL(error, "cannot write %s: %s", path, strerror(errno));
    setvbuf(destination->stream, buffer, _IOFBF, sizeof buffer);
    return true;
}

bool destination_open_stderr(struct destination *destination, struct error *error)
{
    /* A stream of its own, to have a buffer. */
    *destination = (struct destination){
        .stream = fdopen(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "w"), .name = "standard error"};
    return destination->stream || FAIL(error, "cannot write standard error: %s", strerror(errno));
}

bool destination_open_private(struct destination *destination, struct arena *arena,
                              const char *path, struct error *error)
{
    struct stat status;
    if (!open_file(destination, arena, path, true, error))
        return false;
    /* One that is named by its descriptor has the mode that its opener gave it. */
    if (fstat(fileno(destination->stream), &status) == 0 && S_ISREG(status.st_mode))
        fchmod(fileno(destination->stream), S_IRUSR | S_IWUSR);
    return true;
}

bool destination_flush(struct destination *destination)
{
    if ((fflush(destination->stream) != 0 || ferror(destination->stream)) && !destination->cause)
        destination->cause = errno ? errno : EIO;
    return !destination->cause;
}

static bool put_in_place(struct destination *destination)
{
    const int fd = fileno(destination->stream);
    /* Some file systems report a full disk only now. */
    if (fdatasync(fd) != 0 && errno != EINVAL)
        return false;
    if (!destination->has_name && linkat(AT_FDCWD, file_path_of(fd).text, AT_FDCWD,
                                         destination->temporary, AT_SYMLINK_FOLLOW) != 0)
        return false;
    destination->has_name = rename(destination->temporary, destination->replaces) != 0;
    return !destination->has_name;
}

bool destination_close(struct destination *destination, bool keep, struct error *error)
{
    if (destination_flush(destination) && keep && destination->replaces &&
        !put_in_place(destination))
        destination->cause = errno;
    if (destination->has_name)
        unlink(destination->temporary);
    if (destination->stream != stdout)
        fclose(destination->stream);
    return !destination->cause ||
           FAIL(error, "cannot write %s: %s", destination->name, strerror(destination->cause));
}

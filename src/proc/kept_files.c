#include "proc/kept_files.h"

#include "base/error.h"
#include "proc/procfs_process.h"

#include <fcntl.h>
#include <sys/resource.h>

/* Each holds a page of the kernel's memory. */
enum { FEWEST_KEPT = 32, MOST_KEPT = 2048 };
/* Other files that are usually open meanwhile, and more than ever are. */
enum { USUAL_OTHERS = 16, MOST_OTHERS = 256 };

void kept_files_reserve(struct kept_files *files, size_t wanted)
{
    wanted = MIN(wanted, MOST_KEPT);
    struct rlimit limit;
    if (wanted < FEWEST_KEPT || wanted <= files->count || getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    kept_files_close(files);
    AUTO_CLOSE int lowest = open("/", O_PATH | O_CLOEXEC);
    const int others = lowest + USUAL_OTHERS + MOST_OTHERS;
    if (lowest < 0 || limit.rlim_cur <= (rlim_t)others)
        return;
    const int count = (int)MIN(wanted, limit.rlim_cur - (rlim_t)others);
    /* This makes the kernel's table of descriptors grow now. Once threads share it, each growth
     * waits for a grace period of RCU. */
    AUTO_CLOSE int highest = fcntl(lowest, F_DUPFD_CLOEXEC, others + count - 1);
    if (highest < 0)
        return;
    files->places = allocate_or_die((size_t)count * sizeof *files->places);
    while (files->count < (size_t)count)
        files->places[files->count++] =
            (struct kept_file){.descriptor = -1, .ceiling = lowest + USUAL_OTHERS + count};
}

void kept_files_close(struct kept_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        close_fd(&files->places[i].descriptor);
    free(files->places);
    *files = (struct kept_files){0};
}

struct kept_file *kept_files_place(const struct kept_files *files, size_t number)
{
    return number < files->count ? &files->places[number] : NULL;
}

int kept_file_open(struct kept_file *place, int process, pid_t tid, const char *name)
{
    if (!place)
        return -1;
    if (place->tid != tid)
        close_fd(&place->descriptor);
    place->tid = tid;
    if (place->descriptor < 0)
        place->descriptor = procfs_open_file(process, tid, name, O_RDONLY);
    if (place->descriptor >= place->ceiling)
        close_fd(&place->descriptor);
    return place->descriptor;
}

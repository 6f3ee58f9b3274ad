#include "proc/cgroups.h"

#include "base/file.h"
#include "proc/procfs.h"

#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <sys/vfs.h>

enum { DECIMAL = 10 };

static bool is_mounted_group(const char *path)
{
    struct statfs system;
    return statfs(path, &system) == 0 &&
           (system.f_type == CGROUP_SUPER_MAGIC || system.f_type == CGROUP2_SUPER_MAGIC);
}

static void add_from_directories(struct table *pids, struct arena *arena, const char *top)
{
    AUTO_ARENA struct arena scratch = {0};
    FTS *walk = fts_open((char *[]){arena_string(arena, top), NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_D)
            continue;
        arena_reset(&scratch);
        const char *list = arena_format(&scratch, "%s/cgroup.procs", entry->fts_path);
        /* A process of another pid namespace is listed as 0. */
        char *rest = file_read_all(&scratch, AT_FDCWD, list, NULL);
        for (const char *line; rest && (line = strsep(&rest, "\n"));)
            table_add(pids, arena, 0, strtoull(line, NULL, DECIMAL));
    }
    if (walk)
        fts_close(walk);
}

/* Each line reads "NUMBER:CONTROLLERS:/PATH". */
static bool names_group(char *lines, const char *group)
{
    group += strspn(group, "/");
    size_t length = strlen(group);
    while (length && group[length - 1] == '/')
        length--;
    for (char *line; (line = strsep(&lines, "\n"));) {
        strsep(&line, ":");
        strsep(&line, ":");
        if (line && *line++ == '/' && strncmp(line, group, length) == 0 &&
            (!length || !line[length] || line[length] == '/'))
            return true;
    }
    return false;
}

void cgroups_add_members(struct table *pids, struct arena *arena, const char *group)
{
    if (is_mounted_group(group)) {
        add_from_directories(pids, arena, group);
        return;
    }
    AUTO_ARENA struct arena scratch = {0};
    const tid_array all = procfs_list_numbers(arena, AT_FDCWD, "/proc");
    ARRAY_EACH (pid, &all) {
        arena_reset(&scratch);
        const char *path = arena_format(&scratch, "/proc/%d/cgroup", *pid);
        if (names_group(file_read_all(&scratch, AT_FDCWD, path, NULL), group))
            table_add(pids, arena, 0, (uint64_t)*pid);
    }
}

#include "run/criteria.h"

#include "base/file.h"
#include "proc/cgroups.h"
#include "proc/family.h"
#include "proc/procfs_process.h"

#include <fcntl.h>
#include <fnmatch.h>

static bool is_one_of_us(pid_t pid, const struct procfs_stat *stat)
{
    return pid == getppid() || same_text(stat->name, "pyperlstack") ||
           same_text(stat->name, WORKER_NAME) || same_text(stat->name, KEEPER_NAME);
}

static bool matches_any(const string_array *globs, const char *text)
{
    ARRAY_EACH (glob, globs) {
        if (fnmatch(*glob, text, 0) == 0)
            return true;
    }
    return false;
}

/* A line that spells out the glob is that of the shell or the sudo that has started us. */
static bool line_matches_any(const string_array *globs, const char *line)
{
    ARRAY_EACH (glob, globs) {
        if (fnmatch(*glob, line, 0) == 0 && !(strstr(line, *glob) && strstr(line, "--na")))
            return true;
    }
    return false;
}

static bool has_name(const string_array *globs, int process, const struct procfs_stat *stat)
{
    if (matches_any(globs, stat->name))
        return true;
    AUTO_ARENA struct arena arena = {0};
    size_t size = 0;
    char *line = file_read_all(&arena, process, "cmdline", &size);
    if (!line)
        return false;
    /* The kernel cuts a name at 15 bytes. A title that a program has set is no path, though. */
    if (!strchr(line, ' ') && matches_any(globs, path_last_component(line)))
        return true;
    /* Such a title is padded. */
    while (size && (!line[size - 1] || line[size - 1] == ' '))
        line[--size] = '\0';
    for (size_t i = 0; i < size; i++) {
        if (!line[i])
            line[i] = ' ';
    }
    return line_matches_any(globs, line);
}

static bool fits(const struct criteria *criteria, pid_t pid)
{
    AUTO_CLOSE int process = procfs_open(pid);
    struct procfs_stat stat;
    /* Where /proc lists a process and shows nothing of it, the snapshot will say why. */
    if (!procfs_read_stat(process, pid, &stat))
        return !criteria->names.count && !procfs_has_ended(errno) && process >= 0;
    return !stat.is_kernel_thread && !is_one_of_us(pid, &stat) &&
           (!procfs_state_is_dead(stat.state) || procfs_count_threads(process) > 1) &&
           (!criteria->names.count || has_name(&criteria->names, process, &stat));
}

tid_array criteria_find(const struct criteria *criteria, struct arena *arena)
{
    struct table members = {0};
    ARRAY_EACH (group, &criteria->cgroups)
        cgroups_add_members(&members, arena, *group);
    tid_array found = {0};
    const tid_array all = procfs_list_numbers(arena, AT_FDCWD, "/proc");
    ARRAY_EACH (pid, &all) {
        if ((!criteria->cgroups.count || table_get(&members, 0, (uint64_t)*pid)) &&
            fits(criteria, *pid))
            *ARRAY_ADD(arena, &found) = *pid;
    }
    return found;
}

static const char *spell_out(struct arena *arena, const char *option, const string_array *values)
{
    const char *words = "";
    ARRAY_EACH (value, values)
        words = arena_format(arena, "%s %s '%s'", words, option, *value);
    return words;
}

const char *criteria_explain_absence(const struct criteria *criteria, struct arena *arena)
{
    if (!procfs_is_mounted())
        return "/proc is not mounted, and pyperlstack needs it";
    if (!criteria->names.count && !criteria->cgroups.count)
        return "there is no process but pyperlstack's own";
    return arena_format(
        arena, "no process matches%s%s; %s", spell_out(arena, "--name", &criteria->names),
        spell_out(arena, "--cgroup", &criteria->cgroups),
        criteria->names.count
            ? "a glob stands for a whole name or a whole command line, such as '*worker.py*'"
            : "give a directory under /sys/fs/cgroup, or a path as /proc/PID/cgroup has it");
}

/* The least that a pstack on libunwind-ptrace does: stop, unwind, release. It names nothing. */
#include <dirent.h>
#include <libunwind-ptrace.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static void print_thread(unw_addr_space_t space, pid_t tid)
{
    ptrace(PTRACE_SEIZE, tid, NULL, NULL);
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    waitpid(tid, NULL, __WALL);
    void *context = _UPT_create(tid);
    unw_cursor_t cursor;
    unw_word_t pc;
    for (int more = unw_init_remote(&cursor, space, context) == 0; more > 0;
         more = unw_step(&cursor)) {
        unw_get_reg(&cursor, UNW_REG_IP, &pc);
        printf("%d %lx\n", tid, pc);
    }
    _UPT_destroy(context);
    ptrace(PTRACE_DETACH, tid, NULL, NULL);
}

int main(int argc, char **argv)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%s/task", argv[argc - 1]);
    DIR *threads = opendir(path);
    unw_addr_space_t space = unw_create_addr_space(&_UPT_accessors, 0);
    unw_set_caching_policy(space, UNW_CACHE_GLOBAL);
    for (const struct dirent *entry; threads && (entry = readdir(threads));) {
        if (atoi(entry->d_name) > 0)
            print_thread(space, atoi(entry->d_name));
    }
    return !threads;
}

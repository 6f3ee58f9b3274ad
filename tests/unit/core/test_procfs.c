#include "proc/procfs_thread.h"
#include "syscalls/syscalls.h"
#include "unit.h"

#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>

TEST(a_flag_alone_makes_no_kernel_worker)
{
    static const struct {
        const char *name;
        unsigned flags;
        bool is_worker;
    } cases[] = {
        {"bash", 0x404000, false},      /* PF_USED_ASYNC */
        {"CPU 0/KVM", 0x400050, false}, /* PF_VCPU */
        {"iou-sqp-7", 0x400050, true},  {"renamed", 0x404050, true},
        {"vhost-7", 0x404040, true},    {"vhost-user", 0x400040, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char line[128];
        struct procfs_stat stat;
        snprintf(line, sizeof line, "8 (%s) S 1 7 7 0 -1 %u 0 0 0 0 3 4\n", cases[i].name,
                 cases[i].flags);
        assert_true(procfs_parse_stat(line, &stat));
        assert_int_equal(stat.is_kernel_worker, cases[i].is_worker);
    }
}

TEST(each_field_of_stat_is_found_and_missing_ones_are_zero)
{
    struct procfs_stat stat;
    assert_true(procfs_parse_stat("1 (a) b) D 4 5 6 7 -1 64 10 11 12 13 14 15 16 17 -18 -19 20 21 "
                                  "22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40\n",
                                  &stat));
    assert_string_equal(stat.name, "a) b");
    assert_true(stat.state == 'D' && stat.has_only_forked);
    assert_true(stat.parent == 4 && stat.user_ticks == 14 && stat.system_ticks == 15);
    assert_true(stat.start_time == 22 && stat.cpu == 39);

    assert_true(procfs_parse_stat("1 (a) S 4\n", &stat));
    assert_true(stat.parent == 4 && stat.start_time == 0 && stat.cpu == 0);
}

static void await_sleep(int process, pid_t pid)
{
    struct procfs_call call = {.number = PPS_NO_SYSCALL};
    while (procfs_read_call(process, pid, &call) != PROCFS_HIDDEN && call.number != SYS_read)
        sched_yield();
}

TEST(a_kept_file_shows_that_a_thread_has_run_or_ended)
{
    int there[2] = {-1, -1};
    int back[2] = {-1, -1};
    char byte = 0;
    assert_true(pipe(there) == 0 && pipe(back) == 0);
    const pid_t child = fork();
    if (child == 0) {
        close(there[1]);
        while (write(back[1], &byte, 1) == 1 && read(there[0], &byte, 1) == 1)
            continue;
        _exit(0);
    }
    AUTO_CLOSE int process = procfs_open(child);
    struct kept_file place = {.descriptor = -1, .ceiling = INT32_MAX};
    uint64_t before, after;
    assert_int_equal(read(back[0], &byte, 1), 1);
    await_sleep(process, child);
    assert_true(procfs_read_kept_activity(process, child, &place, &before));

    assert_true(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
    assert_true(procfs_read_kept_activity(process, child, &place, &after));
    assert_int_not_equal(after, before);

    close(there[1]);
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_false(procfs_read_kept_activity(process, child, &place, &after));
    assert_true(procfs_has_ended(errno));

    AUTO_CLOSE int self = procfs_open(getpid());
    AUTO_CLOSE int own = kept_file_open(&place, self, getpid(), "schedstat");
    assert_true(own < 0 || read(own, &byte, 1) == 1);
}

TEST(calls_are_found_by_number)
{
    assert_string_equal(syscall_find(SYS_openat)->name, "openat");
    assert_int_equal(syscall_find(SYS_ioctl)->at_stop, AT_STOP_UNKNOWN);
    assert_null(syscall_find(-1));
    assert_null(syscall_find(400));
    assert_null(syscall_find(INT64_MAX));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flag_alone_makes_no_kernel_worker),
        cmocka_unit_test(each_field_of_stat_is_found_and_missing_ones_are_zero),
        cmocka_unit_test(a_kept_file_shows_that_a_thread_has_run_or_ended),
        cmocka_unit_test(calls_are_found_by_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

"""The aarch64 port, on Debian's kernel and libraries under emulation."""

import functools
import json
import shlex

import pytest
from harness.target import wait_until
from harness.tool import functions_of, thread_of
from harness.tracer import calls_of, events, total
from install.guest import PROTECTIONS, GuestTarget

pytestmark = [pytest.mark.matrix, pytest.mark.long]

SOURCES = ["live", "kernel"]
SYS_EPOLL_PWAIT, SYS_FUTEX, NO_SYSCALL = 22, 98, -1

# The function that reported, and the system call that the thread ends up in.
SCENARIOS = {
    "in_futex": ("in_futex", SYS_FUTEX),
    "in_epoll": ("in_epoll", SYS_EPOLL_PWAIT),
    "in_leaf": ("in_leaf", SYS_EPOLL_PWAIT),
    "in_one_of_two_calls": ("in_one_of_two_calls", SYS_EPOLL_PWAIT),
    "leaf_by_pointer": ("in_leaf", SYS_EPOLL_PWAIT),
    "with_alloca": ("in_leaf", SYS_EPOLL_PWAIT),
    "in_handler": ("in_futex", SYS_FUTEX),
    "after_null_call": ("after_null_call", SYS_FUTEX),
    "without_tables": ("without_tables", SYS_FUTEX),
    "spinning": ("spinning", NO_SYSCALL),
}


def read_accounts(target):
    accounts = {}
    while "scenario" in (report := target.report()):
        accounts[report["scenario"]] = report
    return accounts, report


@pytest.fixture(params=PROTECTIONS)
def native(request, guest):
    return observe_threads(guest, request.param)


@functools.cache
def observe_threads(guest, protection):
    """Each thread's own account, the snapshots, and how many calls failed because of them."""
    with GuestTarget(guest, f"/tests/threads-{protection}", *SCENARIOS) as target:
        accounts, summary = read_accounts(target)
        assert summary == {"failed_calls": 0, "signed": protection != "none"}
        target.wait_blocked(*(each["tid"] for name, each in accounts.items() if name != "spinning"))
        options = ["--plugin-dir", "/tests/witness"]
        saved = "/tmp/target/saved"
        snapshots = {"live": guest.snapshot(target.pid, "--save-core", saved, *options),
                     "saved": guest.snapshot(saved, "--reread", *options)}
        target.tell()
        failed_calls = target.report()["failed_calls"]
        snapshots["kernel"] = guest.snapshot(target.operand("kernel"), *options)
    return accounts, snapshots, failed_calls


def callers_of(thread, function):
    outer = thread["frames"][functions_of(thread).index(function) + 1:]
    return [frame["pc"] for frame in outer]


def test_sleepers_notice_nothing(native):
    assert native[2] == 0


@pytest.mark.parametrize("source", SOURCES)
def test_native_stacks_are_the_threads_own(native, source):
    accounts, snapshots, _ = native
    for scenario, (function, _) in SCENARIOS.items():
        account = accounts[scenario]
        thread = thread_of(snapshots[source], account["tid"])
        if (scenario, source) == ("leaf_by_pointer", "live"):
            # Nothing in memory names the leaf's caller, so it is left out.
            assert [frame["pc"] for frame in thread["frames"][1:]] == account["callers"]
        else:
            assert callers_of(thread, function) == account["callers"], scenario


@pytest.mark.parametrize("source", SOURCES)
def test_only_what_cannot_be_proven_is_called_a_guess(native, source):
    accounts, snapshots, _ = native
    guessed = {
        scenario for scenario in SCENARIOS
        for frame in thread_of(snapshots[source], accounts[scenario]["tid"])["frames"]
        if frame.get("guessed")
    }
    assert guessed == ({"in_one_of_two_calls", "leaf_by_pointer"} if source == "live" else set())


@pytest.mark.parametrize("source", SOURCES)
def test_plugins_get_thread_pointer_and_system_call(native, source):
    accounts, snapshots, _ = native
    for scenario, (_, number) in SCENARIOS.items():
        account = accounts[scenario]
        flags = thread_of(snapshots[source], account["tid"])["flags"]
        assert flags == [f"pointer {account['thread_pointer']}", f"call {number}"], scenario


def test_saved_core_has_all_that_unwinding_takes(native):
    accounts, snapshots, _ = native
    for scenario in SCENARIOS:
        live, saved = (thread_of(snapshots[source], accounts[scenario]["tid"])
                       for source in ("live", "saved"))
        assert functions_of(saved) == functions_of(live), scenario
        assert saved["flags"][0] == live["flags"][0]


@pytest.mark.parametrize("arguments, kind, message", [
    (["check_balance"], "assertion", "sink > 0"),
    (["read_null", "handler"], "fault", "SIGSEGV at 0x10, a null pointer"),
    (["parse_row", "thread"], "exception", "std::runtime_error: row 12 has no price"),
    (["parse_list"], "stack-overflow", "in a recursion of parse_list < parse_value"),
])
def test_death(latest, arguments, kind, message):
    with GuestTarget(latest, "/tests/deaths", *arguments) as target:
        target.report()
        target.tell()
        latest.shell(f"wait {target.pid}; test -s core")
        death = latest.snapshot("/tmp/target/core")["death"]
    assert death["kind"] == kind and message in death["message"]


def test_code_without_tables_is_unwound_wherever_it_is_caught(guest):
    with GuestTarget(guest, "/tests/threads-standard", "reading_clock") as target:
        account = read_accounts(target)[0]["reading_clock"]

        def caught_in_vdso():
            snapshots = guest.run("--json", *[account["tid"]] * 12).snapshots
            threads = [thread_of(snapshot, account["tid"]) for snapshot in snapshots]
            for thread in threads:
                assert callers_of(thread, "reading_clock") == account["callers"]
            return [thread for thread in threads if "vdso" in thread["frames"][0]["module"]]

        in_vdso = wait_until(caught_in_vdso, "it is caught in the vdso")
    assert all("clock_gettime" in functions_of(thread) for thread in in_vdso)


def test_yama_is_as_the_recipes_say(latest):
    """Here, because the guest's settings are the only ones that a test may change."""
    latest.shell("echo user:x:1000:1000::/:/busybox/sh >>/etc/passwd")
    as_user = ["/busybox/su", "user", "-c"]
    with GuestTarget(latest, *as_user, "exec /tests/threads-none") as target:
        target.report()
        target.wait_blocked()
        attempt = shlex.join([*as_user, f"/opt/bin/pyperlstack {target.pid} 2>&1; true"])
        latest.shell("echo 1 >/proc/sys/kernel/yama/ptrace_scope")
        assert "ptrace_scope is 1" in latest.shell(attempt)
        assert "__libc_start_main" in latest.run(target.pid).stdout
        latest.shell("echo 0 >/proc/sys/kernel/yama/ptrace_scope")
        assert "__libc_start_main" in latest.shell(attempt)


def test_after_reads_a_whole_tree_under_yama(latest):
    """The report waits at the FIFO until the orphan, who has consented to nothing, is asleep."""
    latest.shell("echo guest:x:1001:1001::/:/busybox/sh >>/etc/passwd; mkdir -m 777 /tmp/after; "
                 "mkfifo -m 666 /tmp/after/report; echo 1 >/proc/sys/kernel/yama/ptrace_scope")
    command = shlex.join(["exec", "/opt/bin/pyperlstack", "--after", "0.1", "--timeout", "300",
                          "-j", "-o", "/tmp/after/report", "--run", "sh", "-c",
                          "(/tests/threads-none <&3 &); read line"]) + " 3<&0"
    try:
        with GuestTarget(latest, "/busybox/su", "guest", "-c", command) as target:
            target.report()
            orphan = int(latest.shell("pidof threads-none"))
            target.wait_blocked(orphan)
            lines = latest.shell("cat /tmp/after/report").splitlines()
            assert latest.shell(f"wait {target.pid}; echo $?").split() == ["124"]
    finally:
        latest.shell("echo 0 >/proc/sys/kernel/yama/ptrace_scope")
    processes = {process["pid"]: process for process in map(json.loads, lines)}
    assert len(processes) == 2
    assert "__libc_start_main" in functions_of(thread_of(processes[orphan], orphan))
    latest.shell(f"test ! -d /proc/{orphan}")


def test_all_leaves_out_the_threads_of_the_kernel(latest):
    """Here, because no pid namespace has any."""
    result = latest.run("--all", "--json", status=None)
    assert "kernel thread" not in result.stderr and latest.shell("cat /proc/2/comm") == "kthreadd\n"
    assert [process["pid"] for process in result.snapshots if process["pid"] < 3] == [1]


def test_a_sample_has_the_threads_own_callers(latest):
    with GuestTarget(latest, "/tests/threads-standard", "spinning") as target:
        account = target.report()

        def sampled():
            thread = thread_of(latest.snapshot(target.pid, "-F", status=None), account["tid"])
            return "spinning" in functions_of(thread) and thread

        thread = wait_until(sampled, "the thread is sampled")
    outer = thread["frames"][functions_of(thread).index("spinning") + 1:]
    assert [frame["pc"] for frame in outer] == account["callers"]


def test_a_command_is_traced(latest):
    (process,) = latest.run("--json", "--trace", "-o", "-", "--run", "sh", "-c",
                            "trap : USR1; kill -USR1 $$; true </no-such-file; exit 0").snapshots
    assert total(calls_of(process, "openat", "ENOENT", "/no-such-file")) == 1
    assert total(calls_of(process, "rt_sigreturn")) == 1
    assert events(process, "ended") == {"exit 0": 1}


def test_tracing_leaves_alone_the_calls_that_it_could_not_repair(latest):
    with GuestTarget(latest, "/tests/threads-standard", "in_futex", "in_epoll") as target:
        accounts, _ = read_accounts(target)
        target.wait_blocked(*(each["tid"] for each in accounts.values()))
        process = latest.snapshot(target.pid, "--trace", "--duration", 0.5)
        target.tell()
        assert target.report()["failed_calls"] == 0
    (waiting,) = [each for each in calls_of(process, "futex") if "in_futex" in functions_of(each)]
    assert waiting["unfinished"] and waiting["count"] == 1
    assert not calls_of(process, "epoll_pwait")
    assert [note["code"] for note in process["notes"]] == ["thread-asleep"]

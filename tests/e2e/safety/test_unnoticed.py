"""The target cannot tell that it was inspected."""

import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import compiler
from harness.peers import eu_stack
from harness.privileges import needs_namespaces
from harness.target import wait_until
from harness.tool import PROGRAM, environment, functions_of, run, snapshot, thread_of
from harness.tracing import traced
from native.shapes import has_chain, program, shape
from safety.witness import HARMS, counts, harms, kill_tool_at_random, witness

pytestmark = pytest.mark.long

NO_HARM = dict.fromkeys(HARMS, 0)
DELICATE = ["epoll_for_ever", "epoll_with_timeout", "await_signal", "await_semaphore",
            "read_socket", "receive_all", "write_unread"]


def test_the_witness_notices_a_plain_tracer(start):
    with witness(start) as target:
        target.wait_blocked()
        for _ in range(3):
            eu_stack("-p", target.pid)
        noticed = harms(target)
        assert noticed["interrupted"] > 0 and noticed["short_counts"] > 0


@pytest.mark.parametrize("flags", [(), ("-O0",)], ids=["optimised", "frame-pointers"])
def test_snapshots_go_unnoticed(start, flags):
    with witness(start, "-fno-optimize-sibling-calls", *flags) as target:
        result = run("--json", *[target.pid] * 200, status=None)
        assert harms(target) == NO_HARM
        assert len(result.snapshots) == 200
        threads = {thread["name"]: thread for thread in result.snapshots[-1]["threads"]}
        for role in [*DELICATE, "spin"]:
            if role != "epoll_with_timeout":
                assert has_chain(threads[role[:15]], [role, "act"])
                assert "truncated" not in threads[role[:15]]


def test_frequent_snapshots_do_not_postpone_a_timeout(start):
    with witness(start) as target:
        script = 'while :; do "$0" $(yes "$1" | head -n 100); echo "{}" >&3; done 3>&1 >/dev/null'
        start("sh", "-c", script + " 2>&1", PROGRAM, target.pid).report()
        before = counts(target)["timeouts"]
        wait_until(lambda: counts(target)["timeouts"] > before + 5, "timeouts keep expiring")


def test_killing_the_tool_goes_unnoticed(start):
    with witness(start) as target:
        kill_tool_at_random(target, times=40, seed=1)
        assert harms(target) == NO_HARM


def test_killing_the_tracer_itself_loses_nothing(start):
    with witness(start) as target:
        kill_tool_at_random(target, times=40, seed=2, worker_too=True)
        noticed = harms(target)
        # A tracer that dies between a stop and its repair leaves the EINTR of that stop.
        assert noticed == NO_HARM | {"interrupted": noticed["interrupted"]}


@pytest.mark.parametrize("name, chain", [("plain", "hang"), ("spin", "spin")])
def test_job_stopped_process_stays_stopped(start, name, chain):
    target = start(program("-O0"), name)
    target.report()
    target.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: target.state() == "T", "it has stopped")
    (thread,) = snapshot(target.pid)["threads"]
    assert thread["state"] == "stopped" and has_chain(thread, [chain, "inner", "outer", "main"])
    wait_until(lambda: target.state() != "R", "it has settled")
    assert target.state() == "T"
    target.process.send_signal(signal.SIGCONT)
    wait_until(lambda: target.state() in "RS", "it runs again")


@pytest.mark.parametrize("call", ["sleep", "poll", "futex", "naps"])
def test_seccomp_filter_is_given_no_reason_to_kill(start, call):
    target = start(compiler.build("safety/sandboxed.c", "-O0", "-pthread"), call)
    target.report()
    if call != "naps":
        target.wait_blocked()
    result = run("--json", *[target.pid] * 20, status=None)
    wait_until(lambda: target.state() in "SZ", "it has settled")
    assert target.process.poll() is None and len(result.snapshots) == 20
    assert any(has_chain(each["threads"][0], [f"in_{call}", "main"]) for each in result.snapshots)


def test_only_running_threads_are_stopped_and_nothing_is_written(start):
    target = start(program(), "mixed")
    for _ in range(3):
        target.report()
    (spinner,) = [tid for tid in target.tids()[1:] if target.status(tid)["Name"] == "shapes"]
    target.wait_blocked(*set(target.tids()) - {spinner})
    _, trace = traced(target.pid)
    assert re.findall(r"ptrace\((\w+), (\d+)", trace) == [
        (f"PTRACE_{call}", str(spinner)) for call in "SEIZE INTERRUPT GETREGSET DETACH".split()]
    assert re.findall(r'/mem", (\w+)', trace) == ["O_RDONLY"]
    assert not re.search(r"process_vm_writev|kill\(", trace)


def test_no_stop_never_traces(start):
    sleeper = shape(start, "plain")
    spinner = start(program(), "spin")
    spinner.report()
    assert "ptrace(" not in traced("-F", sleeper.pid, spinner.pid, status=None)[1]
    assert has_chain(snapshot(sleeper.pid, "--no-stop")["threads"][0])


@pytest.mark.parametrize("command, function", [
    (["/usr/bin/python3", "-c", "def work():\n print('{}', flush=True)\n while 1: pass\nwork()"],
     "work"),
    (["/usr/bin/perl", "-e", r'sub work { syswrite STDOUT, "{}\n"; 1 while 1 } work()'],
     "main::work"),
], ids=["python", "perl"])
def test_no_stop_marks_the_script_frames_of_a_running_thread(start, command, function):
    target = start(*command)
    target.report()
    (thread,) = snapshot(target.pid, "--no-stop", status=1)["threads"]
    assert function in functions_of(thread) and "torn" in thread["flags"]


def test_no_stop_says_why_running_javascript_has_no_frames(start):
    target = start("node", "-e", r'require("fs").writeSync(1, "{}\n"); for (;;);')
    target.report()

    def while_it_runs():
        result = run("--json", "--no-stop", target.pid, status=None)
        thread = thread_of(result.snapshots[0], target.pid)
        return thread["state"] == "running" and "wait" not in thread and result

    # It sleeps for a moment whenever V8 compiles, or the disk is read.
    (process,) = wait_until(while_it_runs, "it runs").check(1).snapshots
    assert any(note["code"] == "v8-no-registers" and f"thread {target.pid} " in note["message"]
               for note in process["notes"])


@needs_namespaces
def test_no_zombie_is_left_to_an_init_that_does_not_reap():
    init = ("import glob, subprocess, sys; "
            "subprocess.run([sys.argv[1], '1'], check=True, stdout=subprocess.DEVNULL); "
            "print(*glob.glob('/proc/[0-9]*'))")
    result = run("--pid", "--fork", "--mount-proc", "/usr/bin/python3", "-c", init, PROGRAM,
                 program="unshare")
    assert result.stdout.split() == ["/proc/1"]


def test_no_large_reservation_is_charged_to_the_machine(start):
    """Under strict overcommit, writable memory that no file backs counts in full."""
    tool = start(PROGRAM, "--json", shape(start, "plain").pid, "-")
    tool.report()
    shared = re.findall(r"^(\w+)-(\w+) rw-s .* (/.*)$", Path(f"/proc/{tool.pid}/maps").read_text(),
                        re.MULTILINE)
    large = [name for low, high, name in shared if int(high, 16) - int(low, 16) > 1 << 24]
    assert large == ["/memfd:snapshots (deleted)"]


def test_long_reads_of_a_device_are_not_cut_short(start):
    target = start("dd", "if=/dev/urandom", "of=/dev/null", "bs=8M", stderr=subprocess.STDOUT,
                   env=environment(LC_ALL="C"))
    counts_file = Path(f"/proc/{target.pid}/io")
    wait_until(lambda: int(counts_file.read_text().split()[1]) > 64 << 20, "it is well under way")
    assert "ptrace(" not in traced(*[target.pid] * 10, status=None)[1]
    target.process.send_signal(signal.SIGUSR1)
    # That signal may cut one read short itself.
    assert re.fullmatch(rb"\d+\+[01] records in\n", target.process.stdout.readline())

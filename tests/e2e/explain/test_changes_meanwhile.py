"""Targets that change between two steps of one run. strace holds the tool up there."""

import contextlib
import fcntl
import os
import re
import signal

import pytest

from harness import compiler
from harness.target import asleep, wait_until
from harness.tool import PROGRAM, environment


def held_up(start, call, change, *pids, path=None):
    """The snapshots of a run in which `change` comes just after the tool's first such call."""
    log = start.directory / "log"
    log.touch()
    tool = start("strace", "-f", "-o", log, *(["-P", path] if path else []), "-e", f"trace={call}",
                 "-e", f"inject={call}:signal=STOP:when=1", PROGRAM, "--json", *pids,
                 env=environment(ASAN_OPTIONS="detect_leaks=0"))
    worker = wait_until(lambda: re.search(r"(\d+) +--- stopped", log.read_text()), "it is held")
    change()
    os.kill(int(worker[1]), signal.SIGCONT)
    return [tool.report() for _ in pids]


def test_a_thread_that_has_come_back_to_its_call_is_not_stuck(start):
    target = asleep(start, "/usr/bin/python3", "-c",
                    "import queue; print(0, flush=True); queue.Queue().get()")

    def stir():
        os.kill(target.pid, signal.SIGSTOP)
        wait_until(lambda: target.state() == "T", "it stops")
        os.kill(target.pid, signal.SIGCONT)
        target.wait_blocked()

    (process,) = held_up(start, "clock_nanosleep", stir, target.pid)
    assert process["threads"][0]["wait"]["second_look"] == "moved"


@pytest.mark.parametrize("comes, second_look", [(False, "same"), (True, "moved")])
def test_a_thread_that_comes_after_the_snapshot_might_end_a_wait(start, comes, second_look):
    target = start(compiler.build("explain/latecomer.c", "-pthread"))
    target.wait_blocked(*(target.report()["tid"] for _ in range(2)))

    def change():
        if comes:
            os.kill(target.pid, signal.SIGPIPE)
            target.report()

    (process,) = held_up(start, "clock_nanosleep", change, target.pid)
    assert process["threads"][0]["wait"]["second_look"] == second_look


def test_a_lock_that_is_taken_during_the_run_has_its_holder(start):
    """Under another name of the file, only the machine's list of locks shows it."""
    def waiter(name):
        (start.directory / name).touch()
        os.link(start.directory / name, start.directory / f"{name}.link")
        return asleep(start, "/usr/bin/python3", "-c", f"""import fcntl
print(0, flush=True); input()
file = open("{name}.link", "w")
print(0, flush=True); fcntl.lockf(file, fcntl.LOCK_EX)""")

    with contextlib.ExitStack() as files:
        def keep_waiting(target, name):
            fcntl.lockf(files.enter_context(open(start.directory / name, "w")), fcntl.LOCK_EX)
            target.tell()
            target.report()
            target.wait_blocked()

        early, late = waiter("early"), waiter("late")
        keep_waiting(early, "early")
        processes = held_up(start, "close", lambda: keep_waiting(late, "late"),
                            early.pid, late.pid, path="/proc/locks")
    for process in processes:
        assert [party["pid"] for party in process["threads"][0]["wait"]["on"]] == [os.getpid()]

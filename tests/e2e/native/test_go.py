"""Go programs, against Go's own account of their stacks."""

import functools
import os
import random
import re
import subprocess

import pytest

from harness.target import wait_until
from harness.tool import BUILD, TARGETS, environment, functions_of, run, snapshot
from native.shapes import copy

pytestmark = pytest.mark.matrix

STRIPPED = "-ldflags=-s -w"
BUILDS = {
    "plain": [],
    "stripped": [STRIPPED],
    "cgo": [],
    "cgo-stripped-pie": [STRIPPED, "-buildmode=pie"],
}
STACK_STARTS = {"runtime.goexit", "runtime.mstart", "runtime.mcall", "runtime.morestack",
                "runtime.rt0_go"}


@functools.cache
def go_program(build):
    output = BUILD / "targets" / f"go-{build}-{os.environ.get('PYTEST_XDIST_WORKER', 'main')}"
    sources = ["goroutines.go", *(["goroutines_cgo.go"] if "cgo" in build else [])]
    subprocess.run(["go", "build", "-o", output, *BUILDS[build], *sources], check=True,
                   cwd=TARGETS / "native", env=environment(CGO_ENABLED="1", GOFLAGS=""))
    return output


def names(thread):
    return [name and name.removesuffix(".abi0") for name in functions_of(thread)]


def at_rest(start, build, mode):
    target = start(go_program(build), mode, env=environment(GOTRACEBACK="crash"))
    account = target.report()["functions"]
    target.wait_all_blocked()
    return target, account


@pytest.mark.parametrize("source", ["live", "gcore"])
@pytest.mark.parametrize("build", BUILDS)
def test_idle_stacks_end_where_they_end(start, build, source):
    target, account = at_rest(start, build, "idle")
    threads = snapshot(target.operand(source))["threads"]
    assert len(threads) > 2 and {names(thread)[-1] for thread in threads} <= STACK_STARTS
    assert [names(thread)[-len(account):] for thread in threads].count(account) == 1
    assert not any(frame.get("guessed") for thread in threads for frame in thread["frames"])


def test_crash_is_followed_through_the_signal_handler(start):
    target, account = at_rest(start, "stripped", "idle")
    threads = snapshot(target.kernel_core())["threads"]
    assert account in [names(thread)[-len(account):] for thread in threads]


@pytest.mark.parametrize("build", ["cgo", "cgo-stripped-pie"])
def test_c_is_shown_with_the_goroutine_that_called_it(start, build):
    target, account = at_rest(start, build, "c")
    (found,) = [names(thread) for thread in snapshot(target.pid)["threads"]
                if "runtime.asmcgocall" in names(thread)]
    assert "pause" in found and found[-len(account):] == account


def test_callback_from_c_says_what_is_missing(start):
    target, _ = at_rest(start, "cgo", "callback")
    (thread,) = [thread for thread in snapshot(target.pid, status=1)["threads"]
                 if "truncated" in thread]
    assert "main.calledBack" in names(thread) and names(thread)[-1] == "runtime.cgocallback"
    assert thread["truncated"].startswith("Go has switched stacks")


def test_busy_stacks_have_only_real_callers(start):
    def most_are_whole_and_some_in_the_scheduler():
        target = start(go_program("stripped"), "busy")
        target.report()
        result = run("--json", *[target.pid] * 100, status=None)
        target.end()
        assert result.status in (0, 1)
        threads = [thread for process in result.snapshots for thread in process["threads"]
                   if thread.get("frames") and "torn" not in thread.get("flags", [])]
        whole = [names(thread) for thread in threads if "truncated" not in thread]
        assert {stack[-1] for stack in whole} <= STACK_STARTS
        # The scheduler's loop is entered afresh each time, so can be on a stack only once.
        schedulers = {stack.count("runtime.schedule") for stack in whole}
        assert schedulers <= {0, 1}
        assert {caller for stack in whole for callee, caller in zip(stack, stack[1:])
                if callee == "main.descend"} <= {"main.descend", "main.churn.func1"}
        return len(whole) > 0.9 * len(threads) > 100 and 1 in schedulers

    wait_until(most_are_whole_and_some_in_the_scheduler, "a run shows that much")


def test_damaged_table(start, tmp_path):
    target, _ = at_rest(start, "stripped", "idle")
    core, path = target.gcore(), copy(go_program("stripped"), tmp_path / "damaged")
    sections = subprocess.check_output(["readelf", "-SW", path], text=True)
    found = re.search(r"\.gopclntab +\w+ +\w+ (\w+) (\w+)", sections)
    offset, size = (int(number, 16) for number in found.groups())
    whole, chance = path.read_bytes(), random.Random(1)

    def read_with(changes):
        image = bytearray(whole)
        for place, value in changes:
            image[offset + place] = value
        path.write_bytes(image)
        result = run("--json", "--exe", path, core, status=None)
        assert result.status in (0, 1) and "died of" not in result.stderr
        return result

    magic_of_go_1_16 = (0, 0xfa)
    assert "Go's table of functions" in read_with([magic_of_go_1_16]).stderr
    for reach, count in [(72, 1)] * 15 + [(size, size // 50)] * 15:
        read_with([(chance.randrange(reach), chance.randrange(256)) for _ in range(count)])


def test_a_traced_call_is_put_down_to_the_programs_own_function(start):
    target, account = at_rest(start, "stripped", "idle")
    process = snapshot(target.pid, "--trace=read", "--duration", 0.05, status=None)
    (calls,) = process["calls"]
    # The account begins with the caller of the function that reads.
    assert names(calls)[-len(account) - 1:] == [calls["at"]["function"], *account]

"""Calls that a stop would cut short, and ordinary programs that must be sampled all the same."""

import os
import platform
import signal

import pytest

from harness.target import wait_until
from harness.tool import run, snapshot
from harness.tracing import traced
from native.shapes import hung, program
from safety.delicate import CUT_SHORT, ORDINARY, REPEATED, delicate, early_returns, sample
from safety.witness import counts


@pytest.mark.parametrize("call", CUT_SHORT + REPEATED)
def test_a_thread_that_does_not_compute_notices_nothing(start, call):
    target = delicate(start, call)
    sample(target, 40)
    assert early_returns(target) == 0

    def notices_a_real_stop():
        target.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: target.state() == "T", "it has stopped")
        target.process.send_signal(signal.SIGCONT)
        return counts(target)["early"]

    wait_until(notices_a_real_stop, "the target shows that it would have noticed")


def test_a_writer_that_waits_long_for_a_cpu_notices_nothing(start, tmp_path):
    """Woken for its next piece, it seems to run. Its rivals share its session, and so its turns."""
    (tmp_path / "busy").touch()
    cpu = min(os.sched_getaffinity(0))
    rival = f"taskset -c {cpu} sh -c 'while [ -e busy ]; do :; done' &"
    target = delicate(lambda *command: start("sh", "-c", f'{rival} {rival} exec "$@"', "sh",
                                             *command), "pipe")
    os.sched_setaffinity(target.pid, [cpu])
    os.sched_setscheduler(target.pid, os.SCHED_IDLE, os.sched_param(0))
    for _ in range(10):
        assert run("--no-follow", target.pid, status=None).status in (0, 1)
    (tmp_path / "busy").unlink()
    assert early_returns(target) == 0


@pytest.mark.parametrize("call", ["low-water", "pipe", "getrandom"])
def test_a_thread_that_also_computes_is_cut_short_once_at_most(start, call):
    target = delicate(start, call, 2000)
    sample(target, 100)
    assert early_returns(target) <= 1


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 can repeat a call")
@pytest.mark.parametrize("call", REPEATED)
def test_an_interrupted_call_is_repeated(start, call):
    target = delicate(start, call, 1000)
    sample(target, 100)
    assert early_returns(target) == 0


@pytest.mark.parametrize("call", ORDINARY)
def test_an_ordinary_thread_keeps_its_native_frames(start, call):
    target = delicate(start, call, 300)
    result = sample(target, 60, "--format", "folded")
    stacks = [line.rpartition(" ") for line in result.stdout.splitlines()]
    assert sum(int(count) for stack, _, count in stacks if "`main;" in stack) >= 54
    # On a loaded machine, a thread may wait for its partner all through one run.
    wait_until(lambda: "`compute" in sample(target, 20).stdout, "a sample shows its work")
    assert early_returns(target) == 0


def test_the_user_is_told_of_a_call_that_was_cut_short(start):
    target = delicate(start, "getrandom", 1000)

    def notes():
        result = snapshot(target.pid, status=None)
        return [note for note in result.get("notes", ()) if note["code"] == "call-interrupted"]

    (note,) = wait_until(notes, "a stop meets the call")
    assert f"thread {target.pid} was stopped inside getrandom" in note["message"]
    assert early_returns(target) > 0


def test_a_sleeper_without_a_robust_list_is_not_stopped(start):
    target = hung(start, program("-static", compiler="musl-gcc"), "threads", 1, threads=2)
    assert "ptrace(" not in traced(target.pid)[1]

"""Threads that are caught while they run, at any instruction."""

import os

from harness.stepping import step, stop_after
from harness.target import wait_until
from harness.tool import frames_of, run, snapshot, thread_of
from python.interpreters import EVERY, ONE_OF_EACH, named, on, python_stack, running

MOST_STEPS = 1000
STEPS_AFTER_ENTRY = 8
UNUSED_STACK = 1024


def is_marked(frames):
    return any(frame.get("undecoded") or frame.get("unplaced") for frame in frames)


def stack_or_doubt(target):
    """The names of the Python frames, or None if the stack is marked as not to be trusted."""
    result = run("--json", target.pid, status=None)
    frames = frames_of(result.snapshots[0]["threads"][0], "python")
    assert result.status == is_marked(frames), result.stderr
    return None if is_marked(frames) else [frame["function"] for frame in frames]


def stop_at_evaluator(target):
    stop_after(target, *(command for address in target.report()
                         for command in (f"tbreak *{address}", "continue")))


def clear_unused_stack(target):
    """Null pointers are the leftovers that pass best for the end of a chain."""
    with open(f"/proc/{target.pid}/syscall") as registers:
        stack_pointer = int(registers.read().split()[-2], 16)
    with open(f"/proc/{target.pid}/mem", "r+b", buffering=0) as memory:
        os.pwrite(memory.fileno(), bytes(UNUSED_STACK), stack_pointer - UNUSED_STACK)


def stacks_on_entry(target, entered):
    """The trusted stacks at each instruction, until a little after that function is entered."""
    seen = []
    for _ in range(MOST_STEPS):
        names = stack_or_doubt(target)
        seen += [names] if names is not None else []
        if sum(each[:1] == [entered] for each in seen) == STEPS_AFTER_ENTRY:
            break
        step(target)
    return [names for names, before in zip(seen, [None, *seen]) if names != before]


@on(EVERY)
def test_each_instruction_of_an_entry_shows_the_true_stack_or_says_not(python, tmp_path):
    outside = ["take_turns", "<module>"]
    with running(python, tmp_path, "running.py", "take_turns") as target:
        stop_at_evaluator(target)
        clear_unused_stack(target)
        stacks = stacks_on_entry(target, "relay")
    # Before 3.11 an evaluator that has no frame yet leaves all frames unplaced.
    assert stacks == [outside] * (python.version >= (3, 11)) + [["relay", *outside]]


@on(named("system", "3.11.4", "3.11.17", "3.12.0", "3.12.15"))
def test_a_call_that_has_returned_is_not_shown_as_the_next_begins(python, tmp_path):
    outside = ["call_then_resume", "<module>"]
    with running(python, tmp_path, "running.py", "call_then_resume") as target:
        stop_at_evaluator(target)
        assert stacks_on_entry(target, "idle") == [outside, ["idle", *outside]]


@on(ONE_OF_EACH)
def test_running_thread_only_ever_shows_real_calls(python, tmp_path):
    callers = {"ping": {"busy", "<genexpr>"}, "pong": {"ping"}, "<genexpr>": {"pong"},
               "busy": {"<module>"}, "say": {"busy"}}

    def ten_are_trusted():
        """A thread that gets no CPU between the tool's attempts stays at an awkward instruction."""
        result = run("--json", *[target.pid] * 10, status=None)
        assert len(result.snapshots) == 10
        for (thread,) in (process["threads"] for process in result.snapshots):
            if is_marked(frames_of(thread, "python")):
                continue
            names = [name.rpartition(".")[2] for name, _, _ in python_stack(thread)]
            assert names[-2:] == ["busy", "<module>"]
            assert all(caller in callers[name] for name, caller in zip(names, names[1:])), names
        return result.status == 0

    with running(python, tmp_path, "running.py", "busy") as target:
        target.report()
        wait_until(ten_are_trusted, "ten stacks in a row are unmarked")


@on(named("system", "3.11.0", "3.11.4", "3.12.0", "3.12.15", "3.13.16", "3.15.1"))
def test_each_instruction_of_a_resumption_shows_the_true_stack_or_says_not(python, tmp_path):
    expected = [["take_turns", "<module>"]]
    expected += [["relay", *expected[0]], ["idle", "relay", *expected[0]]]
    expected += expected[1::-1]
    seen = []
    with running(python, tmp_path, "running.py", "take_turns") as target:
        stop_at_evaluator(target)
        for _ in range(MOST_STEPS):
            names = stack_or_doubt(target)
            if names is not None and seen[-1:] != [names]:
                seen.append(names)
            if len(seen) == len(expected):
                break
            step(target)
    assert seen == expected


@on(named("3.12.15", "3.15.1"))
def test_a_whole_stack_that_starts_in_no_evaluator_is_not_called_broken(python, tmp_path):
    with running(python, tmp_path, "running.py", "thrown_from_c") as target:
        tid = target.report()
        thread = thread_of(snapshot(target.pid, status=1), tid)
    assert [name for name, _, _ in python_stack(thread)][-2:] == ["spin_on_error", "outer"]

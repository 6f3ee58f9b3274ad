"""Stacks that invite a wrong answer."""

import pytest

from harness import compiler
from harness.tool import functions_of, snapshot
from native.shapes import hung

BUILDS = pytest.mark.parametrize("level", ["-O0", "-O1", "-O2"])


def misleading(start, name, level="-O2"):
    # Lazy binding would overwrite the stale frames.
    built = compiler.build("native/misleading.c", level, "-fno-omit-frame-pointer", "-w",
                           "-Wl,-z,now")
    return hung(start, built, name)


@BUILDS
def test_frames_left_in_a_buffer_are_passed_over(start, level):
    (thread,) = snapshot(misleading(start, "fixed", level).pid)["threads"]
    assert functions_of(thread)[1:4] == ["fixed_frame", "call_twice", "main"]
    assert not any(frame.get("guessed") for frame in thread["frames"])


@BUILDS
def test_caller_of_a_frame_of_unknown_size_is_a_guess(start, level):
    (thread,) = snapshot(misleading(start, "variable", level).pid)["threads"]
    assert functions_of(thread)[1] == "variable_frame" and thread["frames"][2].get("guessed")


def test_zeroed_return_address_is_not_the_end_of_the_stack(start):
    (thread,) = snapshot(misleading(start, "zeroed").pid, status=1)["threads"]
    assert functions_of(thread)[-1] == "zero_return_address"
    assert thread["truncated"] == "the return address 0x0 is not in code"


def test_coroutine_may_end_in_zero(start):
    (thread,) = snapshot(misleading(start, "coroutine").pid)["threads"]
    assert functions_of(thread)[1:] == ["zero_return_address"]


@BUILDS
def test_stack_of_a_context_ends_where_it_was_made(start, level):
    (thread,) = snapshot(misleading(start, "contexts", level).pid)["threads"]
    assert functions_of(thread)[1:] in (["yield_then_hang", name]
                                        for name in ("__start_context", None))

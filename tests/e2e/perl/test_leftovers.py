"""Perl counts a context before it fills it in. What was there before must not become a frame."""

import pytest

from harness.stepping import step, stop_after
from harness.tool import frames_of, snapshot
from perl import builds
from perl.stacks import is_xs

MOST_STEPS = 1000
# From 5.24 a sub's context is cleared as it ends, and from 5.32 Perl records the last real one.
EACH_KIND = [builds.OLDEST, builds.LAST_BEFORE_32, builds.SYSTEM, builds.LATEST]

# For each scene of leftovers.pl, the frames above it as it calls getppid.
SCENES = {
    "after_eval": [],
    "after_format": [],
    "after_same_sub": ["again"],
    "after_destructor": ["multicall"],
    "after_inner_destructor": ["multicall"],
    "after_outer_destructor": ["multicall", "(eval)"],
}


def calls_of(target):
    (thread,) = snapshot(target.pid)["threads"]
    return [frame["function"].removeprefix("main::") for frame in frames_of(thread, "perl")
            if not is_xs(frame)]


def check_each_instruction(target, last_op, expected):
    target.report()
    stop_after(target, "tbreak getppid", "continue", f"tbreak Perl_pp_{last_op}", "continue")
    assert calls_of(target) == expected
    for _ in range(MOST_STEPS):
        step(target)
        if (calls := calls_of(target)) != expected:
            break
    assert calls == ["arrive", *expected]


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("build", builds.parameters(EACH_KIND))
def test_a_call_takes_the_place_of_a_context(perl, build, scene):
    check_each_instruction(perl(build, "leftovers.pl", scene), "entersub",
                           [*SCENES[scene], scene, "(main)"])


@pytest.mark.parametrize("build", builds.parameters([builds.SYSTEM, builds.LATEST]))
def test_a_defer_block_takes_the_place_of_an_eval(perl, build):
    check_each_instruction(perl(build, "leftovers.pl", "defer_after_eval"), "leaveloop",
                           ["defer_after_eval", "(main)"])

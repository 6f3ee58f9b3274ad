"""A target that never blocks is caught at any instruction, and no frame may be wrong."""

import re

import pytest

from harness.tool import frames_of, snapshot
from perl import builds
from perl.stacks import is_xs

SAMPLES = 40

# For each sub of busy.pl: who calls it, and what native function must then lie between the two.
CALLERS = {
    "main::leaf": {"Tied::FETCH": None, "Guard::DESTROY": None},
    "Tied::FETCH": {"main::in_call": "Perl_call_sv"},
    "Tied::TIESCALAR": {"main::in_call": "Perl_call_sv"},
    "main::in_call": {"main::in_block": "Perl_call_sv"},
    "main::in_block": {"main::round": "Perl_pp_entersub"},
    "Guard::DESTROY": {"(eval)": None},
    "(eval)": {"main::in_sort": "Perl_call_sv", "main::round": "Perl_call_sv"},
    "main::in_sort": {"main::round": "Perl_pp_sort"},
    "main::round": {"(main)": None},
}


def line_of(sub):
    """Each sub is on one line."""
    pattern = r"^round\(\) while" if sub == "(main)" else rf"^sub {sub.removeprefix('main::')} "
    lines = (builds.SCRIPTS / "busy.pl").read_text().split("\n")
    (line,) = [number for number, text in enumerate(lines, 1) if re.match(pattern, text)]
    return line


def check(thread):
    callee, between = None, []
    for frame in thread["frames"]:
        if frame["kind"] == "native":
            between.append(frame.get("function"))
        elif not is_xs(frame):
            if callee:
                landmark = CALLERS[callee][frame["function"]]
                assert landmark in between if landmark else not between, thread
            callee, between = frame["function"], []
    assert callee == "(main)"
    innermost = next(frame for frame in frames_of(thread, "perl") if not is_xs(frame))
    if innermost["function"] != "(eval)" and not innermost.get("approximate"):
        assert innermost["line"] == line_of(innermost["function"]), thread
    return innermost["function"]


@pytest.mark.parametrize("build", builds.parameters(
    [builds.SYSTEM, builds.OLDEST, builds.UNTHREADED, builds.LATEST]))
def test_every_sample_is_a_true_stack(perl, build):
    target = perl(build, "busy.pl")
    target.report()
    caught_in = {check(snapshot(target.pid)["threads"][0]) for _ in range(SAMPLES)}
    assert len(caught_in) > 1

"""Memory that an XS module overwrote costs the frames concerned, and is reported."""

import pytest

from harness.tool import frames_of, functions_of, run
from perl import builds

SCRIPT = """
    use Account;
    Account::load_callbacks();
    sub inner { Callbacks::damage($ARGV[0]) }
    sub middle { inner(); 1 }
    sub outer { my @sorted = sort { middle() || 1 } 1, 2 }
    outer();
"""


@pytest.fixture
def damaged(perl, tmp_path):
    def inspect(what):
        script = tmp_path / "damage.pl"
        script.write_text(SCRIPT)
        target = perl(builds.SYSTEM, script, what)
        target.report()
        target.wait_blocked()
        (process,) = run("--json", "--locals", target.pid, status=1).snapshots
        assert "perl_run" in functions_of(process["threads"][0], "native")
        return process, frames_of(process["threads"][0], "perl")

    return inspect


def test_bad_sub_costs_its_own_name(damaged):
    _, frames = damaged("sub")
    assert [frame.get("undecoded", False) for frame in frames] == [False, False, True, False, False]
    assert [frame["function"] for frame in frames if not frame.get("undecoded")] == [
        "Callbacks::damage", "main::inner", "main::outer", "(main)"]


def test_bad_call_site_costs_one_position(damaged):
    _, frames = damaged("call site")
    assert [frame["function"] for frame in frames if frame.get("undecoded")] == ["main::outer"]
    assert [frame.get("line") for frame in frames] == [None, 4, 5, None, 7]


@pytest.mark.parametrize("what", ["cycle", "count"])
def test_bad_stackinfo_costs_the_outer_frames(damaged, what):
    process, frames = damaged(what)
    assert "perl-stack" in [warning["code"] for warning in process["warnings"]]
    assert [frame["function"] for frame in frames if frame.get("unplaced")] == [
        "main::inner", "main::middle"]

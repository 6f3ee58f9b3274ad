"""While it throws, V8 moves the catcher to its handler before it drops the frames within."""

import pytest

from harness.stepping import stop_after
from harness.tool import snapshot
from v8.nodes import SCRIPTS, builds, script_frames

UNWINDER = "_ZN2v88internal7Isolate20UnwindAndFindHandlerEv"
# One of each V8. The system's may be a shared build, which does not export the unwinder.
_, *EXPORTING_NODES = builds("official", also=[f"other-{major}" for major in (19, 21, 23, 25)])


def catcher_at(target, *steps, status):
    """Job-stops it where gdb gets to from the start of V8's unwinder."""
    stop_after(target, f"break *{UNWINDER}", "continue", *steps)
    thrower, catcher, *_ = script_frames(snapshot(target.pid, status=status)["threads"][0])
    assert (thrower["function"], catcher["function"]) == ("thrower", "catcher")
    return catcher


@pytest.mark.parametrize("node", EXPORTING_NODES)
def test_a_catcher_that_has_been_moved_is_approximate(start, node):
    early, late = (start(node, "--jitless", SCRIPTS / "throwing.js") for _ in range(2))
    early.report()
    catcher = catcher_at(early, status=0)
    assert (catcher["line"], catcher["column"], catcher.get("approximate")) == (7, 5, None)
    late.report()
    assert catcher_at(late, "finish", status=1)["approximate"]

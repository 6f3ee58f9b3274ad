"""Calls have the names that Error().stack gives them."""

import pytest

from harness.tool import run, snapshot, thread_of
from v8.nodes import SCRIPTS, builds, callers_of

OTHERS = [f"other-{major}" for major in (18, 19, 21, 22, 23, 25)]


def printed_name(site):
    """Early releases repeat the name of a getter."""
    printed = site["printed"].replace("get size [as size]", "get size")
    return printed.split(" (")[0] if printed.endswith(")") else "<anonymous>"


@pytest.mark.parametrize("node", builds("official", "shared", also=OTHERS))
def test_methods_constructors_and_webassembly(start, node):
    target = start(node, SCRIPTS / "methods.js")
    target.report()
    target.wait_all_blocked()
    frames = callers_of("park", thread_of(snapshot(target.pid), target.pid))
    text = run(target.pid).stdout
    target.tell()
    sites = target.report()["callers"]
    names = [frame.get("qualified", frame["function"]) for frame in frames]
    assert names == [printed_name(site) for site in sites]
    assert frames[0]["function"] == "relay_in_wasm" and frames[0]["file"] == sites[0]["file"]
    for name in ("new Old", "Derived.inherited", "Object.twice [as alias]"):
        assert name in names and f" {name} " in text

"""--locals gives the values that the program is known to have."""

import pytest

from harness.target import Target
from harness.tool import snapshot, thread_of
from v8.nodes import SCRIPTS, SYSTEM_NODE, builds, script_frames

OTHERS = [f"other-{major}" for major in (18, 19, 21, 22, 23, 25)]
COMMAND = ("--allow-natives-syntax", SCRIPTS / "locals.js")


def variables(process, tid):
    return {frame["function"]: {local["name"]: local["value"] for local in frame.get("locals", [])}
            for frame in script_frames(thread_of(process, tid))}


@pytest.fixture(scope="module", params=builds("official", "shared", also=OTHERS))
def calls(request, tmp_path_factory):
    target = Target([request.param, *COMMAND], tmp_path_factory.mktemp("locals"))
    try:
        target.report()
        target.wait_all_blocked()
        return variables(snapshot(target.pid, "--locals"), target.pid)
    finally:
        target.end()


def has(found, **expected):
    assert {name: found.get(name) for name in expected} == expected


def test_each_kind_of_value(calls):
    has(calls["kinds"], this="Account {#pin: 7, owner: 'Zoë'}", text=r"'it\'s\n😀'", number="-0.1",
        big="-12n", symbol="Symbol(tag)", list="[1, 'a', null, <empty>, true]",
        doubles="[1.5, NaN]", map="Map(1)", error="RangeError: too far", bytes="Buffer <5 bytes>",
        callback="[Function: touch]", nothing="undefined", promise="Promise {<fulfilled>}",
        pattern="RegExp /a+/", many="Array(10000) [0, 0, 0, 0, 0, 0, 0, 0, ...]",
        long=f"'{'x' * 80}'...")
    assert sorted(calls["kinds"]["object"][1:-1].split(", ")) == [
        "inner: {deep: {...}}", "lazy: [Getter]", "n: 1", "self: {...}"]


def test_defaults_and_patterns(calls):
    has(calls["lists"], first="undefined (as passed)", last="3 (as passed)",
        **{"arguments[1]": "{a: 1} (as passed)"})
    has(calls["arrow"], only="[Function: see]", this=None)


def test_captured_variables_are_current_and_the_innermost_counts(calls):
    has(calls["captures"], changed="10", plain="20", shadowed="'inner'", item="'in block'",
        later="<uninitialized>", counter="3", ratio="2.5", large="2147483649", see=None, hot=None)
    has(calls["kinds"], shadowed="'outer'")


def test_a_local_variable_hides_a_captured_one(calls):
    has(calls["hides"], id="9007199254740991", counter=None, ratio=None, shadowed=None,
        large="2147483649")


def test_thousands_of_captured_functions_are_not_all_examined(start):
    target = start(SYSTEM_NODE, SCRIPTS / "bundle.js")
    target.report()
    target.wait_all_blocked()
    has(variables(snapshot(target.pid, "--locals"), target.pid)["descend"], depth="100",
        **{"...": "(more are left out)"})


def test_optimized_code_has_its_values_or_says_that_it_has_not(calls):
    has(calls["optimized"], count="5", label="'hot'", counter="3")
    has(calls["inlined"], whole="10", part="1.25", object="<optimized out>", tail="'hot'")


def test_a_core_has_the_same_variables_and_none_is_read_unasked(start):
    target = start(SYSTEM_NODE, *COMMAND)
    target.report()
    target.wait_all_blocked()
    assert not any(variables(snapshot(target.pid), target.pid).values())
    live = snapshot(target.pid, "--locals")
    assert [note["code"] for note in live["notes"]] == ["v8-locals"]
    dead = snapshot(target.kernel_core(), "--locals")
    assert variables(dead, target.pid) == variables(live, target.pid)


def test_an_option_that_does_not_apply_earns_a_note(start):
    target = start("perl", "-e", '$| = 1; print "{}\\n"; <STDIN>')
    target.report()
    target.wait_all_blocked()
    notes = snapshot(target.pid, "--tasks", "--locals")["notes"]
    assert [note["message"] for note in notes] == ["--tasks does not apply to perl"]
    assert not snapshot(target.pid).get("notes")

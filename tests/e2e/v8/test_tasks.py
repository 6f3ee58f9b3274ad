"""Suspended async calls equal V8's own async stack traces."""

import os
from collections import Counter
from types import SimpleNamespace

import pytest

from harness.target import Target, wait_until
from harness.tool import run, snapshot
from v8.nodes import SCRIPTS, SYSTEM_NODE, builds

OTHERS = [f"other-{major}" for major in (18, 19, 21, 22, 23, 25)]
LINES = {"leftInner": 5, "leftOuter": 6, "rightInner": 7, "rightOuter": 8}  # of churn.js


def start_awaits(start, directory, node):
    os.mkfifo(directory / "fifo")
    target = start(node, SCRIPTS / "awaits.js", directory / "fifo")
    worker = target.report()["tid"]
    target.report()
    target.wait_all_blocked()
    return target, worker


@pytest.fixture(scope="module", params=builds("official", "shared", also=OTHERS + ["stripped-24"]))
def scene(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("awaits")
    target, worker = start_awaits(lambda *command: Target(command, directory), directory,
                                  request.param)
    try:
        process = snapshot(target.pid, "--tasks", "--locals")
        target.tell()
        traces = target.report()["traces"]
    finally:
        target.end()
    return SimpleNamespace(tasks=process["tasks"], notes=process["notes"], traces=traces,
                           worker=worker)


def functions(task):
    return [frame["function"] for frame in task["frames"]]


def task_with(scene, function):
    (task,) = [task for task in scene.tasks if function in functions(task)]
    return task


def test_each_chain_equals_the_async_stack_trace(scene):
    assert len(scene.traces) == 11
    for label, trace in scene.traces.items():
        innermost, *callers = task_with(scene, label)["frames"]
        assert innermost["function"] == "park"
        assert innermost["locals"][0]["value"] == f"'{label}'"
        found = [{"name": frame.get("qualified", frame["function"]), "line": frame.get("line"),
                  "column": frame.get("column")} for frame in callers]
        # Not every V8 traces through allSettled.
        assert found == trace or (label == "allSettled" and not trace), label
    assert functions(task_with(scene, "allSettled")) == ["park", "Promise.allSettled", "allSettled"]


def test_what_the_innermost_awaits(scene):
    awaited = {"sleeps": "a timer of 900000 ms", "sleepsByModule": "a timer of 800000 ms",
               "opens": "a file request", "racesTwo": "the first of 2 promises",
               "plain": "a promise", "secondUser": "a call of shared"}
    assert {name: task_with(scene, name)["wait"]["object"] for name in awaited} == awaited


def test_calls_that_have_finished_or_yielded_are_left_out(scene):
    found = {function for task in scene.tasks for function in functions(task)}
    assert "park" in found and not found & {"finishes", "throws", "yields"}
    assert "v8-tasks" in [note["code"] for note in scene.notes]


def test_a_call_that_two_await_is_shown_once(scene):
    first, second = task_with(scene, "shared"), task_with(scene, "secondUser")
    assert functions(first) == ["shared", "firstUser"] and functions(second) == ["secondUser"]
    assert first["awaited_by"] == [second["id"]]


def test_a_circle_is_shown_once(scene):
    assert sorted(functions(task_with(scene, "egg"))) == ["chicken", "egg"]


def test_a_worker_has_tasks_of_its_own(scene):
    assert task_with(scene, "inWorker")["name"] == f"in thread {scene.worker}"
    assert "name" not in task_with(scene, "plain")


@pytest.mark.parametrize("node", builds("official", also=["shared-22"]))
def test_a_core_has_the_same_tasks(start, tmp_path, node):
    target, _ = start_awaits(start, tmp_path, node)
    live = snapshot(target.pid, "--tasks", "--locals")["tasks"]
    dead = snapshot(target.kernel_core(), "--tasks", "--locals")["tasks"]
    assert len(live) > 15 and dead == live


@pytest.mark.parametrize("node", builds("official", also=OTHERS))
def test_collected_calls_are_not_counted(start, node):
    target = start(node, "--expose-gc", SCRIPTS / "crowd.js", 1000, 20000, 0)
    target.report()
    target.wait_all_blocked()
    tasks = snapshot(target.pid, "--tasks")["tasks"]
    assert Counter(tuple(functions(task)) for task in tasks) == {("acquire", "transfer"): 1000}


def test_equal_chains_are_counted_and_none_is_sought_unasked(start):
    target = start(SYSTEM_NODE, "--expose-gc", SCRIPTS / "crowd.js", 48, 0, 0)
    target.report()
    target.wait_all_blocked()
    text = run("--tasks", "--group", target.pid).stdout
    assert "48 tasks: waits for a promise" in text and text.count("js      acquire") == 1
    assert "48 in acquire (crowd.js:8) < transfer (crowd.js:9)" in text
    assert not snapshot(target.pid).get("tasks")


@pytest.mark.parametrize("node", builds(also=["official-18", "official-26"]))
def test_a_heap_that_changes_under_the_search_gives_no_false_chain(start, node):
    target = start(node, SCRIPTS / "churn.js")
    target.report()
    callers = {"leftInner": "leftOuter", "rightInner": "rightOuter"}
    seen = Counter()

    def look():
        process = snapshot(target.pid, "--tasks", status=None)
        for task in process.get("tasks", []):
            chain = tuple(functions(task))
            seen[chain] += 1
            assert len(chain) == 1 or chain == (chain[0], callers.get(chain[0]))
            assert all(frame["line"] == LINES[frame["function"]] for frame in task["frames"])
        return seen["leftInner", "leftOuter"]

    for _ in range(int(os.environ.get("PYPERLSTACK_CHURN", 5)) - 1):
        look()
    wait_until(look, "a whole chain has been seen")


@pytest.mark.matrix
def test_beyond_the_limit_calls_are_only_counted(start):
    target = start(SYSTEM_NODE, "--expose-gc", SCRIPTS / "crowd.js", 60000, 0, 0)
    target.report()
    result = run("--tasks", "--group", target.pid, status=1)
    assert "only 100000 of 120000 suspended async calls" in result.stdout + result.stderr


def test_a_long_chain_of_promises_is_gone_over_once(start):
    target = start(SYSTEM_NODE, SCRIPTS / "queue.js", 60000)
    target.report()
    target.wait_all_blocked()
    text = run("--tasks", "--group", target.pid).stdout
    assert "59999 tasks: waits for a call of compact" in text

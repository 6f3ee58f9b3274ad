"""The hangs that people have."""

from types import SimpleNamespace

import pytest

from harness.target import Target, wait_until
from harness.tool import functions_of, in_order, run, snapshot, thread_of
from v8.nodes import SCRIPTS, SYSTEM_NODE, builds, script_frames

HANGS = SCRIPTS / "hangs.js"
WAITS = ["idle", "idleWithTimer", "execSync", "atomicsWait", "atomicsWaitInfinity",
         "atomicsWaitTimed"]
ALL_BUILDS = builds("official", "stripped", "shared")


def line_of(text):
    (number,) = [n for n, line in enumerate(HANGS.read_text().split("\n"), 1) if text in line]
    return number


def settled_waits(target, tids):
    """A thread may also sleep on its way to the wait, so ask until all have arrived."""
    target.wait_all_blocked()
    result = run("--json", target.pid, status=None)
    (process,) = result.snapshots
    threads = {name: thread_of(process, tid) for name, tid in tids.items()}
    arrived = all({"epoll_pwait", "epoll_wait", "Atomics.wait"} & set(functions_of(thread))
                  for thread in threads.values())
    return arrived and result.status == 0 and SimpleNamespace(process=process, **threads)


@pytest.fixture(scope="module", params=ALL_BUILDS)
def waits(request, tmp_path_factory):
    target = Target([request.param, HANGS, *WAITS], tmp_path_factory.mktemp("waits"))
    try:
        tids = {report["name"]: report["tid"] for report in (target.report() for _ in WAITS)}
        return wait_until(lambda: settled_waits(target, tids), "all threads wait")
    finally:
        target.end()


def test_an_idle_event_loop_is_said_to_be_idle(waits):
    for thread in (waits.idle, waits.idleWithTimer):
        assert thread["flags"] == ["idle"] and thread["wait"]["kind"] == "idle"
        assert script_frames(thread) == []
    assert waits.idleWithTimer["wait"]["timed"]


def test_no_other_thread_is_said_to_be_idle(waits):
    idle = {thread["tid"] for thread in waits.process["threads"]
            if "idle" in thread.get("flags", []) or thread.get("wait", {}).get("kind") == "idle"}
    assert idle == {waits.idle["tid"], waits.idleWithTimer["tid"]}


def test_exec_sync_shows_who_called_it(waits):
    assert in_order(["uv_run", "spawnSync", "execSync", "execSync", "run"],
                    functions_of(waits.execSync))


def test_atomics_wait(waits):
    for thread, index, timed in ((waits.atomicsWait, 3, False),
                                 (waits.atomicsWaitInfinity, 2, False),
                                 (waits.atomicsWaitTimed, 0, True)):
        wait = thread["wait"]
        assert functions_of(thread, "js")[0] == "Atomics.wait"
        assert (wait["kind"], wait.get("timed", False)) == ("atomics-wait", timed)
        assert f"index {index} " in wait["object"]
    assert int(waits.atomicsWait["wait"]["address"], 16) % 16 == 3 * 4
    assert not waits.process.get("deadlocks")


@pytest.mark.parametrize("source", ["kernel", "gcore"])
@pytest.mark.parametrize("name, kind", [("idle", "idle"), ("atomicsWait", "atomics-wait")])
def test_waits_in_cores(start, source, name, kind):
    target = start(SYSTEM_NODE, HANGS, name)
    tids = {name: target.report()["tid"]}
    wait_until(lambda: settled_waits(target, tids), "it waits")
    assert thread_of(snapshot(target.operand(source)), target.pid)["wait"]["kind"] == kind


def catch(start, node, name, shows):
    """Stops a spinning program until it shows what is looked for."""
    target = start(node, "--expose-gc", HANGS, name)
    target.report()

    def look():
        result = run("--json", f"{target.pid}/{target.pid}", status=None)
        thread = thread_of(result.snapshots[0], target.pid)
        return result.status == 0 and script_frames(thread) and shows(thread) and thread

    thread = wait_until(look, f"{name} shows")
    target.end()
    return thread


@pytest.mark.parametrize("node", builds("official", also=["shared-24"]))
def test_a_hot_loop(start, node):
    def in_inlined_callee(thread):
        top = script_frames(thread)[0]
        return top.get("tier") == "turbofan" and top.get("inlined") and top["function"] == "mix"

    mix, loop, caller = script_frames(catch(start, node, "hotLoop", in_inlined_callee))[:3]
    assert mix["line"] - line_of("function mix") in (0, 1) and mix["approximate"]
    assert (loop["function"], loop["line"]) == ("hotLoop", line_of("value = mix(value)"))
    assert (caller["function"], caller["line"]) == ("run", line_of("hangs[name]()"))
    assert "approximate" not in caller


@pytest.mark.parametrize("node", builds("stripped", also=["shared-20"]))
@pytest.mark.parametrize("name, pattern", [("regexFirstUse", "/^(a+)+$/i"),
                                           ("regexCompiled", "/^(a|a?)+é$/"),
                                           ("regexOptimized", r"/^(\w+\s?)+$/u")])
def test_a_catastrophic_pattern_is_shown(start, node, name, pattern):
    thread = catch(start, node, name, lambda thread: "detail" in script_frames(thread)[0])
    assert [frame["detail"] for frame in script_frames(thread) if "detail" in frame] == [pattern]
    assert name in functions_of(thread, "js")


@pytest.mark.parametrize("node", builds("stripped"))
def test_a_microtask_loop(start, node):
    thread = catch(start, node, "microtasks",
                   lambda thread: {"again", "Builtins_RunMicrotasks"} <= set(functions_of(thread)))
    assert in_order(["again", "Builtins_RunMicrotasks", "uv_run"], functions_of(thread))
    assert "idle" not in thread.get("flags", [])


@pytest.mark.parametrize("node", builds("official", also=["shared-26"]))
def test_a_loop_in_webassembly(start, node):
    def is_named(thread):
        """A function may have no name while V8 compiles it."""
        top = script_frames(thread)[0]
        return top["kind"] == "wasm" and top["function"] != "<wasm>"

    thread = catch(start, node, "wasm", is_named)
    spin, caller = script_frames(thread)[:2]
    assert spin["function"] == "wasm-function[2]"
    assert (caller["function"], caller["line"]) == ("wasm", line_of(".spin()"))


@pytest.mark.parametrize("node", builds("stripped", also=["official-24"]))
def test_a_long_collection(start, node):
    thread = catch(start, node, "collection", lambda thread: "gc" in thread.get("flags", []))
    assert thread["flags"] == ["gc"]
    assert in_order(["collection", "run"], functions_of(thread, "js"))


def test_only_nodes_own_resting_threads_are_helpers(waits):
    own = {getattr(waits, name)["tid"] for name in WAITS} | {waits.process["pid"]}
    for thread in waits.process["threads"]:
        if thread["tid"] in own:
            assert "helper" not in thread.get("flags", [])
    assert sum(thread.get("flags") == ["helper"] for thread in waits.process["threads"]) >= 3
    assert waits.idle["wait"]["idle"]


def test_nodes_own_modules_are_library_code(waits):
    frames = [frame for frame in script_frames(waits.execSync) if "file" in frame]
    assert {frame["file"] for frame in frames if not frame.get("library")} == {str(HANGS)}
    assert "node:child_process" in {frame["file"] for frame in frames}

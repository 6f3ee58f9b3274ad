"""The GIL, the collector, fork, start-up, shutdown, subinterpreters, generated code, damage."""

import os

import pytest

from harness.target import wait_until
from harness.tool import frames_of, in_order, run, snapshot, thread_of
from python.interpreters import (DEBIAN_13, EVERY, LATEST, ONE_OF_EACH, SCRIPTS, STRIPPED, SYSTEM,
                                 account_of, bridge, named, note_codes, on, python_stack, running,
                                 settle, visible)


def reported_thread(target, **options):
    """The thread that called stage.report_and(), checked against its account."""
    account = target.report()
    target.wait_blocked(*os.listdir(f"/proc/{account['tid']}/task"))
    thread = thread_of(snapshot(account["tid"], **options), account["tid"])
    assert python_stack(thread)[-len(account["stack"]):] == account["stack"]
    return thread


def owners(thread):
    return [owner["tid"] for owner in thread["wait"].get("on", [])]


def open_gate(path):
    with open(path, "wb") as gate:
        gate.write(b"x")


def seize_interpreter(target, directory):
    """Has the main thread call C without letting go; returns the other threads' ids."""
    tids = target.report()
    settle(target)
    open_gate(directory / "go")
    target.report()
    target.wait_blocked()
    return tids


def snapshot_when(target, flag, tids):
    """A thread that asks again every few milliseconds may be caught between two waits."""

    def flagged():
        process = snapshot(target.pid)
        return all(flag in thread_of(process, tid).get("flags", []) for tid in tids) and process

    return wait_until(flagged, f"threads are flagged {flag}")


@on(EVERY)
def test_gil_holder_and_waiters(python, tmp_path):
    os.mkfifo(tmp_path / "go")
    with running(python, tmp_path, "process_states.py", "gil", bridge(), PYTHON_GIL="1") as target:
        tids = seize_interpreter(target, tmp_path)
        target.tell("x")
        process = snapshot_when(target, "waits-gil", [tids["first"], tids["second"]])
        core = snapshot(target.kernel_core())
    for each in process, core:
        assert thread_of(each, target.pid)["flags"] == ["holds-gil"]
        assert "flags" not in thread_of(each, tids["sleeper"])
    for name in "first", "second":
        waiter = thread_of(process, tids[name])
        assert (waiter["wait"]["kind"], owners(waiter)) == ("gil", [target.pid])
        assert not waiter["wait"].get("timed") and not waiter["wait"].get("inferred")


@on(EVERY, lambda python: python.is_free_threaded)
def test_stop_the_world(python, tmp_path):
    os.mkfifo(tmp_path / "go")
    os.mkfifo(tmp_path / "collect")
    with running(python, tmp_path, "process_states.py", "stop_the_world", bridge()) as target:
        tids = seize_interpreter(target, tmp_path)
        open_gate(tmp_path / "collect")
        snapshot_when(target, "stops-world", [tids["collector"]])
        target.tell()

        def both_wait():
            process = snapshot_when(target, "waits-world", [tids["latecomer"]])
            wait = thread_of(process, tids["collector"]).get("wait", {})
            return wait.get("kind") == "stop-the-world" and process

        process = wait_until(both_wait, "the collector waits")
    collector = thread_of(process, tids["collector"])
    assert sorted(collector["flags"]) == ["gc", "stops-world"]
    assert owners(collector) == [target.pid]
    assert owners(thread_of(process, tids["latecomer"])) == [tids["collector"]]
    assert "flags" not in thread_of(process, target.pid)


@pytest.mark.parametrize("pause", ["in_callback", "in_method_with_star", "in_c_callback",
                                   "in_last_destructor"])
@on(ONE_OF_EACH, lambda python: python.version >= (3,))
def test_the_collector_is_not_whoever_has_the_gil(python, pause, tmp_path):
    with running(python, tmp_path, "collector.py", pause) as target:
        collector = target.report()["collector"]
        target.wait_blocked(collector)
        process = snapshot(target.pid)
    flagged = [each["tid"] for each in process["threads"] if "gc" in each.get("flags", [])]
    # Only the names of the collector's own functions show these two.
    may_be_unknown = pause in ("in_c_callback", "in_last_destructor") and python not in LATEST
    assert flagged == [collector] or (may_be_unknown and not flagged)


@on([SYSTEM, *STRIPPED])
def test_a_collector_that_counts_references_is_flagged_without_symbols(python, tmp_path):
    with running(python, tmp_path, "collector.py", "over_and_over") as target:
        collector = target.report()["collector"]

        def flagged():
            threads = snapshot(target.pid, status=None)["threads"]
            return [each["tid"] for each in threads if "gc" in each.get("flags", [])]

        assert wait_until(flagged, "a collection is seen") == [collector]


@on(ONE_OF_EACH)
def test_forked_child_waits_for_a_thread_left_behind(python, tmp_path):
    with running(python, tmp_path, "process_states.py", "fork", options=["-Wignore"]) as target:
        thread = reported_thread(target)
    assert thread["tid"] != target.pid
    assert (thread["wait"]["kind"], thread["wait"]["owner_state"]) == ("rlock", "forked")


@on(EVERY)
def test_global_import_lock(python, tmp_path):
    with running(python, tmp_path, "process_states.py", "import_lock") as target:
        holder = target.report()["holder"]
        thread = reported_thread(target)
    assert (thread["wait"]["kind"], owners(thread)) == ("import-lock", [holder])


@on(named("2.7.15"))
def test_polling_wait_of_python_2(python, tmp_path):
    with running(python, tmp_path, "process_states.py", "polling") as target:
        tid = account_of(target)["tids"]["poller"]

        def named_wait():
            wait = thread_of(snapshot(target.pid, status=None), tid).get("wait", {})
            return wait.get("kind") == "event" and wait

        assert wait_until(named_wait, "the poller sleeps")["timed"]


@on(ONE_OF_EACH)
def test_start_up(python, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import stage\nstage.report_and(stage.hang)\n")
    with running(python, tmp_path, "process_states.py",
                 PYTHONPATH=f"{tmp_path}:{SCRIPTS}") as target:
        assert "execsitecustomize" in visible(reported_thread(target))


@on(ONE_OF_EACH)
def test_exit_handler(python, tmp_path):
    with running(python, tmp_path, "process_states.py", "at_exit") as target:
        assert "<module>" not in visible(reported_thread(target))


@on(ONE_OF_EACH)
def test_exit_waits_for_a_thread(python, tmp_path):
    with running(python, tmp_path, "process_states.py", "joining_at_exit") as target:
        straggler = target.report()["straggler"]
        settle(target)
        thread = thread_of(snapshot(target.pid), target.pid)
    assert (thread["wait"]["kind"], owners(thread)) == ("join", [straggler])


@on(ONE_OF_EACH)
def test_finalizer_during_shutdown(python, tmp_path):
    with running(python, tmp_path, "process_states.py", "finalizing") as target:
        line = target.report()
        settle(target)
        process = snapshot(target.pid)
    thread = thread_of(process, target.pid)
    (daemon,) = [each for each in process["threads"] if each is not thread]
    assert python_stack(daemon) or "python-shutdown" in note_codes(process)
    ((function, _, found_line),) = python_stack(thread)
    assert function.endswith("__del__") and found_line == line
    assert thread.get("flags", []) == ["finalizing", "exiting"] * (python.version >= (3,))


@on(ONE_OF_EACH, lambda python: python.version >= (3,))
def test_subinterpreters(python, tmp_path):
    with running(python, tmp_path, "process_states.py", "subinterpreters") as target:
        accounts = []
        for _ in range(2):
            accounts.append(target.report())
            target.process.stdin.write(b"x")
        settle(target)
        snapshots = [snapshot(target.pid), snapshot(target.kernel_core())]
    for process in snapshots:
        for number, account in enumerate(accounts, 1):
            thread = thread_of(process, account["tid"])
            labels = [frame["interpreter"] for frame in frames_of(thread, "python")]
            inside = labels.count(str(number))
            assert labels == [str(number)] * inside + ["0"] * (len(labels) - inside)
            assert python_stack(thread)[1:inside] == account["stack"]
            assert any(name.endswith("run_subinterpreter")
                       for name, _, _ in python_stack(thread)[inside:])


def check_generated_code(target, label):
    account = account_of(target)
    for source in "live", "kernel":
        thread = thread_of(snapshot(target.operand(source)), account["tids"]["hot"])
        assert python_stack(thread) == account["stacks"]["hot"]
        assert in_order(["hot_loop", "bridge_call", "Thread.run"], visible(thread))
        generated = [frame for frame in thread["frames"] if frame.get("function") == label]
        assert generated and all(frame["internal"] for frame in generated)


@on(named("3.13.16", "3.14.0", "3.14.8", "3.14.8-stripped", "3.15.1"))
def test_jit(python, tmp_path):
    with running(python, tmp_path, "process_states.py", "hot", bridge(), PYTHON_JIT="1") as target:
        check_generated_code(target, "[python jit]")


@on([*named("3.12.0", "3.12.15", "3.13.16", "3.14.7t", "3.14.8", "3.15.1"), DEBIAN_13])
def test_perf_trampolines(python, tmp_path):
    with running(python, tmp_path, "process_states.py", "hot", bridge(),
                 options=["-Xperf"]) as target:
        try:
            check_generated_code(target, "[python perf trampoline]")
        finally:
            os.unlink(f"/tmp/perf-{target.pid}.map")


@pytest.mark.parametrize("damage", ["loop", "unmapped"])
@on(named("system", "2.7.15", "3.9.23", "3.15.1"))
def test_damaged_chain_of_frames_ends_in_an_undecoded_one(python, damage, tmp_path):
    with running(python, tmp_path, "process_states.py", "damaged", damage) as target:
        target.report()
        settle(target)
        (thread,) = snapshot(target.pid, status=1)["threads"]
    readable, undecoded = frames_of(thread, "python")
    assert readable["function"] == "damaged" and undecoded["undecoded"]


@on(named("3.15.1"))
def test_newer_release_that_fits_is_flagged(python, tmp_path):
    with running(python, tmp_path, "process_states.py", "relabelled", "unchanged") as target:
        thread = reported_thread(target, status=1)
        assert "3.99.0 is newer" in run(target.pid, status=1).stderr
    assert all(frame["approximate"] for frame in frames_of(thread, "python"))


@pytest.mark.parametrize("source", ["live", "kernel"])
@on(named("3.15.1"))
def test_newer_release_that_does_not_fit_is_refused(python, source, tmp_path):
    with running(python, tmp_path, "process_states.py", "relabelled", "changed") as target:
        target.report()
        settle(target)
        result = run("--json", target.operand(source), status=1)
    (thread,) = result.snapshots[0]["threads"]
    assert "Python 3.99.0 is newer" in result.stderr
    assert frames_of(thread, "native") and not frames_of(thread, "python")

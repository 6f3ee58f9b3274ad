"""A stack from processes in states that hang or fail other tools."""

import os
from pathlib import Path

import pytest

from harness import compiler
from harness.stepping import stop_at_birth
from harness.target import wait_until
from harness.tool import functions_of, run, snapshot, thread_of
from native.shapes import WORKER_CHAIN, has_chain, hung, program, shape

pytestmark = pytest.mark.long


def awkward():
    return compiler.build("safety/awkward.c", "-O1", "-pthread")


def test_uninterruptible_sleep(start):
    target = hung(start, awkward(), "vfork", threads=2)
    wait_until(lambda: target.state() == "D", "it waits for its child")
    process = snapshot(target.pid)
    parent = thread_of(process, target.pid)
    assert parent["state"] == "uninterruptible"
    assert has_chain(parent, ["await_vfork_child", "main"])
    assert has_chain(process["threads"][1], ["bystander"])
    target.tell()
    assert target.report() == {"tid": target.pid}


def test_traced_by_another_program(start):
    tracer = start("strace", "-f", "-o", os.devnull, program(), "threads", 1)
    tids = [tracer.report()["tid"] for _ in range(2)]
    pid = int(tracer.status(tids[0])["Tgid"])
    tracer.wait_blocked(*tids)
    process = snapshot(pid)
    assert has_chain(process["threads"][0]) and has_chain(process["threads"][1], WORKER_CHAIN)
    assert f"strace ({tracer.pid}) is tracing" in run(pid).stdout


def test_held_by_a_debugger(start):
    debugger = start("gdb", "-nx", "-batch-silent", "--readnever", "-ex", "break pause",
                     "-ex", "run plain", "-ex", "shell echo {}; exec cat", program())
    pid = debugger.report()["tid"]
    debugger.report()
    process = snapshot(pid)
    assert process["threads"][0]["state"] == "traced" and has_chain(process["threads"][0])
    assert "gdb" in process["notes"][0]["message"]


def test_leader_has_ended(start):
    target = start(program(), "leaderless")
    worker = target.report()["tid"]
    wait_until(lambda: target.state() == "Z", "the leader has ended")
    target.wait_blocked(worker)
    process = snapshot(target.pid)
    assert (process["threads"][0]["state"], process["threads"][0]["frames"]) == ("zombie", [])
    assert has_chain(thread_of(process, worker), WORKER_CHAIN)


def test_threads_come_and_go(start):
    target = start(awkward(), "churn")
    lasting = [target.report()["tid"] for _ in range(2)]
    result = run("--json", *[target.pid] * 200, status=None)
    assert len(result.snapshots) == 200
    for process in result.snapshots:
        for thread in (thread_of(process, tid) for tid in lasting):
            in_doubt = "truncated" in thread or "torn" in thread.get("flags", ())
            assert "churn" in functions_of(thread) or in_doubt
    assert sum("warnings" not in process for process in result.snapshots) > 100
    assert target.status()["TracerPid"] == "0" and target.state() == "S"


@pytest.mark.parametrize("source", ["live", "gcore"])
def test_a_thread_that_has_yet_to_run_has_a_whole_stack(start, source):
    target = start(awkward(), "spawn")
    target.report()
    tid = stop_at_birth(target, target.tell)
    newborn = thread_of(snapshot(target.operand(source)), tid)
    assert len(newborn["frames"]) == 1 and "truncated" not in newborn


def test_a_thread_that_starts_during_the_survey_is_not_taken_for_lost(start):
    target = start("/usr/bin/python3", "-c", """import threading, time
print("{}", flush=True)
while True:
    thread = threading.Thread(target=time.sleep, args=[0.002])
    thread.start()
    thread.join()""")
    target.report()
    for _ in range(150):
        result = run(target.pid, status=None)
        assert result.status in (0, 1) and f"thread {target.pid} " in result.stdout
        assert "stuck: " not in result.stdout


def test_exec_from_a_thread(start):
    target = start(awkward(), "exec")
    target.report()
    result = run("--json", "--timeout", 2, *[target.pid] * 60, status=None)
    assert result.status in (0, 1) and result.snapshots
    known = {target.pid, *target.tids()}
    wait_until(lambda: set(target.tids()) - known, "it goes on calling exec")
    assert target.process.poll() is None


def test_libraries_take_turns_at_one_address(start):
    names = ("alpha", "beta")
    libraries = [compiler.build("safety/reloading.c", "-shared", "-fPIC", f"-DWORK={name}",
                                name=f"{name}.so") for name in names]
    target = start(compiler.build("safety/reloading.c", "-ldl"), *libraries)
    target.report()
    expected = {(f"{name}.so", name, f"use_{name}") for name in names}

    def one_run_meets_both():
        stacks = [process["threads"][0]["frames"]
                  for process in run("--json", *[target.pid] * 100, status=None).snapshots]
        calls = {(frames[0]["module"], frames[0]["function"], frames[1].get("function"))
                 for frames in stacks if frames and frames[0].get("function") in names}
        assert calls <= expected
        return calls == expected

    wait_until(one_run_meets_both, "one run has met both libraries")


def test_process_dies_meanwhile(start):
    for microseconds in range(0, 30_000, 1500):
        target = start(awkward(), "dying", microseconds)
        target.report()
        result = run(*[target.pid] * 10, status=None)
        assert result.status in (0, 1, 2) and "died of" not in result.stderr
        # No command follows, if it has lost its memory by then.
        assert f"{target.pid}:" in (result.stderr if result.status == 2 else result.stdout)
        assert target.process.wait() == 42


def test_unserved_userfaultfd_pages(start):
    target = start(awkward(), "userfaultfd")
    if "unsupported" in target.report():
        pytest.skip("userfaultfd is not available to this user")
    target.report()
    target.wait_blocked(*target.tids())
    _, toucher, stackless = snapshot(target.pid, status=1)["threads"]
    assert functions_of(toucher)[0] == "touch_unserved_page" and "truncated" not in toucher
    assert "cannot be read" in stackless["truncated"]


@pytest.mark.parametrize("source", ["live", "kernel"])
def test_io_uring_thread_has_no_stack_and_is_not_stopped(start, source):
    target = start(awkward(), "io_uring")
    if "unsupported" in target.report():
        pytest.skip("io_uring is not available to this user, or adds no threads")
    target.wait_blocked(*target.tids())
    process = snapshot(target.operand(source))
    main, ring = process["threads"]
    assert has_chain(main, ["pause", "main"]) and ring["frames"] == []
    assert not process.get("pause_us")


def own_cgroup(filesystem, option):
    """This process's directory in the mounted hierarchy of that type, or None."""
    for line in Path("/proc/mounts").read_text().splitlines():
        _, mount, kind, options = line.split()[:4]
        for entry in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, path = entry.split(":", 2)
            if kind == filesystem and controllers == option and option in ["", *options.split(",")]:
                return Path(mount + path)
    return None


@pytest.mark.parametrize("name, function", [("plain", "hang"), ("spin", "spin")])
@pytest.mark.parametrize("filesystem, option, control, freeze, thaw, proof, frozen", [
    ("cgroup2", "", "cgroup.freeze", "1", "0", "cgroup.events", "frozen 1"),
    ("cgroup", "freezer", "freezer.state", "FROZEN", "THAWED", "freezer.state", "FROZEN"),
], ids=["v2", "v1"])
def test_frozen_cgroup(start, name, function, filesystem, option, control, freeze, thaw, proof,
                       frozen):
    parent = own_cgroup(filesystem, option)
    if not parent or not os.access(parent, os.W_OK):
        pytest.skip(f"no {filesystem} freezer is mounted that this user may add a group to")
    target = start(program(), name)
    target.report()
    group = parent / f"pyperlstack-test-{target.pid}"
    group.mkdir()
    try:
        (group / "cgroup.procs").write_text(str(target.pid))
        (group / control).write_text(freeze)
        wait_until(lambda: frozen in (group / proof).read_text(), "it is frozen")
        assert has_chain(snapshot(target.pid)["threads"][0], [function, "inner", "outer", "main"])
        wait_until(lambda: frozen in (group / proof).read_text(), "it is still frozen")
    finally:
        (group / control).write_text(thaw)
        target.end()
        group.rmdir()


def test_ten_thousand_threads(start):
    target = shape(start, "threads", 10_000, threads=10_001)
    threads = snapshot(target.pid)["threads"]
    assert len(threads) == 10_001 and all(has_chain(t, WORKER_CHAIN) for t in threads[1:])

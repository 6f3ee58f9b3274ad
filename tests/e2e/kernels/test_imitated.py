"""Older and stricter kernels, imitated by a library that is preloaded into the tool."""

import json
from pathlib import Path

import pytest

from explain import scenes
from harness import compiler
from harness.privileges import needs_namespaces
from harness.target import asleep
from harness.tool import environment, functions_of, run, snapshot, thread_of
from native.shapes import has_chain, program, shape
from safety.delicate import delicate, early_returns

LINUX_3_10 = "async ino statx waitid map_files nspid fstatfs calls schedstat".split()
THREADS = """import threading, time
def nap(): time.sleep(1000)
threading.Thread(target=nap).start()
print('{}', flush=True)
time.sleep(1000)"""


def imitating(*differences, **variables):
    """An environment for the tool."""
    library = compiler.build("safety/old_kernel.c", "-D_GNU_SOURCE", "-shared", "-fPIC",
                             name="old_kernel.so")
    result = environment(LD_PRELOAD=str(library), IMITATE=f",{','.join(differences)},", **variables)
    result["ASAN_OPTIONS"] = result.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    # glibc would have begun to use rseq() before the library could refuse it.
    return result | {"GLIBC_TUNABLES": "glibc.pthread.rseq=0"}


def test_the_imitation_takes_hold():
    status, stat = run("/proc/self/status", "/proc/self/stat", program="tac",
                       env=imitating("nspid", "async")).stdout.rsplit("\n", 2)[:2]
    assert "NSpid" not in status and "Tgid" in status and int(stat.split()[8]) & 0x4000


@pytest.mark.parametrize("differences", [*([each] for each in LINUX_3_10), LINUX_3_10],
                         ids="+".join)
def test_running_and_sleeping_threads_are_read(start, differences):
    target = start(program(), "mixed")
    for _ in range(3):
        target.report()
    (spinner,) = [tid for tid in target.tids()[1:] if target.status(tid)["Name"] == "shapes"]
    sleepers = set(target.tids()) - {spinner}
    target.wait_blocked(*sleepers)
    old = snapshot(target.pid, env=imitating(*differences))
    target.wait_blocked(*sleepers)
    new = snapshot(target.pid)
    assert "spin" in functions_of(thread_of(old, spinner))
    for tid in sleepers:
        assert thread_of(old, tid)["frames"] == thread_of(new, tid)["frames"] != []


@needs_namespaces
def test_ids_inside_a_container_are_found_without_nspid(start):
    outer = start("unshare", "--pid", "--fork", "--kill-child", "/usr/bin/python3", "-c", THREADS)
    outer.report()
    pid = int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())
    outer.wait_all_blocked(pid)
    threads = snapshot(pid, env=imitating("nspid"))["threads"]
    assert [thread["inner_tid"] for thread in threads] == [1, 2]


def test_python_threads_are_told_apart_without_a_robust_list(start):
    target = asleep(start, "/usr/bin/python3", "-c", THREADS)
    process = snapshot(target.pid, env=imitating("robust"))
    assert ["nap" in functions_of(thread) for thread in process["threads"]] == [False, True]
    assert not process.get("pause_us")


def test_a_socket_whose_options_cannot_be_read_is_taken_to_be_delicate(start):
    target = delicate(start, "low-water")
    result = run("--samples", 40, "--rate", 500, target.pid, env=imitating("calls"), status=None)
    assert "receive_record" in result.stdout and early_returns(target) == 0


def test_sockets_that_cannot_be_listed_may_carry_a_descriptor(start):
    scene = scenes.play(start, scenes.program("lookalikes"), "write_end_in_flight", 2)
    wait = scene.wait(scene.tree(env=imitating("netlink")), "main")
    assert "Unix sockets cannot be listed" in wait["caveat"]


@pytest.mark.parametrize("file", "stat status maps auxv cmdline mem syscall".split())
def test_an_unexpected_error_is_not_taken_for_the_end(start, file):
    target = shape(start, "plain")
    result = run(target.pid, env=imitating(STARVE=f"/{file}"), status=1 if file == "syscall" else 2)
    assert "ended" not in result.stderr and "no such" not in result.stderr
    assert ("does not show" if file == "syscall" else "Too many open files") in result.stderr


def test_a_thread_that_cannot_be_read_does_not_vanish(start):
    target = shape(start, "threads", 1, threads=2)
    worker = target.tids()[1]
    result = run("--json", target.pid, env=imitating(STARVE=f"/{worker}/stat"), status=1)
    main, other = json.loads(result.stdout)["threads"]
    assert has_chain(main) and "Too many open files" in other["truncated"]

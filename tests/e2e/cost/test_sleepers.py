"""Sleeping threads cost a running one little, and what is kept of them is never out of date."""

import os
import re
import resource
import statistics

from aggregate.sampler import Sampler
from aggregate.scenes import HERE, PYTHON, checked
from harness.target import wait_until
from harness.tool import TARGETS, functions_of, snapshot, thread_of
from harness.tracing import traced

SLEEPERS = 100


def wait_for_rest(target, count, kind):
    """Not merely blocked: a thread that waits for the GIL wakes every few milliseconds."""
    def resting():
        (process,) = checked("--no-stop", target.pid, status=None)
        return sum(thread.get("wait", {}).get("kind") == kind for thread in process["threads"])
    wait_until(lambda: resting() == count, "the threads rest")
    return target


def deep(start, *gap_file):
    target = start(PYTHON, TARGETS / "bench" / "deep.py", 1 + SLEEPERS, 40, *gap_file)
    target.report()
    return wait_for_rest(target, SLEEPERS + (not gap_file), "sleep")


def test_the_hold_reads_no_frame_of_a_sleeper(start):
    gap = start.directory / "gap"
    gap.write_bytes(bytes(8))
    target = deep(start, gap)
    wait_until(lambda: any(gap.read_bytes()), "the main thread spins")
    result, trace = traced("--json", target.pid, status=None)
    for thread in result.snapshots[0]["threads"][1:]:
        assert functions_of(thread, "python")[:41] == ["sleep"] + ["descend"] * 40
    hold = re.search(r"PTRACE_INTERRUPT.*?PTRACE_DETACH", trace, re.DOTALL)[0]
    # Each has a page of frames and a page of stack, and a few share a page of thread states.
    assert hold.count("pread64(") < 1.5 * SLEEPERS


def test_a_thread_that_sleeps_on_is_not_read_again(start):
    result, trace = traced("--json", "--samples", 4, deep(start).pid,
                           strace=["-e", "trace=openat,pread64,get_robust_list"])
    for thread in result.snapshots[0]["threads"][1:]:
        (stack,) = thread["stacks"]
        assert stack["count"] == 4 and functions_of(stack, "python").count("descend") == 40
        assert thread["name"].startswith("Thread-")
    _, _, _, third, last = trace.split('/mem"')
    assert third.count("pread64(") < SLEEPERS < last.count("pread64(")
    assert third.count("get_robust_list(") == 1 and third.count("openat(") < 1.5 * SLEEPERS


def test_the_files_that_are_kept_for_a_crowd_are_closed_again(start):
    _, trace = traced("--samples", 2, deep(start).pid, deep(start).pid,
                      strace=["-e", "trace=openat"])
    descriptors = map(int, re.findall(r"\) += (\d+)$", trace, re.MULTILINE))
    assert SLEEPERS < max(descriptors) < 1.5 * SLEEPERS


def test_a_crowd_is_read_however_few_descriptors_are_to_spare(start):
    pid = deep(start).pid

    def threads(limit, inherited=()):
        def constrain():
            resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
            for descriptor in inherited:
                os.dup2(0, descriptor)

        process = snapshot(pid, preexec_fn=constrain, close_fds=False)
        return [(thread["name"], thread["frames"]) for thread in process["threads"]]

    whole = threads(1024)
    assert len(whole) == 1 + SLEEPERS
    assert threads(32) == threads(330) == threads(400, range(40, 380)) == whole


def test_a_timer_does_not_get_a_crowd_stopped(start):
    target = start(PYTHON, "-c", f"""if True:
        import threading, time
        for _ in range({SLEEPERS}):
            threading.Thread(target=threading.Event().wait).start()
        print("{{}}", flush=True)
        while True:
            time.sleep(0.01)""")
    target.report()
    wait_for_rest(target, SLEEPERS, "event")

    def stops():
        return traced(target.pid, status=None)[1].count("PTRACE_SEIZE")

    wait_until(lambda: all(stops() == 1 for _ in range(3)), "only the timer's thread is stopped")


def test_nor_does_a_thread_that_another_process_keeps_waking(start):
    reading, writing = os.pipe()
    start(PYTHON, "-c", f"import os, time\nwhile os.write({writing}, b'x'): time.sleep(0.002)",
          pass_fds=[writing])
    target = start(PYTHON, "-c", f"""if True:
        import os, threading
        for _ in range({SLEEPERS}):
            threading.Thread(target=threading.Event().wait).start()
        print("{{}}", flush=True)
        while True:
            os.read({reading}, 1 << 16)""", pass_fds=[reading])
    os.close(reading)
    os.close(writing)
    target.report()
    wait_for_rest(target, SLEEPERS, "event")

    def stops_only_that_one_at_the_second_attempt():
        result, trace = traced("--json", "--no-follow", target.pid, status=None)
        threads = result.snapshots[0]["threads"]
        assert all("Event.wait" in functions_of(thread, "python") for thread in threads[1:])
        attempts = trace.count(f'task/{threads[-1]["tid"]}/stat"')
        return (attempts, trace.count("PTRACE_SEIZE")) == (2, 1)

    wait_until(stops_only_that_one_at_the_second_attempt, "the crowd is left alone")


def test_reading_many_threads_leaves_a_busy_one_its_cpu(start):
    target = wait_for_rest(start(PYTHON, HERE / "busy.py", 64), 64, "event")
    target.tell()
    target.report()
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:2])
    try:
        _, trace = traced("--samples", 7, target.pid, status=None,
                          strace=["-e", "trace=clone,clone3,openat"])
    finally:
        os.sched_setaffinity(0, allowed)
    # The hold has a thread of its own.
    assert statistics.median(each.count("CLONE_THREAD") for each in trace.split('/mem"')[1:]) <= 1


def test_a_sleeper_that_moves_on_is_seen_in_each_place(start):
    target = start(PYTHON, HERE / "mover.py")
    tid = target.report()
    with Sampler("-n", 1_000_000, target.pid) as sampler:
        for place in "first", "second", "third":
            wait_until(lambda: place in functions_of(
                thread_of(checked("--no-stop", target.pid, status=None)[0], tid), "python"), place)
            sampler.see_present()
            sampler.reach(sampler.taken() + 5)
            if place != "third":
                target.tell()
                target.report()
        (result,) = sampler.finish()
    thread = thread_of(result, tid)
    assert thread["name"] == "mover"
    for place in "first", "second", "third":
        assert sum(stack["count"] for stack in thread["stacks"]
                   if place in functions_of(stack, "python")) >= 5

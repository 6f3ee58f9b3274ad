"""A running JVM: single stops, samples, signals and tracing. The benchmark takes more stops."""

import ctypes
import itertools
import os
import re
import signal
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness.stepping import LIBC
from harness.target import wait_until
from harness.tool import frames_of, functions_of, run, snapshot
from harness.tracer import attached, calls_of
from jvm.jdks import JDK_8, JDK_21, JDK_25, JDKS, SYSTEM, bridge, on, parameters
from jvm.random_stops import SOURCE, at_random, busy, judge, samples, stacks_at, tally

pytestmark = pytest.mark.long


@pytest.fixture(scope="module", params=parameters(JDKS))
def target(request, tmp_path_factory):
    with busy(request.param, tmp_path_factory.mktemp("jvm")) as running:
        yield running


def assert_none_is_wrong(stacks):
    counts, wrong = tally(stacks)
    assert not wrong
    assert counts["exact"] + counts["approximate"] > counts["searched"] + counts["cut short"]


def test_random_stops(target):
    assert_none_is_wrong(stacks_at(target, at_random(15, 1, target)))


def test_samples(target):
    assert_none_is_wrong(samples(target, 100))


def test_signal_handler(target):
    """The last, since the thread never comes back from it."""
    def blocked():
        (thread,) = snapshot(f"{target.pid}/{target.tid}", status=None)["threads"]
        return "bridge_handler" in functions_of(thread) and thread

    assert LIBC.tgkill(target.pid, target.tid, signal.SIGUSR1) == 0, ctypes.get_errno()
    thread = wait_until(blocked, "the handler runs")
    assert judge(thread) != "wrong"
    assert any(frame.get("signal") for frame in thread["frames"])


def test_the_oracle_notices_a_missing_frame_and_a_wrong_line():
    def stack(*places):
        return {"frames": [{"kind": "java", "file": "Busy.java", "function": name,
                            "line": line_with(text)} for name, text in places]}

    def line_with(text):
        return next(number for number, line in enumerate(SOURCE) if text in line)

    outer = [("Busy$Work.run", "round(i);"), ("Busy.main", "work).run()")]
    copy = ("Busy$Work.copy", "Arrays.fill")
    assert judge(stack(copy, ("Busy$Work.round", " copy(i);"), *outer)) == "exact"
    assert judge(stack(copy, ("Busy$Work.round", "dispatch(i);"), *outer)) == "wrong"
    assert judge(stack(copy, *outer)) == "wrong"
    assert judge(stack(outer[0])) == "wrong"


@on([JDK_21, JDK_25])
def test_virtual_threads_that_keep_yielding(jdk, tmp_path):
    """Their frames are on the stack, on the heap, partly in each, or on their way."""
    whole = tuple(f"Yielding.{name}" for name in ("inner", "middle", "outer", "repeat"))

    def has_met_one():
        stacks = [stack for stack in samples(target, 200) if "truncated" not in stack and
                  not any("search" in frame.get("detail", "") or "undecoded" in frame
                          for frame in stack["frames"])]
        chains = {tuple(name for name in functions_of(stack, "java")
                        if name.startswith("Yielding.")) for stack in stacks}
        assert chains <= {whole[first:] for first in range(len(whole) + 1)}
        assert {functions_of(stack, "java")[-1] for stack in stacks} <= {
            "java.util.concurrent.ForkJoinWorkerThread.run"}
        return any(chains)

    one_carrier = jdk.with_options("one", "-Djdk.virtualThreadScheduler.parallelism=1")
    with one_carrier.running(tmp_path, "Yielding") as target:
        target.report()
        (target.tid,) = [tid for tid in target.tids() if "ForkJoin" in target.status(tid)["Name"]]
        wait_until(has_met_one, "a sample has the frames of a virtual thread")


@on([JDK_8, JDK_25])
def test_stops_go_unnoticed(jdk, tmp_path):
    """Java 8 polls for safepoints by faults too."""
    def progress():
        target.tell()
        return target.report()

    with jdk.running(tmp_path, "Unharmed") as target:
        target.report()
        run("--samples", 20, "--rate", 200, target.pid, status=None)
        before = progress()["rounds"]
        wait_until(lambda: all(map(int.__gt__, progress()["rounds"], before)), "all go on")
        assert progress()["faults"] == 0


def spoil_list_of_threads(target):
    """For the tool alone: the JVM's tables are made to give a pointer as the list's length."""
    names, layout_size = struct.Struct("<QQ"), 32  # the two parts of a row
    start, library = re.search(r"(?m)^(\w+)-.*? (/.*/libjvm.so)$",
                               Path(f"/proc/{target.pid}/maps").read_text()).groups()
    exports = subprocess.run(["nm", "-D", library], check=True, capture_output=True).stdout
    pointer = int(start, 16) + int(re.search(rb"(\w+) . gHotSpotVMStructs\b", exports)[1], 16)
    with open(f"/proc/{target.pid}/mem", "r+b", buffering=0) as memory:
        def read(address, size):
            return os.pread(memory.fileno(), size, address)

        def layout_of(*wanted):
            table = int.from_bytes(read(pointer, 8), "little")
            return next(row + names.size for row in itertools.count(table, names.size + layout_size)
                        if all(read(address, len(name)) == name for name, address in
                               zip(wanted, names.unpack(read(row, names.size)))))

        os.pwrite(memory.fileno(), read(layout_of(b"ThreadsList\0", b"_threads\0"), layout_size),
                  layout_of(b"ThreadsList\0", b"_length\0"))
    assert "list of threads is damaged" in run(target.pid, status=1).stderr


@on([JDK_8, SYSTEM, JDK_25])
def test_calls_are_counted_by_line(jdk, tmp_path):
    with jdk.with_options("jni", bridge()).running(tmp_path, "Traced") as target:
        tid = target.report()["tid"]
        if jdk == JDK_25:
            # As when a thread that ends frees the list, which goes on while another is traced.
            spoil_list_of_threads(target)
        with attached(target, "--json", tids=[tid]) as tracer:
            target.tell()
            lines = target.report()
            (process,) = tracer.result(status=None).snapshots
    places = Counter()
    misses = [each for each in process["calls"] if "/no-such-file" in each.get("objects", [])]
    for each in [*calls_of(process, "write", about="/dev/null"), *misses]:
        places[each["at"]["function"], each["at"]["line"]] += each["count"]
        assert frames_of(each, "java")[-1]["function"] == "Traced.main" and "truncated" not in each
    assert places == {("Traced.fill", lines["Traced.fill"]): 400,
                      ("Traced.miss", lines["Traced.miss"]): 37}


@pytest.mark.matrix
def test_tracing_from_the_start(tmp_path):
    """The moments before the JVM exists are no loss, and nor are threads that come and go."""
    run("--json", "--trace=file", "-o", tmp_path / "trace", "--run", *SYSTEM.command("Fleeting"))
    (process,) = run("--json", tmp_path / "trace").snapshots
    misses = [each for each in process["calls"] if "/no-such-file" in each.get("objects", [])]
    assert sum(each["count"] for each in misses) == 20 * 37
    assert {tuple(functions_of(each, "java")[-3:]) for each in misses} == {
        ("Traced.miss", "Fleeting$1.run", "java.lang.Thread.run")}
    assert "warnings" not in process

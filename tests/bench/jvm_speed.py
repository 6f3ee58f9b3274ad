#!/usr/bin/python3
"""A snapshot of a JVM beside those of the JDK's own tools."""

import contextlib
import subprocess
import sys
import tempfile
import time

from measuring import in_turn, row, table

from harness.tool import PROGRAM
from jvm.jdks import SYSTEM

GOALS = {"jstack": 10, "jhsdb": 100}
ROUNDS = 9


@contextlib.contextmanager
def crowd(threads):
    """With the counters by which jstack learns that a JVM takes requests, as by default."""
    with (tempfile.TemporaryDirectory() as directory,
          SYSTEM.with_options("seen", "-XX:+UsePerfData").running(
              directory, "Crowd", threads) as target):
        target.report()
        yield target.pid
        # So that it removes its files.
        target.process.terminate()
        target.process.wait()


def timed_once(*command):
    started = time.perf_counter()
    output = subprocess.check_output(list(map(str, command)), text=True)
    assert "Crowd.descend" in output
    return (time.perf_counter() - started) * 1000


def measure(threads):
    """jhsdb takes so long that it gets one run, after the others have filled the caches."""
    with crowd(threads) as pid:
        commands = {"ours": [PROGRAM, pid], "jstack": [SYSTEM.tool("jstack"), pid]}
        for command in commands.values():
            timed_once(*command)
        return in_turn(commands, ROUNDS) | {
            "jhsdb": timed_once(SYSTEM.tool("jhsdb"), "jstack", "--pid", pid)}


def main():
    table("Threads", "pyperlstack, ms", "jstack, ms", "Times as fast", "jhsdb jstack, ms",
          "Times as fast")
    missed = False
    for threads in 20, 1000:
        times = measure(threads)
        ratios = {name: times[name] / times["ours"] for name in GOALS}
        row(threads, times["ours"],
            *(cell for name in GOALS for cell in (times[name], ratios[name])))
        missed |= any(ratios[name] < goal for name, goal in GOALS.items())
    return missed


if __name__ == "__main__":
    sys.exit(main())

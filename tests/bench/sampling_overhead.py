#!/usr/bin/python3
"""How much sampling at 97 Hz slows a busy Python, Perl and Node, beside py-spy record --native.

Usage: tests/bench/sampling_overhead.py [PAIRS]
"""

import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measuring import peer, row, table, targets

from aggregate.scenes import HERE, INTERPRETERS
from harness import compiler
from harness.target import wait_until
from harness.tool import PROGRAM

RATE = "97"
WINDOW_SECONDS = 20 / int(RATE)
SETTLING_SECONDS = 0.15
SLEEPERS = 160
GOAL_BESIDE_SLEEPERS = 0.03
SCENES = [("Python", 0.02, "py"),
          (f"Python, beside {SLEEPERS} sleepers", GOAL_BESIDE_SLEEPERS, "py", SLEEPERS),
          ("Perl", 0.02, "pl"), ("Node", 0.02, "js")]


def read(target):
    """Rounds of work, seconds, seconds on CPU, seconds waiting for one, and times it was held."""
    target.tell()
    rounds = target.report()
    running, queued, _ = Path(f"/proc/{target.pid}/schedstat").read_text().split()
    return (rounds, time.monotonic(), int(running) / 1e9, int(queued) / 1e9,
            int(target.status()["voluntary_ctxt_switches"]))


def watch(target):
    before = read(target)
    time.sleep(WINDOW_SECONDS)
    return [after - earlier for after, earlier in zip(read(target), before)]


def watch_sampled(target, command):
    held = read(target)[-1]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as sampler:
        try:
            wait_until(lambda: read(target)[-1] > held + 5, "sampling has begun")
            time.sleep(SETTLING_SECONDS)
            return watch(target)
        finally:
            sampler.send_signal(signal.SIGINT)


def measure(target, samplers, pairs):
    """For each sampler: the slowdown's quartiles, the share of time stopped, and stops a second.
    A window without the sampler follows each one with it, and the samplers take turns, so that
    drift hits all alike."""
    # A shell's background job ignores SIGINT, and the samplers would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    watch(target)
    windows = {name: [] for name in samplers}
    for _ in range(pairs):
        for name, command in samplers.items():
            rounds, seconds, running, queued, held = watch_sampled(target, command)
            free_rounds, free_seconds, *_ = watch(target)
            windows[name].append((1 - (rounds / seconds) / (free_rounds / free_seconds),
                                  1 - (running + queued) / seconds, held / seconds))
    results = {}
    for name, each in windows.items():
        slowdowns, stopped, holds = zip(*each)
        results[name] = (statistics.quantiles(slowdowns), statistics.fmean(stopped),
                         round(statistics.median(holds)))
    return results


def busy(start, language, *arguments):
    return start(*INTERPRETERS[language], HERE / f"busy.{language}", *arguments)


def our_sampler(target, output):
    return [PROGRAM, "--rate", RATE, "--format", "folded", "-o", output, str(target.pid)]


def main():
    pairs = int(sys.argv[1]) if sys.argv[1:] else 81
    table("Target", "Sampler", "Less work (quartiles)", "Time stopped", "Stops a second", "Goal")
    is_missed = False
    for title, goal, language, *arguments in SCENES:
        with targets() as start:
            target = busy(start, language, *arguments)
            pid, output = str(target.pid), start.directory / "output"
            samplers = {"pyperlstack": our_sampler(target, output)}
            if not arguments:
                samplers["a bare stop"] = [compiler.build("bench/bare_stop.c", "-O2"), RATE, pid]
            if title == "Python":
                samplers["py-spy record --native"] = [
                    peer("py-spy"), "record", "--native", "--rate", RATE, "--format", "raw",
                    "--output", start.directory / "theirs", "--pid", pid]
            results = measure(target, samplers, pairs)
            assert "work" in output.read_text()
        for name, ((low, median, high), stopped, holds) in results.items():
            row(title, name, f"{median:.1%} ({low:.1%} to {high:.1%})", f"{stopped:.1%}", holds,
                f"{goal:.0%}" if name == "pyperlstack" else "")
            is_missed |= name == "pyperlstack" and median >= goal
    print(f"\nMedians of {pairs} pairs of windows.")
    return is_missed


if __name__ == "__main__":
    sys.exit(main())

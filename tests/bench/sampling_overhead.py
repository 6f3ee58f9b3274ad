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
GOAL = 0.02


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
    """The median slowdown for each. A window without the sampler follows each one with it, and the
    samplers take turns, so that drift hits all alike."""
    results = {name: [] for name in samplers}
    for _ in range(pairs):
        for name, command in samplers.items():
            rounds, seconds, running, queued, held = watch_sampled(target, command)
            free_rounds, free_seconds, *_ = watch(target)
            results[name].append((1 - (rounds / seconds) / (free_rounds / free_seconds),
                                  1 - (running + queued) / seconds, held / seconds))
    for name, windows in results.items():
        slowdowns, stopped, holds = zip(*windows)
        low, results[name], high = statistics.quantiles(slowdowns)
        row(Path(target.process.args[0]).name, name,
            f"{results[name]:.1%} ({low:.1%} to {high:.1%})", f"{statistics.fmean(stopped):.1%}",
            round(statistics.median(holds)))
    return results


def main():
    pairs = int(sys.argv[1]) if sys.argv[1:] else 81
    # A shell's background job ignores SIGINT, and the samplers would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    table("Target", "Sampler", "Less work (quartiles)", "Time stopped", "Stops a second")
    worst = 0
    for language, interpreter in INTERPRETERS.items():
        with targets() as start:
            target = start(*interpreter, HERE / f"busy.{language}")
            watch(target)
            pid, output = str(target.pid), start.directory / "output"
            samplers = {
                "pyperlstack": [PROGRAM, "--rate", RATE, "--format", "folded", "-o", output, pid],
                "a bare stop": [compiler.build("bench/bare_stop.c", "-O2"), RATE, pid],
            }
            if language == "py":
                samplers["py-spy record --native"] = [
                    peer("py-spy"), "record", "--native", "--rate", RATE, "--format", "raw",
                    "--output", start.directory / "theirs", "--pid", pid]
            worst = max(worst, measure(target, samplers, pairs)["pyperlstack"])
            assert "work" in output.read_text()
    print(f"\nMedians of {pairs} pairs of windows. The goal is under {GOAL:.0%} less work.")
    return worst >= GOAL


if __name__ == "__main__":
    sys.exit(main())

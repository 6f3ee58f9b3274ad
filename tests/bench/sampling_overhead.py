#!/usr/bin/python3
"""How much sampling at 97 Hz slows a busy Python, Perl and Node, beside py-spy record --native.

Usage: tests/bench/sampling_overhead.py [PAIRS]
"""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import peer

from aggregate.scenes import HERE, INTERPRETERS
from harness.target import Target, wait_until
from harness.tool import PROGRAM

RATE = "97"
WINDOW_SECONDS = 0.5
SETTLING_SECONDS = 0.2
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


def measure(label, target, command, pairs):
    """Short windows with and without the sampler take turns, so that drift hits both alike."""
    slowdowns, stopped, holds = [], [], []
    for _ in range(pairs):
        free_rounds, free_seconds, *_ = watch(target)
        rounds, seconds, running, queued, held = watch_sampled(target, command)
        slowdowns.append(1 - (rounds / seconds) / (free_rounds / free_seconds))
        stopped.append(1 - (running + queued) / seconds)
        holds.append(held / seconds)
    low, slowdown, high = statistics.quantiles(slowdowns)
    print(f"{label:18} {slowdown:8.1%}  {low:6.1%} to {high:6.1%} {statistics.median(stopped):9.1%}"
          f" {statistics.median(holds):8.0f}", flush=True)
    return slowdown


def main():
    pairs = int(sys.argv[1]) if sys.argv[1:] else 15
    print(f"load average {os.getloadavg()[0]:.1f}; medians of {pairs} pairs of windows\n"
          f"{'':18} less work         quartiles   stopped  stops/s")
    worst = 0
    with tempfile.TemporaryDirectory() as scratch:
        output = f"{scratch}/output"
        for language, interpreter in INTERPRETERS.items():
            name = Path(interpreter[0]).name
            target = Target([*interpreter, HERE / f"busy.{language}"], scratch)
            try:
                watch(target)
                pid = str(target.pid)
                ours = [PROGRAM, "--rate", RATE, "--format", "folded", "-o", output, pid]
                worst = max(worst, measure(name, target, ours, pairs))
                assert "work" in Path(output).read_text()
                if language == "py":
                    theirs = [peer("py-spy"), "record", "--native", "--rate", RATE,
                              "--format", "raw", "--output", output, "--pid", pid]
                    measure(f"{name}, py-spy", target, theirs, pairs)
            finally:
                target.end()
    print(f"goal: under {GOAL:.0%} less work")
    return worst >= GOAL


if __name__ == "__main__":
    sys.exit(main())

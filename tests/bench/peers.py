#!/usr/bin/python3
"""Runs pyperlstack and its peers in turn on the same targets, and prints medians and ratios."""

import argparse
import json
import mmap
import os
import statistics
import subprocess
import time
from pathlib import Path

import sampling_overhead as sampling
from measuring import in_turn, peak_megabytes, peer, row, table, targets

from harness import compiler
from harness.target import asleep
from harness.tool import PROGRAM, TARGETS
from native.shapes import shape

PERL = """use List::Util 'first'; $| = 1;
sub down { my $n = shift; $n ? first { down($n - 1) } 1 : do { print "{}\\n"; sleep } } down(6)"""
NODE = """function down(n) { return n ? down(n - 1) + 1 : park(); }
function park() { require('fs').writeSync(1, '{}\\n');
                  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); } down(10)"""

PY_SPY_NATIVE = "py-spy dump --native"
STOCK = "stock accessors"
GOALS = {
    "Python, 1 thread": {PY_SPY_NATIVE: 6, "py-spy dump": 2.5},
    "Perl": {"eu-stack": 5},
    "Python, 500 threads": {PY_SPY_NATIVE: 30},
    "Node.js": {"eu-stack": 40},
}
OTHER_PEERS = {
    "Python, 1 thread": ["pystack remote --native", "eu-stack", "gdb", STOCK],
    "Perl": ["gdb", STOCK],
    "Python, 500 threads": ["eu-stack", STOCK],
    "Node.js": [],
}


def python(start, threads, depth=40):
    return asleep(start, "/usr/bin/python3", TARGETS / "bench" / "deep.py", threads, depth)


def peers_for(pid):
    stock = compiler.build("bench/stock_accessors.c", "-O2", "-lunwind-ptrace", "-lunwind-generic")
    return {
        PY_SPY_NATIVE: [peer("py-spy"), "dump", "--native", "--pid", pid],
        "py-spy dump": [peer("py-spy"), "dump", "--pid", pid],
        "pystack remote --native": [peer("pystack"), "remote", "--native", pid],
        "eu-stack": ["eu-stack", "-p", pid],
        "gdb": ["gdb", "-nx", "-batch", "-p", pid, "-ex", "thread apply all bt"],
        STOCK: [stock, pid],
    }


def static_program():
    tree = Path(__file__).resolve().parents[2]
    return subprocess.check_output([tree / "tools" / "build-static", tree / "build-static"],
                                   text=True).strip()


def sleeping_targets(start):
    yield "Python, 1 thread", python(start, 1)
    yield "Perl", asleep(start, "/usr/bin/perl", "-e", PERL)
    yield "Python, 500 threads", python(start, 500)
    yield "Node.js", asleep(start, "node", "-e", NODE)


def longest_gaps(start, threads, rounds):
    """What a spinning Python thread sees of us, of py-spy and of nobody, and what we claim."""
    own_cpu, *other_cpus = sorted(os.sched_getaffinity(0))
    path = start.directory / "gap"
    path.write_bytes(bytes(8))
    target = start("/usr/bin/python3", TARGETS / "bench" / "deep.py", threads, 40, path)
    target.report()
    with path.open("r+b") as file:
        longest = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
    # A tool that merely takes the thread's CPU would look like a pause too.
    os.sched_setaffinity(target.pid, [own_cpu])
    os.sched_setaffinity(0, other_cpus)
    claimed = []

    def gap(command):
        longest[0] = 0
        output = subprocess.check_output(list(map(str, command)))
        time.sleep(0.002)
        seen = longest[0] / 1e6
        if command[0] == PROGRAM:
            claimed.append(json.loads(output)["pause_us"] / 1000)
        return seen

    gaps = in_turn({"ours": [PROGRAM, "--json", target.pid], "none": ["true"],
                    "theirs": peers_for(target.pid)[PY_SPY_NATIVE]}, rounds, gap)
    os.sched_setaffinity(0, [own_cpu, *other_cpus])
    target.end()
    return gaps | {"claimed": statistics.median(claimed)}


def goals(start, rounds):
    def compare(work, name, times, goal):
        ratio = times["theirs"] / times["ours"]
        row(work, name, times["theirs"], times["ours"], ratio, goal,
            "met" if ratio >= goal else "missed")

    table("Work", "Against", "Peer, ms", "pyperlstack, ms", "Ratio", "Goal", "")
    for title, target in sleeping_targets(start):
        for name, goal in GOALS[title].items():
            commands = {"ours": [PROGRAM, target.pid], "theirs": peers_for(target.pid)[name]}
            is_quick = title in ("Python, 1 thread", "Perl")
            compare(title, name, in_turn(commands, rounds * (10 if is_quick else 1)), goal)
        target.end()
    for title, threads, goal in [("The pause, alone", 1, 10),
                                 ("The pause beside 499 sleepers", 500, 100)]:
        compare(title, PY_SPY_NATIVE, longest_gaps(start, threads, rounds), goal)

    target = sampling.busy(start, "py", sampling.SLEEPERS)
    sampler = {"ours": sampling.our_sampler(target, os.devnull)}
    (_, loss, _), _, _ = sampling.measure(target, sampler, rounds * 5)["ours"]
    row(f"Sampling at {sampling.RATE} Hz beside {sampling.SLEEPERS} sleepers", "the target's loss",
        "", "", f"{loss:.1%}", f"{sampling.GOAL_BESIDE_SLEEPERS:.0%}",
        "met" if loss < sampling.GOAL_BESIDE_SLEEPERS else "missed")


def others(start, rounds):
    static = static_program()
    table("Target", "Peer", "Peer, ms", "pyperlstack, ms", "Ratio", "Static build, ms", "Ratio")
    for title, target in sleeping_targets(start):
        for name in OTHER_PEERS[title]:
            times = in_turn({"ours": [PROGRAM, target.pid], "static": [static, target.pid],
                             "theirs": peers_for(target.pid)[name]}, rounds)
            row(title, name, times["theirs"], times["ours"], times["theirs"] / times["ours"],
                times["static"], times["theirs"] / times["static"])
        target.end()
    times = in_turn({"true": ["true"], "ours": [PROGRAM, "--list-plugins"],
                     "static": [static, "--list-plugins"]}, rounds * 5)
    print(f"\nThe floor: {times['true']:.2f} ms to run true; pyperlstack --list-plugins takes "
          f"{times['ours']:.2f} ms, and {times['static']:.2f} ms in the static build.")


def pause(start, rounds):
    table("Spinning Python thread", "Its longest gap, ms", "pause_us, ms", "Left alone, ms")
    for title, threads in [("alone", 1), ("beside 499 sleepers", 500)]:
        gaps = longest_gaps(start, threads, rounds)
        row(title, gaps["ours"], gaps["claimed"], gaps["none"])


def growth(start, rounds):
    table("Target", "ms", "MB", "Ten times as many: ms", "MB", "Time ratio")
    for title, make, size in [
        ("Python, 1 thread", lambda count: python(start, count), 1),
        ("Python, 500 threads", lambda count: python(start, count), 500),
        ("Python, 10,000 deep", lambda count: python(start, 1, count), 10_000),
        ("C, 10,000 deep", lambda count: shape(start, "recursion", count // 2), 10_000),
        ("C, 6,000 mappings", lambda count: shape(start, "mappings", count), 6000),
    ]:
        small, large = make(size), make(size * 10)
        times = in_turn({target: [PROGRAM, target.pid] for target in (small, large)}, rounds)
        row(title, times[small], peak_megabytes(start, small.pid), times[large],
            peak_megabytes(start, large.pid), times[large] / times[small])
        small.end()
        large.end()


def cores(start, rounds):
    table("Core", "Size, MB", "ms", "MB")
    dumps = [shape(start, "memory", size).kernel_core() for size in (100, 10_240)]
    times = in_turn({core: [PROGRAM, core] for core in dumps}, rounds * 5)
    for core in dumps:
        row("C", core.stat().st_size >> 20, times[core], peak_megabytes(start, core))

    core = python(start, 1).kernel_core()
    times = in_turn({"ours": [PROGRAM, core], "theirs": [
        peer("pystack"), "core", "--native", core, "/usr/bin/python3"]}, rounds)
    print(f"\nA Python core: {times['ours']:.3g} ms; pystack core --native {times['theirs']:.0f}"
          f" ms; ratio {times['theirs'] / times['ours']:.0f}.")


def main():
    parts = {part.__name__: part for part in (goals, others, pause, growth, cores)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("parts", nargs="*", default=["goals"], help=", ".join(parts))
    arguments = parser.parse_args()
    for name in arguments.parts:
        with targets() as start:
            parts[name](start, arguments.rounds)


if __name__ == "__main__":
    main()

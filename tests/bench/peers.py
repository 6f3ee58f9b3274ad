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


def python(start, threads, depth=40):
    return asleep(start, "/usr/bin/python3", TARGETS / "bench" / "deep.py", threads, depth)


def peers_for(pid):
    stock = compiler.build("bench/stock_accessors.c", "-O2", "-lunwind-ptrace", "-lunwind-generic")
    return {
        "py-spy dump --native": [peer("py-spy"), "dump", "--native", "--pid", pid],
        "py-spy dump": [peer("py-spy"), "dump", "--pid", pid],
        "pystack remote --native": [peer("pystack"), "remote", "--native", pid],
        "eu-stack": ["eu-stack", "-p", pid],
        "gdb": ["gdb", "-nx", "-batch", "-p", pid, "-ex", "thread apply all bt"],
        "libunwind-ptrace, no names": [stock, pid],
    }


def static_program():
    tree = Path(__file__).resolve().parents[2]
    return subprocess.check_output([tree / "tools" / "build-static", tree / "build-static"],
                                   text=True).strip()


def speed(start, rounds):
    static = static_program()
    native = ["eu-stack", "gdb", "libunwind-ptrace, no names"]
    table("Target", "Peer", "Peer, ms", "pyperlstack, ms", "Ratio", "Static build, ms", "Ratio")
    for title, target, names in [
        ("Python, 1 thread, 40 deep", python(start, 1),
         ["py-spy dump --native", "py-spy dump", "pystack remote --native", *native]),
        ("Python, 500 threads, 40 deep", python(start, 500),
         ["py-spy dump --native", "eu-stack", "libunwind-ptrace, no names"]),
        ("Perl, 30 native frames", asleep(start, "/usr/bin/perl", "-e", PERL), native),
        ("Node", asleep(start, "node", "-e", NODE), native[:1]),
    ]:
        for name in names:
            times = in_turn({"ours": [PROGRAM, target.pid], "static": [static, target.pid],
                             "theirs": peers_for(target.pid)[name]}, rounds)
            row(title, name, times["theirs"], times["ours"], times["theirs"] / times["ours"],
                times["static"], times["theirs"] / times["static"])
    times = in_turn({"true": ["true"], "ours": [PROGRAM, "--list-plugins"],
                     "static": [static, "--list-plugins"]}, rounds * 5)
    print(f"\nThe floor: {times['true']:.2f} ms to run true; pyperlstack --list-plugins takes "
          f"{times['ours']:.2f} ms, and {times['static']:.2f} ms in the static build.")


def pause(start, rounds):
    table("Spinning Python thread", "py-spy dump --native, ms", "pyperlstack, ms", "Ratio",
          "pause_us, ms", "Left alone, ms")
    own_cpu, *other_cpus = sorted(os.sched_getaffinity(0))
    for title, threads in [("alone", 1), ("beside 499 sleepers", 500)]:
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
                        "theirs": peers_for(target.pid)["py-spy dump --native"]}, rounds, gap)
        row(title, gaps["theirs"], gaps["ours"], gaps["theirs"] / gaps["ours"],
            statistics.median(claimed), gaps["none"])
        os.sched_setaffinity(0, [own_cpu, *other_cpus])
        target.end()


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
    parts = {part.__name__: part for part in (speed, pause, growth, cores)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    arguments = parser.parse_args()
    for name in arguments.parts:
        with targets() as start:
            parts[name](start, arguments.rounds)


if __name__ == "__main__":
    main()

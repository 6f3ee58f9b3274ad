#!/usr/bin/env python3
"""Times a snapshot of a spinning Node.js against one of `sleep`, and shows how time and
pause grow with a deep stack and with a one-line bundle of 10 MB."""

import argparse
import ctypes
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from harness.target import Target  # noqa: E402
from harness.tool import PROGRAM  # noqa: E402
from v8.nodes import SCRIPTS, SYSTEM_NODE  # noqa: E402

RUNS = 31
PR_SET_CHILD_SUBREAPER = 36
SAY = f"require({json.dumps(str(SCRIPTS / 'report.js'))}).say({{}})"
SPIN = f"(function spin() {{ {SAY}; for (;;); }})()"
PROGRAMS = {
    "small script": SPIN,
    "900 frames": f"(function down(n) {{ n ? down(n - 1) : {SPIN}; }})(900)",
    "10 MB bundle": f"/*{'x' * 10_000_000}*/{SPIN}",
}


def children():
    return set(map(int, Path("/proc/thread-self/children").read_text().split()))


def measure_once(pid):
    before = children()
    started = time.perf_counter()
    tool = subprocess.Popen([PROGRAM, "--json", str(pid)], stdout=subprocess.PIPE)
    with tool.stdout:
        output = tool.stdout.read()
    _, status, usage = os.wait4(tool.pid, 0)
    elapsed = time.perf_counter() - started
    tool.returncode = os.waitstatus_to_exitcode(status)
    assert tool.returncode == 0
    usages = [usage, *(os.wait4(orphan, 0)[2] for orphan in children() - before)]
    cpu = sum(each.ru_utime + each.ru_stime for each in usages)
    return elapsed * 1000, cpu * 1000, json.loads(output)["pause_us"]


def measure(command, directory):
    """The medians of milliseconds elapsed, milliseconds of CPU time, and microseconds of pause."""
    target = Target(command, directory)
    try:
        target.report()
        runs = [measure_once(target.pid) for _ in range(RUNS)]
    finally:
        target.end()
    return [statistics.median(column) for column in zip(*runs)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nodes", nargs="*", default=[SYSTEM_NODE], metavar="NODE")
    # The tool does not wait for its worker, which would take its CPU time to init.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with tempfile.TemporaryDirectory() as directory:
        _, baseline, _ = measure(["sh", "-c", "echo {}; exec sleep 3600"], directory)
        print(f"sleep: {baseline:.1f} ms of CPU")
        script = os.path.join(directory, "program.js")
        for node in parser.parse_args().nodes:
            print(node)
            for name, text in PROGRAMS.items():
                Path(script).write_text(text)
                elapsed, cpu, pause = measure([node, script], directory)
                print(f"  {name}: {elapsed:.1f} ms, {cpu:.1f} ms of CPU "
                      f"({cpu / baseline:.1f} times sleep), paused {pause:.0f} us")


if __name__ == "__main__":
    main()

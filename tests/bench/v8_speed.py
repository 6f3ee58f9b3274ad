#!/usr/bin/env python3
"""Times a snapshot of a blocked Node.js against one of a blocked `sleep`, and shows how time,
pause and memory grow with a deep stack and with a one-line bundle of 10 MB."""

import argparse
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
PARK = f"require({json.dumps(str(SCRIPTS / 'report.js'))}).park()"
PROGRAMS = {
    "small script": PARK,
    "1,000 frames": f"(function down(n) {{ n ? down(n - 1) : {PARK}; }})(1000)",
    "10 MB bundle": f"/*{'x' * 10_000_000}*/{PARK}",
}


def measure_once(pid):
    started = time.perf_counter()
    output = subprocess.run(["/usr/bin/time", "-f", "%M", PROGRAM, "--json", str(pid)],
                            check=True, capture_output=True)
    elapsed = time.perf_counter() - started
    return elapsed * 1000, json.loads(output.stdout).get("pause_us", 0), int(output.stderr) / 1024


def measure(command, directory):
    """The medians of milliseconds, microseconds of pause, and megabytes resident."""
    target = Target(command, directory)
    try:
        target.report()
        target.wait_blocked()
        runs = [measure_once(target.pid) for _ in range(RUNS)]
    finally:
        target.end()
    return [statistics.median(column) for column in zip(*runs)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nodes", nargs="*", default=[SYSTEM_NODE], metavar="NODE")
    with tempfile.TemporaryDirectory() as directory:
        baseline, _, _ = measure(["sh", "-c", "echo {}; exec sleep 3600"], directory)
        print(f"sleep: {baseline:.1f} ms")
        script = os.path.join(directory, "program.js")
        for node in parser.parse_args().nodes:
            print(node)
            for name, text in PROGRAMS.items():
                Path(script).write_text(text)
                elapsed, pause, memory = measure([node, script], directory)
                print(f"  {name}: {elapsed:.1f} ms ({elapsed / baseline:.1f} times sleep), "
                      f"paused {pause:.0f} us, {memory:.0f} MB")


if __name__ == "__main__":
    main()

#!/usr/bin/python3
"""Groups 1,000 and 10,000 saved snapshots, and fails unless time is linear and memory is small.

Usage: tests/bench/fleet.py
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from aggregate.scenes import saved, start_pool  # noqa: E402
from harness.target import Target  # noqa: E402
from harness.tool import PROGRAM, snapshot  # noqa: E402

FEW, MANY = 1_000, 10_000
WORKERS = 3
# Of the CPU time that a snapshot takes among many to the time that it takes among few.
WORST_RATIO = 1.5
# Of the memory that more snapshots of the same stacks add to the size that they add to the input.
WORST_SHARE = 0.1


def real_snapshot(scratch):
    pool = start_pool(lambda *command: Target(command, scratch), WORKERS)
    try:
        return snapshot(pool.pid)
    finally:
        pool.end()


def write_fleet(path, model, count, distinct):
    """Each process has its own host and addresses, and one of `distinct` main threads."""
    moving = [(frame, int(frame["pc"], 16))
              for thread in model["threads"] for frame in thread["frames"] if "pc" in frame]
    script = next(frame for frame in model["threads"][0]["frames"] if frame["kind"] == "python")
    with path.open("wb") as file:
        for number in range(count):
            for frame, pc in moving:
                frame["pc"] = hex(pc + (number << 12))
            script["line"] = 1 + number % distinct
            file.write(saved(model | {"host": f"node{number}"}))


def measure(scratch, model, count, distinct):
    """CPU seconds, peak bytes of memory and bytes of input."""
    path = Path(scratch) / "fleet.json"
    write_fleet(path, model, count, distinct)
    # A child of ours would start out as large as we are.
    done = subprocess.run(["/usr/bin/time", "-f", "%U %S %M", PROGRAM, "-gj", path],
                          capture_output=True, check=True)
    assert len(json.loads(done.stdout)["groups"]) == distinct + 1
    user, system, kib = map(float, done.stderr.split())
    size = path.stat().st_size
    print(f"{count:6} snapshots, {size / 2**20:4.0f} MiB, {distinct + 1:6} distinct stacks: "
          f"{user + system:5.2f} s of CPU, {kib / 1024:5.1f} MiB", flush=True)
    return user + system, kib * 1024, size


def main():
    with tempfile.TemporaryDirectory() as scratch:
        model = real_snapshot(scratch)
        few, many, _ = (measure(scratch, model, *case)
                        for case in ((FEW, 10), (MANY, 10), (MANY, MANY)))
    ratio = (many[0] / MANY) / (few[0] / FEW)
    share = (many[1] - few[1]) / (many[2] - few[2])
    print(f"time for each snapshot, many against few: {ratio:.2f} (goal: under {WORST_RATIO})\n"
          f"memory added against input added: {share:.3f} (goal: under {WORST_SHARE})")
    return ratio >= WORST_RATIO or share >= WORST_SHARE


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/python3
"""Follows memory through 100,000 samples of a steady program, and fails if samples add to it.

Usage: tests/bench/sampling_memory.py [idle|py|pl|js]

The program is an idle Python with two threads, or a busy Python, Perl or Node.
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from aggregate.sampler import Sampler  # noqa: E402
from aggregate.scenes import HERE, INTERPRETERS, PYTHON  # noqa: E402
from harness.target import Target  # noqa: E402

MARKS = (1_000, 10_000, 50_000, 100_000)
# A busy program is now and then caught at a new instruction, which is remembered. Anything that
# was kept for every sample would take at least this many bytes.
SMALLEST_ALLOCATION = 16


def main():
    choice = sys.argv[1] if sys.argv[1:] else "idle"
    sizes = []
    with tempfile.TemporaryDirectory() as scratch:
        idle = choice == "idle"
        target = Target([PYTHON, HERE / "pool.py", 1] if idle else
                        [*INTERPRETERS[choice], HERE / f"busy.{choice}"], scratch)
        try:
            if not idle:
                target.tell()
            target.report()
            with Sampler("--rate", 10_000, target.pid) as sampler:
                for mark in MARKS:
                    sampler.reach(mark)
                    sizes.append(sampler.memory())
                    print(f"{mark:7} samples: {sizes[-1]:6} KiB", flush=True)
                (result,) = sampler.finish()
        finally:
            target.end()
    growth = (sizes[-1] - sizes[1]) * 1024 / (MARKS[-1] - MARKS[1])
    print(f"{sum(len(thread['stacks']) for thread in result['threads'])} distinct stacks; "
          f"{growth:.1f} bytes a sample after the first {MARKS[1]} "
          f"(goal: under {SMALLEST_ALLOCATION})")
    return growth >= SMALLEST_ALLOCATION


if __name__ == "__main__":
    sys.exit(main())

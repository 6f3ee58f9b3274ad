#!/usr/bin/python3
"""Follows memory through 100,000 samples of a steady program, and fails unless it stays flat.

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
# Of the memory at the last mark to that at the second.
WORST_RATIO = 1.1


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
    ratio = sizes[-1] / sizes[1]
    print(f"{sum(len(thread['stacks']) for thread in result['threads'])} distinct stacks; "
          f"last against second: {ratio:.2f} (goal: under {WORST_RATIO})")
    return ratio >= WORST_RATIO


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Stops a busy Node.js at random and checks every stack against the program's call graph.

Fails unless 99.9% of the stops are complete and none is wrong without saying so.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from v8.nodes import SYSTEM_NODE, script_frames  # noqa: E402
from v8.random_stops import stop_at_random  # noqa: E402

GOAL = 0.999
SHOWN_FAILURES = 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stops", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("nodes", nargs="*", default=[SYSTEM_NODE], metavar="NODE")
    options = parser.parse_args()

    met = True
    for node in options.nodes:
        with tempfile.TemporaryDirectory() as directory:
            tally = stop_at_random(node, directory, options.stops, options.seed)
        print(f"{node}: {tally.complete} complete, {len(tally.flagged)} flagged, "
              f"{len(tally.wrong)} wrong; seen: {dict(tally.seen.most_common())}", flush=True)
        for reason, thread in (tally.wrong + tally.flagged)[:SHOWN_FAILURES]:
            print(" ", reason.strip())
            print("   ", [frame.get("function") for frame in thread["frames"][:12]])
            print("   ", [(frame.get("function"), frame.get("line"), frame.get("tier"))
                          for frame in script_frames(thread)[:6]])
        met &= not tally.wrong and tally.complete >= GOAL * options.stops
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())

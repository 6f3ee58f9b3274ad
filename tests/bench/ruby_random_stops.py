#!/usr/bin/python3
"""Stops a running Ruby of each build at random, and counts the stacks that are wrong."""

import sys
import tempfile

from measuring import stop_options

from ruby.builds import BUILDS, JITS, backtrace
from ruby.random_stops import Oracle, at_each_instruction, at_random, busy, tally, tally_samples


def main():
    parser = stop_options(__doc__)
    parser.add_argument("builds", nargs="*", help="all by default")
    arguments = parser.parse_args()
    failed = False
    for build in BUILDS + JITS:
        if arguments.builds and build.name not in arguments.builds:
            continue
        with tempfile.TemporaryDirectory() as directory, busy(build, directory) as target:
            moments = (at_each_instruction(arguments.stops, target) if arguments.step
                       else at_random(arguments.stops, build.name))
            oracle = Oracle(build, directory)
            verdicts, wrong = (tally_samples(oracle, target, arguments.stops) if arguments.sample
                               else tally(oracle, target, moments))
        print(f"{build.name}:", ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in
                                          ("exact", "marked", "wrong", "cut short")), flush=True)
        for thread in wrong[:5]:
            print("   ", [(label, line) for label, _, line in backtrace(build, thread)])
        failed |= bool(wrong)
    return failed


if __name__ == "__main__":
    sys.exit(main())

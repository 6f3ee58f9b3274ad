#!/usr/bin/python3
"""Stops a running JVM of each release at random, and counts the stacks that are wrong."""

import re
import sys
import tempfile
from pathlib import Path

from measuring import row, stop_options, table

from jvm.jdks import JDKS
from jvm.random_stops import at_each_instruction, at_random, busy, samples, stacks_at, tally

VERDICTS = ["exact", "approximate", "searched", "cut short", "wrong"]


def main():
    parser = stop_options(__doc__)
    parser.add_argument("--option", action="append", default=[], help="for the JVM")
    parser.add_argument("releases", nargs="*", type=int, help="all by default")
    arguments = parser.parse_args()
    table("Java", *map(str.capitalize, VERDICTS), "In the interpreter", "Collections")
    failed = False
    for jdk in JDKS:
        if arguments.releases and jdk.release not in arguments.releases:
            continue
        log = "-Xlog:gc:gc.log" if jdk.release > 8 else "-Xloggc:gc.log"
        with (tempfile.TemporaryDirectory() as directory,
              busy(jdk.with_options("logged", log, *arguments.option), directory) as target):
            moments = at_each_instruction if arguments.step else at_random
            counts, wrong = tally(
                samples(target, arguments.stops) if arguments.sample else
                stacks_at(target, moments(arguments.stops, jdk.name, target)))
            collections = len(re.findall("->", Path(directory, "gc.log").read_text()))
        row(jdk.release, *(counts[name] for name in [*VERDICTS, "interpreted"]), collections)
        for stack in wrong[:5]:
            print("   ", *("{function}:{line}".format_map({"function": "?", "line": ""} | frame)
                           for frame in stack["frames"]))
        failed |= bool(wrong)
    return failed


if __name__ == "__main__":
    sys.exit(main())

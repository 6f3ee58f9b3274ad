#!/usr/bin/python3
"""watch_gallery.py hangs|healthy [PATTERN]: plays scenes of the gallery to --watch.

Each hang that --check counts is to be reported, and once. A healthy service is to be neither
reported nor stopped. PATTERN is a regular expression for the scenes' names; without it, every
fourth scene is played.
"""

import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import row, table

from catching.setting import stops_made_by
from gallery.scene import scenes
from harness.tool import PROGRAM, run

SIDE_BY_SIDE = 5
SECONDS = 7


def watch(scene):
    """The findings that were reported, and how often a thread was stopped."""
    findings = []
    with tempfile.TemporaryDirectory() as directory, scene.playing(directory) as (_, pid):

        def watching(before):
            result = run(*before[1:], PROGRAM, "--watch", "--tree", "--json", "--duration", SECONDS,
                         *scene.options, pid, program=before[0], status=None)
            findings.extend(each for report in result.snapshots for each in report["findings"])

        return findings, stops_made_by(Path(directory), watching)


def fault_of_hang(scene):
    findings, _ = watch(scene)
    causes = [finding["cause"] for finding in findings]
    if not set(causes) & set(scene.value("cause").split("|")):
        return f"missed; it reported {causes}"
    return len({finding["message"] for finding in findings}) < len(findings) and "repeated"


def fault_of_healthy(scene):
    findings, stops = watch(scene)
    return findings[0]["message"] if findings else stops and "stopped"


def main(kind, pattern=None):
    played = [scene for scene in scenes(kind) if kind == "healthy" or
              not {"waiting", "idle"} & set(scene.value("verdict").split("|"))]
    played = [scene for scene in played if re.search(pattern, scene.name)] if pattern \
        else played[::4]
    with ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
        faults = list(pool.map(fault_of_healthy if kind == "healthy" else fault_of_hang, played))
    table("Scene", "Fault")
    for scene, fault in zip(played, faults):
        if fault:
            row(scene.name, fault)
    print(f"\n{sum(not fault for fault in faults)} of {len(played)} were without fault")


if __name__ == "__main__":
    if sys.argv[1:2] not in (["hangs"], ["healthy"]):
        sys.exit(__doc__)
    main(*sys.argv[1:])

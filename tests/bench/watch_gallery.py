#!/usr/bin/python3
"""watch_gallery.py [PATTERN]: does --watch report each hang of the gallery that --check counts?

Its first look stops nothing, so it sees less than a plain snapshot. Without a pattern, which
is a regular expression for the scenes' names, every fourth scene is played.
"""

import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

from measuring import row, table

from gallery.scene import scenes
from harness.tool import run

SIDE_BY_SIDE = 5
SECONDS = 6


def play(scene):
    with tempfile.TemporaryDirectory() as directory, scene.playing(directory) as (_, pid):
        reports = run("--watch", "--json", "--duration", SECONDS, *scene.options, pid,
                      status=None).snapshots
    causes = [finding["cause"] for report in reports for finding in report["findings"]]
    messages = [finding["message"] for report in reports for finding in report["findings"]]
    if not set(causes) & set(scene.value("cause").split("|")):
        return f"missed; it reported {causes}"
    return "repeated" if len(set(messages)) < len(messages) else None


def main():
    hangs = [scene for scene in scenes("hangs")
             if not {"waiting", "idle"} & set(scene.value("verdict").split("|"))]
    hangs = [scene for scene in hangs if re.search(sys.argv[1], scene.name)] if sys.argv[1:] \
        else hangs[::4]
    with ThreadPoolExecutor(SIDE_BY_SIDE) as pool:
        faults = [(scene.name, fault) for scene, fault in zip(hangs, pool.map(play, hangs)) if fault]
    table("Scene", "Fault")
    for fault in faults:
        row(*fault)
    print(f"\n{len(hangs) - len(faults)} of {len(hangs)} were reported, and once")


if __name__ == "__main__":
    main()

"""Stops busy.js at random and holds each stack against the text of workload.js."""

import random
import re
import time
from collections import Counter
from dataclasses import dataclass, field

from harness.target import Target
from harness.tool import functions_of, run, thread_of
from v8.nodes import SCRIPTS, script_frames

WORKLOAD = SCRIPTS / "workload.js"
LINES = WORKLOAD.read_text().split("\n")
LONGEST_DELAY = 0.004


def line_ranges():
    ranges = {}
    for number, line in enumerate(LINES, 1):
        if declared := re.match(r"function (\w+)", line):
            name, first = declared[1], number
        elif line == "}":
            ranges[name] = range(first, number + 1)
    return ranges


RANGES = line_ranges()
BODIES = {name: "\n".join(LINES[lines[0]:lines[-1]]) for name, lines in RANGES.items()}
CALLBACKS = {"forEach": "accumulate", "sort": "byDistance"}


def called_name(frame):
    return frame["function"].split(".")[-1]


def fault_in_call(callee, caller):
    """Why the caller cannot be calling the callee, or None."""
    name = called_name(callee)
    if "file" not in caller:
        builtin = called_name(caller)
        return None if CALLBACKS.get(builtin) == name or "file" not in callee else (
            f"{builtin} does not call {name}")
    if "file" not in callee and name == "random":
        name = "*"  # as the valueOf of an operand
    if caller.get("approximate"):
        return None if name in BODIES[caller["function"]] else f"{caller} never calls {name}"
    text = LINES[caller["line"] - 1][caller["column"] - 1:]
    return None if text.removeprefix("new ").startswith(name) else f"{caller} is no call of {name}"


def fault_in_stack(thread):
    """Why the stack cannot be right, or None."""
    frames = script_frames(thread)
    names = [frame.get("function") for frame in frames]
    if "forever" not in names or "__libc_start_main" not in functions_of(thread):
        return "it does not reach the start of the program"
    frames = frames[:names.index("forever")]
    if not any(frame.get("file") == str(WORKLOAD) and frame["function"] != "<anonymous>"
               for frame in frames):
        return None
    if frames[-1]["function"] != "work":
        return "forever() does not call work()"
    for frame in frames:
        if "file" in frame and frame.get("line") not in RANGES.get(frame["function"], ()):
            return f"{frame} lies outside its function"
    for callee, caller in zip(frames, frames[1:]):
        if fault := fault_in_call(callee, caller):
            return fault
    return None


@dataclass
class Tally:
    complete: int = 0
    flagged: list = field(default_factory=list)
    wrong: list = field(default_factory=list)
    seen: Counter = field(default_factory=Counter)

    def add(self, result, thread):
        frames = script_frames(thread)
        if result.status != 0:
            self.flagged.append((result.stderr, thread))
        elif fault := fault_in_stack(thread):
            self.wrong.append((fault, thread))
        else:
            self.complete += 1
            self.seen.update({frame.get("tier") for frame in frames if frame["function"] in RANGES})
            self.seen.update(thread.get("flags", []))
            self.seen["inlined"] += any(frame.get("inlined") for frame in frames)
            self.seen["approximate"] += any(frame.get("approximate") for frame in frames)


def stop_at_random(node, directory, stops, seed):
    delays = random.Random(seed)
    tally = Tally()
    target = Target([node, SCRIPTS / "busy.js", seed], directory)
    try:
        target.report()
        for _ in range(stops):
            time.sleep(delays.uniform(0, LONGEST_DELAY))
            result = run("--json", f"{target.pid}/{target.pid}", status=None)
            tally.add(result, thread_of(result.snapshots[0], target.pid))
    finally:
        target.end()
    return tally

"""Judges the stacks of a running Busy.java by its text: each caller's line must call its callee."""

import collections
import contextlib
import os
import random
import re
import signal
import time
from pathlib import Path

from harness.stepping import LIBC, PTRACE_DETACH, PTRACE_SEIZE, PTRACE_SINGLESTEP
from harness.target import wait_until
from harness.tool import frames_of, run
from jvm.jdks import SOURCES, bridge

SOURCE = ["", *(SOURCES / "Busy.java").read_text().split("\n")]
WAIT_FOR_THREADS = 0x40000000
# What the JVM calls for a line that does not say so: to load, link, unbox and throw.
IMPLIED = re.compile(r"\.(loadClass|<clinit>|checkPackageAccess|findNative|addClass|intValue)$|"
                     r"^java\.lang\.invoke\.|(Exception|Error)\.<init>$")


def name_of(frame):
    *owner, name = re.split(r"[.$]", frame["function"])
    return owner[-1] if name == "<init>" else name


def is_own(frame):
    return frame.get("file") == "Busy.java"


def lies_in_its_method(frame):
    """By the nearest heading above it. What is no method's belongs to a constructor."""
    headings = (re.match(r" +(?:[\w<?>]+ )+(\w+)\(.*\{$", line)
                for line in SOURCE[frame.get("line", 0)::-1] if " new " not in line)
    return ("<" in frame["function"] or "access$" in frame["function"] or
            next((match[1] for match in headings if match), None) == name_of(frame))


def may_call(caller, callee):
    if caller["function"] == "Bridge.callBack":
        return callee["function"] == "Busy$Work$1.run" or IMPLIED.search(callee["function"])
    if not is_own(caller):
        return not is_own(callee) or "<" in callee["function"] or IMPLIED.search(callee["function"])
    name = name_of(callee)
    return (re.search(rf"\b{re.escape(name)}\(", SOURCE[caller.get("line", 0)]) and
            not SOURCE[caller["line"]].endswith(") {") or
            callee["function"].endswith("<init>") and ("<" in caller["function"] or "Loader" in name
                                                       or "new " in SOURCE[caller["line"]]) or
            IMPLIED.search(callee["function"]))


def judge(thread):
    """"exact", "approximate", "searched", "cut short" or "wrong"."""
    frames = frames_of(thread, "java")
    is_cut = "truncated" in thread or "torn" in thread.get("flags", [])
    sure = [frame for frame in frames if "search" not in frame.get("detail", "")]
    shown = [frame for frame in sure if not frame.get("internal")]
    is_right = (all(lies_in_its_method(frame) for frame in shown if is_own(frame)) and
                all(map(may_call, shown[1:], shown)) and
                (is_cut or [frame["function"] for frame in frames[-1:]] == ["Busy.main"]))
    return ("wrong" if not is_right else "cut short" if is_cut else
            "searched" if sure != frames else
            "approximate" if any(frame.get("approximate") for frame in frames) else "exact")


@contextlib.contextmanager
def busy(jdk, directory):
    with jdk.with_options("busy", bridge()).running(directory, "Busy") as target:
        target.tid = target.report()["tid"]
        wait_until(lambda: "Work.round" in run(f"{target.pid}/{target.tid}", status=None).stdout,
                   "it is at work")
        yield target


def stop(target):
    def is_stopped():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            return all(target.state(tid) == "T" for tid in target.tids())

    target.process.send_signal(signal.SIGSTOP)
    wait_until(is_stopped, "it has stopped")


def at_random(count, seed, target):
    """Job stops, so that the tool cannot try again at a better moment."""
    generator = random.Random(seed)
    for _ in range(count):
        time.sleep(generator.uniform(0, 0.01))
        yield stop(target)
        target.process.send_signal(signal.SIGCONT)


def step(target):
    """One instruction on. A fault is not delivered, so then it stays where it is."""
    for request in PTRACE_SEIZE, PTRACE_SINGLESTEP, PTRACE_DETACH:
        assert LIBC.ptrace(request, target.tid, None, None) == 0
        if request != PTRACE_DETACH:
            os.waitpid(target.tid, WAIT_FOR_THREADS)
    wait_until(lambda: target.state(target.tid) == "T", "it has stopped")


def at_each_instruction(count, seed, target, run_length=50):
    """Runs of consecutive instructions, for the states that last only one."""
    moments = 0
    for _ in at_random(count, seed, target):
        place = Path(f"/proc/{target.tid}/syscall")
        for _ in range(run_length):
            # A call might not return while the other threads are stopped.
            if not place.read_text().startswith("-1 ") or is_before_call(target, place):
                break
            yield step(target)
            moments += 1
            if moments == count:
                return


def is_before_call(target, place):
    with open(f"/proc/{target.pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), 2, int(place.read_text().split()[-1], 16)) == b"\x0f\x05"


def tally(stacks):
    """Counts the verdicts and the tiers of innermost frames, and gives the wrong stacks."""
    counts, wrong = collections.Counter(), []
    for stack in stacks:
        verdict = judge(stack)
        counts[verdict] += stack.get("count", 1)
        for frame in frames_of(stack, "java")[:1]:
            counts[frame["tier"]] += stack.get("count", 1)
        wrong += [stack] * (verdict == "wrong")
    return counts, wrong


def stacks_at(target, moments):
    for _ in moments:
        (process,) = run("--json", "--no-follow", f"{target.pid}/{target.tid}",
                         status=None).snapshots
        yield from process["threads"]


def samples(target, count):
    """Of the live process, with what the plugin keeps from one to the next."""
    def unless_torn():
        """Once in a long while the thread is not stopped. Which stack that gave is not said."""
        (process,) = run("--json", "--samples", count, "--rate", 500, f"{target.pid}/{target.tid}",
                         status=None).snapshots
        return all(each["code"] != "stack-torn" for each in process.get("warnings", [])) and process

    return wait_until(unless_torn, "each sample has stopped the thread")["threads"][0]["stacks"]

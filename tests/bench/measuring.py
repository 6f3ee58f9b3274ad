"""What the benchmarks share: the peers, targets that end by themselves, and timing."""

import argparse
import contextlib
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from harness.runtimes import CACHE  # noqa: E402
from harness.target import Target, wait_until  # noqa: E402
from harness.tool import PROGRAM, environment  # noqa: E402


def peer(name):
    """py-spy or pystack, from conda-forge."""
    prefix = CACHE / "peers"
    if not (prefix / "bin" / name).exists():
        subprocess.run(["micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
                        "--override-channels", "--channel", "conda-forge", "py-spy", "pystack"],
                       check=True)
    return prefix / "bin" / name


@contextlib.contextmanager
def targets():
    """Gives the tests' `start` function."""
    with tempfile.TemporaryDirectory() as directory, contextlib.ExitStack() as stack:

        def start(*command, **options):
            target = Target(command, directory, **options)
            stack.callback(target.end)
            return target

        start.directory = Path(directory)
        yield start


def milliseconds(command):
    words = list(map(str, command))
    variables = environment()
    silence = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
    started = time.perf_counter()
    _, status = os.waitpid(os.posix_spawnp(words[0], words, variables, file_actions=silence), 0)
    elapsed = time.perf_counter() - started
    assert status == 0, f"{' '.join(words)} failed"
    return elapsed * 1000


def in_turn(commands, rounds, measure=milliseconds):
    """The median for each named command. They take turns, so that all meet the same load, and in
    every order, since each leaves the CPU's caches to the next."""
    results = {name: [] for name in commands}
    for order in itertools.islice(itertools.cycle(itertools.permutations(commands)), rounds + 1):
        for name in order:
            results[name].append(measure(commands[name]))
    return {name: statistics.median(values[1:]) for name, values in results.items()}


def peak_megabytes(start, operand):
    """The tool's and its worker's peaks added up, so that what they share counts twice."""
    tool = start(PROGRAM, "-o", os.devnull, operand, "-")
    wait_until(lambda: "pipe" in Path(f"/proc/{tool.pid}/wchan").read_text(), "the tool is done")
    worker = int(Path(f"/proc/{tool.pid}/task/{tool.pid}/children").read_text())
    total = sum(int(tool.status(pid)["VmHWM"].split()[0]) for pid in (tool.pid, worker)) / 1024
    tool.end()
    return total


def stop_options(description):
    """Those of a benchmark that stops a running program, and checks its stacks."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--stops", type=int, default=1000)
    manner = parser.add_mutually_exclusive_group()
    manner.add_argument("--step", action="store_true", help="stop at consecutive instructions")
    manner.add_argument("--sample", action="store_true", help="take all in one run of --samples")
    return parser


def table(*headings):
    print("\n| " + " | ".join(headings) + " |\n|" + " --- |" * len(headings))


def row(*cells):
    texts = (f"{cell:.3g}" if isinstance(cell, float) and cell < 100 else
             f"{cell:.0f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(texts) + " |", flush=True)

"""What the tests of --after, --watch, --name, --cgroup and --all share."""

import contextlib
import os
import subprocess
import uuid
from pathlib import Path

import pytest

from harness.target import wait_until
from harness.tool import PATIENCE, PROGRAM, TARGETS, Result, environment, run

SCRIPTS = TARGETS / "catching"
PYTHON = "/usr/bin/python3"
WORKER = [PYTHON, SCRIPTS / "worker.py"]
NEVER = 100000


def causes(process):
    return [finding["cause"] for finding in process.get("findings", [])]


def tids_in(finding):
    return sorted(party["tid"] for party in finding["parties"])


def children_of(pid):
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


def threads_of(pid):
    return list(map(int, os.listdir(f"/proc/{pid}/task")))


class Overdue:
    """A run of --after whose time is up. The report waits at a FIFO until the test reads it."""

    def __init__(self, start, *arguments, program=PROGRAM, **options):
        self.fifo = start.directory / "report"
        self.errors = start.directory / "errors"
        os.mkfifo(self.fifo)
        with self.errors.open("w") as errors:
            self.tool = start(program, "--after", 0.01, "--timeout", PATIENCE, "-o", self.fifo,
                              *arguments, stderr=errors, env=environment(), **options)

    def finish(self):
        report = subprocess.run(["cat", self.fifo], capture_output=True, timeout=PATIENCE).stdout
        return Result(self.tool.process.wait(PATIENCE), report.decode(errors="replace"),
                      self.errors.read_text()).check(124)


class Machine:
    """A pid namespace with a /proc of its own, in which --all meets only what the test starts."""

    def __init__(self, start):
        self._start = start
        outer = start("unshare", "--pid", "--fork", "--kill-child", "--mount-proc",
                      "sh", "-c", "echo {}; read line")
        outer.report()
        (init,) = children_of(outer.pid)
        self.entering = ["nsenter", "--target", init, "--pid", "--mount", f"--wd={start.directory}"]

    def start(self, *command, **options):
        return self._start(*self.entering, *command, **options)

    def worker(self, *words):
        """Its `inner` is the pid that it has in the namespace, and `outer` the one here."""
        target = self.start(*WORKER, *words)
        target.inner = target.report()["pid"]
        (target.outer,) = children_of(target.pid)
        if not {"spin", "work"} & set(words):
            target.wait_blocked(*threads_of(target.outer))
        return target

    def run(self, *arguments, program=PROGRAM, before=(), **options):
        return run(*self.entering[1:], *before, program, *arguments, program="nsenter", **options)


def stops_made_by(directory, running):
    """How often the tool has seized a thread. `running` gets the words to put before the tool."""
    log = directory / "ptrace.log"
    running(["strace", "-f", "-qq", "--seccomp-bpf", "-e", "trace=ptrace", "-o", log,
             "-E", "ASAN_OPTIONS=detect_leaks=0"])
    return log.read_text().count("PTRACE_SEIZE")


@contextlib.contextmanager
def control_group():
    """Gives the directory of a new one, which has a group `inner` below it."""
    for top in "/sys/fs/cgroup", "/sys/fs/cgroup/unified", "/sys/fs/cgroup/pids":
        if os.access(f"{top}/cgroup.procs", os.W_OK):
            break
    else:
        pytest.skip("this user cannot create a cgroup")
    group = Path(top) / f"pyperlstack-{uuid.uuid4()}"
    (group / "inner").mkdir(parents=True)

    def is_removed(directory):
        for pid in (directory / "cgroup.procs").read_text().split():
            with contextlib.suppress(ProcessLookupError):
                (group.parent / "cgroup.procs").write_text(pid)
        with contextlib.suppress(OSError):
            directory.rmdir()
        return not directory.exists()

    try:
        yield group
    finally:
        wait_until(lambda: is_removed(group / "inner"), "the inner group is removed")
        wait_until(lambda: is_removed(group), "the group is removed")

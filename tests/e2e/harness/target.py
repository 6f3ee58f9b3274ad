"""Starts, observes and ends the processes that the tests inspect.

A target says that it is ready by printing a line of JSON, usually its own account of its stack.
"""

import contextlib
import ctypes
import json
import os
import re
import resource
import select
import signal
import subprocess
import time
from pathlib import Path

from harness.tool import PATIENCE


def wait_until(condition, what):
    """Polls for a state that the kernel offers no event for."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.002)
    return value


def kernel_writes_cores_here():
    """Whether a dying process leaves its core in its working directory."""
    pattern = Path("/proc/sys/kernel/core_pattern").read_text()
    allowed = resource.getrlimit(resource.RLIMIT_CORE)[1] == resource.RLIM_INFINITY
    return allowed and pattern.startswith("core") and "/" not in pattern


def is_at_rest(tid, state):
    """A thread in state D is mostly reading from a slow disk, and will go on. Not so in vfork()."""
    return state == "S" or (state == "D" and
                            re.search("clone|fork", Path(f"/proc/{tid}/wchan").read_text()))


def allow_any_tracer():
    """Under Yama the tool, which is no ancestor of the target, needs its consent."""
    pr_set_ptracer, anyone = 0x59616D61, ctypes.c_ulong(-1)
    ctypes.CDLL(None).prctl(pr_set_ptracer, anyone, 0, 0, 0)


class Target:
    """A process in a session of its own, working in `directory`."""

    def __init__(self, command, directory, **options):
        self.directory = Path(directory)
        options.setdefault("preexec_fn", allow_any_tracer)
        self.process = subprocess.Popen(
            [os.fspath(word) if isinstance(word, (Path, bytes)) else str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            cwd=directory,
            start_new_session=True,
            **options,
        )
        self.pid = self.process.pid
        self._unread = b""

    def report(self):
        """The next line that it prints, parsed as JSON."""
        while b"\n" not in self._unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "target is silent"
            chunk = self.process.stdout.read(1 << 16)
            assert chunk, f"target ended early with status {self.process.wait()}"
            self._unread += chunk
        line, self._unread = self._unread.split(b"\n", 1)
        return json.loads(line)

    def has_report(self):
        return bool(self._unread or select.select([self.process.stdout], [], [], 0)[0])

    def rest(self):
        """All that it prints from here to its end."""
        return self._unread + self.process.stdout.read()

    def tell(self, line=""):
        self.process.stdin.write(f"{line}\n".encode())

    def tids(self):
        """Oldest first, which is not lowest first once the kernel's ids have wrapped around."""
        return list(map(int, os.listdir(f"/proc/{self.pid}/task")))

    def status(self, tid=None):
        """The fields of /proc/TID/status."""
        text = Path(f"/proc/{tid or self.pid}/status").read_text(errors="replace")
        return {key: value.strip() for key, _, value in
                (line.partition(":") for line in text.split("\n"))}

    def state(self, tid=None):
        return self.status(tid)["State"][0]

    def wait_blocked(self, *tids):
        """Waits until the threads (by default the main one) all sleep and stay asleep.

        A snapshot wakes each sleeper that it stops, so wait again before the next look.
        """

        def observe():
            statuses = [self.status(tid) for tid in tids or [self.pid]]
            if all(is_at_rest(status["Pid"], status["State"][0]) for status in statuses):
                return [status["voluntary_ctxt_switches"] for status in statuses]
            return None

        def settled():
            before = observe()
            time.sleep(0.01)
            return before is not None and before == observe()

        wait_until(settled, "the target blocks")

    def wait_all_blocked(self, *pids):
        """Likewise for all threads of the processes, though some start or end meanwhile."""

        def threads():
            return {tid for pid in pids or [self.pid] for tid in os.listdir(f"/proc/{pid}/task")}

        def settled():
            tids = threads()
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                self.wait_blocked(*tids)
                return tids == threads()

        wait_until(settled, "its threads stay the same")

    def gcore(self, descendant=None):
        """Dumps it, or a descendant, with gdb and lets it run on."""
        path = self.directory / f"gcore.{self.pid}"
        subprocess.run(
            ["gdb", "-nx", "-batch", "--readnever", "-iex", "set auto-load off",
             "-iex", "set debuginfod enabled off", "-p", str(descendant or self.pid),
             "-ex", f"gcore {path}"],
            check=True, capture_output=True, timeout=PATIENCE,
        )
        return path

    def kernel_core(self, fatal=signal.SIGABRT):
        """Ends it with a core dump; where the system sends those elsewhere, gcore stands in."""
        if not kernel_writes_cores_here():
            return self.gcore()
        return self.crash_core(lambda: self.process.send_signal(fatal))

    def crash_core(self, provoke):
        """The kernel's core of the crash that `provoke` brings about."""
        resource.prlimit(self.pid, resource.RLIMIT_CORE, (resource.RLIM_INFINITY,) * 2)
        before = set(self.directory.glob("core*"))
        provoke()
        wait_until(lambda: os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT),
                   "it has died")
        self._reap()
        (core,) = set(self.directory.glob("core*")) - before
        return core.rename(self.directory / f"kernel-core.{self.pid}")

    def operand(self, source):
        """What to give the tool to inspect it "live", as a "kernel" core or as a "gcore"."""
        return {"live": lambda: self.pid, "kernel": self.kernel_core, "gcore": self.gcore}[source]()

    def _reap(self):
        # Its group goes first, since once the leader is reaped its id may be anybody's.
        if self.process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        self.process.wait()

    def end(self):
        self._reap()
        self.process.stdin.close()
        self.process.stdout.close()
        for dump in ("gcore", "kernel-core"):
            (self.directory / f"{dump}.{self.pid}").unlink(missing_ok=True)


def asleep(start, *command):
    """A target that has reported once, and whose threads all sleep."""
    target = start(*command)
    target.report()
    target.wait_all_blocked()
    return target

"""Takes a target to a chosen instruction, and leaves it there in a job stop."""

import ctypes
import os
import signal
import subprocess

from harness.target import wait_until
from harness.tool import PATIENCE

PTRACE_SINGLESTEP, PTRACE_DETACH, PTRACE_SEIZE = 9, 17, 0x4206
PTRACE_O_TRACECLONE, WAIT_FOR_THREADS_TOO = 8, 0x40000000
LIBC = ctypes.CDLL(None, use_errno=True)


def ptrace(request, tid, data=0):
    assert LIBC.ptrace(request, tid, None, ctypes.c_long(data)) == 0, \
        os.strerror(ctypes.get_errno())


def stop_after(target, *gdb_commands):
    commands = [*gdb_commands, "queue-signal SIGSTOP", "detach"]
    subprocess.run(["gdb", "-nx", "-batch", "--readnever", "-iex", "set auto-load off",
                    "-iex", "set debuginfod enabled off", "-p", str(target.pid),
                    *(word for command in commands for word in ("-ex", command))],
                   check=True, capture_output=True, timeout=PATIENCE)
    wait_until(lambda: target.state() == "T", "it has stopped")


def step(target):
    """One instruction on from a job stop, to which the kernel returns a thread that is let go."""
    for request in PTRACE_SEIZE, PTRACE_SINGLESTEP, PTRACE_DETACH:
        ptrace(request, target.pid)
        if request == PTRACE_SEIZE:
            os.waitpid(target.pid, 0)
        elif request == PTRACE_SINGLESTEP:
            assert os.WSTOPSIG(os.waitpid(target.pid, 0)[1]) == signal.SIGTRAP
    wait_until(lambda: target.state() == "T", "it has stopped")


def stop_at_birth(target, provoke):
    """The id of the second thread, which `provoke` has the first start, before it has run."""
    ptrace(PTRACE_SEIZE, target.pid, PTRACE_O_TRACECLONE)
    provoke()
    os.waitpid(target.pid, 0)
    _, newborn = target.tids()
    os.waitpid(newborn, WAIT_FOR_THREADS_TOO)
    os.kill(target.pid, signal.SIGSTOP)
    for tid in target.pid, newborn:
        ptrace(PTRACE_DETACH, tid)
        wait_until(lambda: target.state(tid) == "T", "it has stopped")
    return newborn

"""Each error names its cause and a cure."""

import os
import subprocess
from pathlib import Path

import pytest

from harness import compiler, privileges
from harness.target import wait_until
from harness.tool import PROGRAM, run
from native.shapes import copy, hung, program, shape


def test_no_such_process():
    beyond = int(Path("/proc/sys/kernel/pid_max").read_text())
    assert "no such process" in run(beyond, status=2).stderr


def test_zombie(start):
    target = start("true")
    wait_until(lambda: target.state() == "Z", "it has ended")
    message = run(target.pid, status=2).stderr
    assert "zombie" in message and f"the parent, {os.getpid()}" in message


def test_kernel_thread():
    # Refused from its stat file alone; nothing is attached to.
    if not Path("/proc/2/comm").exists() or Path("/proc/2/comm").read_text() != "kthreadd\n":
        pytest.skip("this pid namespace shows no kernel threads")
    assert "[kthreadd] is a kernel thread" in run(2, status=2).stderr


def test_32_bit_process(start):
    try:
        target = start(compiler.build("native/i386.s", "-m32", "-nostdlib", "-static"))
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    target.wait_blocked()
    assert "32-bit process" in run(target.pid, status=2).stderr


@privileges.needs_root
def test_another_users_process(start, public):
    message = run(shape(start, "plain").pid, status=2, program=privileges.program_in(public),
                  **privileges.as_user()).stderr
    assert "another user (uid 0)" in message and "sudo" in message


@privileges.needs_root
def test_process_that_is_not_dumpable(start, public):
    target = hung(start, copy(program(), public / "shapes"), "undumpable", **privileges.as_user())
    message = run(target.pid, status=2, program=privileges.program_in(public),
                  **privileges.as_user()).stderr
    assert "not dumpable" in message and "sudo" in message


@privileges.needs_root
def test_root_without_the_capability(start):
    target = shape(start, "plain")
    done = subprocess.run(["setpriv", "--bounding-set=-sys_ptrace", PROGRAM, str(target.pid)],
                          capture_output=True, text=True)
    assert done.returncode == 2
    assert "lacks CAP_SYS_PTRACE" in done.stderr and "--cap-add=SYS_PTRACE" in done.stderr

"""--kernel."""

import re
import shutil
from pathlib import Path

import pytest

from aggregate.scenes import checked, phases_program, resting, start_phases
from harness.privileges import as_user, needs_root, program_in, public  # noqa: F401
from harness.tool import functions_of, run, thread_of


def shows_kernel_stacks():
    try:
        return bool(Path("/proc/self/stack").read_text())
    except OSError:
        return False


@pytest.mark.skipif(not shows_kernel_stacks(), reason="kernel stacks need CAP_SYS_ADMIN")
def test_blocked_threads_have_the_kernels_own_frames_on_top(start):
    target = start_phases(start)
    stacks = {tid: Path(f"/proc/{tid}/stack").read_text() for tid in target.tids()}
    (process,) = checked("--kernel", target.pid)
    for tid, stack in stacks.items():
        expected = re.findall(r"\] (\S+)\+(0x\w+)/", stack)
        frames = thread_of(process, tid)["frames"]
        assert [(each["function"], each["offset"]) for each in frames[:len(expected)]] == expected
        assert [each["kind"] for each in frames[len(expected) - 1:][:2]] == ["kernel", "native"]

    assert "\n  kernel  " in run("-k", "--frames", "native", resting(target).pid).stdout
    assert "\n  kernel  " not in run("-k", "--frames", "script", target.pid).stdout
    assert "\n  kernel  " not in run(target.pid).stdout


@needs_root
def test_without_the_privilege_there_is_wchan_and_a_note(start, public):  # noqa: F811
    program = shutil.copy(phases_program(), public)
    target = start_phases(start, program=program, **as_user())
    wchan = Path(f"/proc/{target.pid}/wchan").read_text()
    (process,) = checked("-k", target.pid, program=program_in(public), **as_user())
    assert functions_of(thread_of(process, target.pid), "kernel") == [wchan]
    (note,) = process["notes"]
    assert "CAP_SYS_ADMIN" in note["message"] and "wchan" in note["message"]


def test_a_core_says_that_it_has_none(start):
    (process,) = checked("-k", start_phases(start).operand("kernel"))
    assert "kernel-not-in-core" in [note["code"] for note in process["notes"]]

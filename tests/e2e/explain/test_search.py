"""The search of other processes: when it happens, what it touches, and what it does without."""

import fcntl
import os
import re
import shutil

import pytest

from explain.scenes import node, perl, play, program
from harness.privileges import as_user, needs_root, program_in
from harness.tool import snapshot
from harness.tracing import traced


def searches(trace):
    return trace.count('"/proc", ')


@pytest.mark.parametrize("command, name, count", [
    (lambda: program("threads"), "ring", 4), (node, "idle_server", 1)], ids=["locks", "event-loop"])
def test_a_wait_that_needs_no_search_gets_none(start, command, name, count):
    scene = play(start, command(), name, count)
    _, trace = traced("--no-stop", scene.target.pid, strace=["-e", "trace=%file"])
    assert searches(trace) == 0 and not re.search(rf"/proc/{os.getpid()}\b", trace)


@pytest.mark.parametrize("name", ["poll_and_select", "unix_both_read", "flock_cycle"])
def test_a_tree_is_searched_once_and_nothing_of_it_is_opened(start, tmp_path, name):
    scene = play(start, program("processes"), name, 2)
    result, trace = traced("--tree", scene.target.pid,
                           strace=["-e", "trace=openat,pidfd_getfd,ptrace"])
    assert "deadlock:" in result.stdout
    assert searches(trace) == 1 and trace.count(f'"/proc/{os.getpid()}/fd"') == 1
    assert not re.search(rf'pidfd_getfd|"(/proc/\d+/|task/\d+/)?fd/\d|{tmp_path}', trace)


def test_the_stacks_survive_a_failure_in_the_decoding(start):
    scene = play(start, program("processes"), "slow_fifo", 2)
    result, _ = traced(scene.target.pid, strace=["-e", "inject=statx:signal=SIGKILL"], status=1)
    assert "died of SIGKILL, so they are not decoded" in result.stderr
    assert "libc.so.6`" in result.stdout


@needs_root
def test_an_ordinary_user_is_told_what_could_not_be_seen(start, public):
    command = [shutil.copy(*program("processes"), public)]
    scene = play(start, command, "unread_pipe", 2, **as_user())
    processes = scene.tree(program=program_in(public), **as_user())
    # The parent of the scene is this process, which that user cannot read.
    assert scene.cycles(processes[scene.pid("child")]) == ["child parent?"]
    assert "could not be read" in scene.wait(processes, "child")["caveat"]


def test_a_lock_that_was_taken_under_another_name_has_an_inferred_holder(start, tmp_path):
    with open(tmp_path / "other-name", "w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        os.link(held.name, tmp_path / "app.lock")
        scene = play(start, perl(), "want_flock", 1)
        wait = snapshot(scene.target.pid)["threads"][0]["wait"]
    assert (wait["on"], wait["inferred"]) == ([{"pid": os.getpid()}], True)

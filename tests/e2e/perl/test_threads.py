"""Threads of the threads module and other interpreters: their stacks, and what they wait for."""

import pytest

from harness.tool import frames_of, snapshot, thread_of
from perl import builds
from perl.stacks import as_caller, reports, shape

# In the order of their creation: the kind of wait, its object, and who can end it.
WAITS = {
    "main": ("join", "the end of a Perl thread", "takes_first"),
    "takes_first": ("lock", "the lock on $second", "takes_second"),
    "takes_second": ("lock", "the lock on $first", "takes_first"),
    "holder": None,
    "wants_hash": ("lock", "the lock on %registry", "holder"),
    "wants_object": ("lock", "the lock on $object", "holder"),
    "condition": ("condition", "a signal on $flag", None),
    "timed_condition": ("condition", "a signal on $later", None),
    "signalled": ("lock", "the lock on $retaken", "signaller"),
    "signaller": None,
    "consumer": ("queue", "an item in a Thread::Queue", None),
    "limited": ("semaphore", "a Thread::Semaphore", None),
}
INSIDE_A_MODULE = {"consumer": "Thread::Queue::dequeue", "limited": "Thread::Semaphore::down"}


def check_stacks(process, found):
    for number, name in enumerate(WAITS):
        thread = thread_of(process, found[name]["tid"])
        frames = as_caller(thread)
        if name in INSIDE_A_MODULE:
            assert frames.pop(0)[0] == INSIDE_A_MODULE[name]
        # A thread has no main program, though caller() gives the place of its creation.
        assert frames == found[name]["frames"][:-1 if number else None]
        assert thread["name"].startswith("ithread") == (number > 0)
        assert not number or thread["name"] == f"ithread {number}"
        assert not any("interpreter" in frame for frame in thread["frames"])
    assert shape(thread_of(process, found["main"]["tid"])) == "[join] (main) | <perl_run>"
    assert shape(thread_of(process, found["holder"]["tid"])) == (
        "park | <pp_sort> holder (eval) | <call_sv>")


def check_waits(process, found):
    for name, expected in WAITS.items():
        wait = thread_of(process, found[name]["tid"]).get("wait", {})
        if not expected:
            assert wait.get("kind") not in ("lock", "condition", "join")
            continue
        kind, what, owner = expected
        assert (wait["kind"], wait["object"]) == (kind, what)
        assert [party["tid"] for party in wait.get("on", [])] == (
            [found[owner]["tid"]] if owner else [])
        assert wait.get("timed", False) == (name == "timed_condition")
        assert not owner or not wait.get("inferred")


@pytest.mark.parametrize("build", builds.parameters(builds.WITH_MODULES))
def test_stacks_and_waits(perl, build):
    target = perl(build, "threads.pl")
    found = reports(target, len(WAITS))
    process = snapshot(target.pid)
    check_stacks(process, found)
    check_waits(process, found)


@pytest.mark.parametrize("source", ["kernel", "gcore"])
@pytest.mark.parametrize("build", builds.parameters([builds.SYSTEM, builds.OLDEST, builds.LATEST]))
def test_stacks_and_waits_in_a_core(perl, build, source):
    target = perl(build, "threads.pl")
    found = reports(target, len(WAITS))
    process = snapshot(target.operand(source))
    check_stacks(process, found)
    check_waits(process, found)


def test_one_thread_alone_still_names_the_owner(perl):
    target = perl(builds.SYSTEM, "threads.pl")
    found = reports(target, len(WAITS))
    for name in ("main", "wants_hash"):
        (thread,) = snapshot(f"{target.pid}/{found[name]['tid']}")["threads"]
        assert [party["tid"] for party in thread["wait"]["on"]] == [found[WAITS[name][2]]["tid"]]


def test_shared_variables_show_the_shared_value(perl):
    target = perl(builds.SYSTEM, "threads.pl")
    found = reports(target, len(WAITS))
    thread = thread_of(snapshot(target.pid, "--locals"), found["holder"]["tid"])
    values = {local["name"]: local["value"] for local in frames_of(thread, "perl")[1]["locals"]}
    assert values["%registry"] == "(jobs => 3)"
    assert values["$seen"] == "{jobs => 3}"


@pytest.mark.parametrize("call, what, timed", [
    ("limit = 1; $queue->enqueue(1) while 1", "room in a Thread::Queue", False),
    ("dequeue_timed(86400)", "an item in a Thread::Queue", True),
])
def test_other_waits_of_a_queue(start, call, what, timed):
    target = start(builds.SYSTEM_PERL, "-Mthreads", "-MThread::Queue", "-e",
                   rf'my $queue = Thread::Queue->new; syswrite STDOUT, "{{}}\n"; $queue->{call}')
    target.report()
    target.wait_blocked()
    wait = snapshot(target.pid)["threads"][0]["wait"]
    assert (wait["kind"], wait["object"], wait.get("timed", False)) == ("queue", what, timed)


def test_lock_left_behind_by_fork(perl):
    target = perl(builds.SYSTEM, "forked_lock.pl")
    child = reports(target, 1)["child"]["tid"]
    wait = thread_of(snapshot(child), child)["wait"]
    assert (wait["kind"], wait["object"]) == ("lock", "the lock on $resource")
    assert wait["owner_state"] == "forked" and not wait.get("on")


@pytest.mark.parametrize("source", ["live", "gcore"])
@pytest.mark.parametrize(
    "build", builds.parameters([builds.SHARED, builds.STATIC, builds.LONG_DOUBLE]))
def test_several_interpreters(perl, build, source):
    target = perl(build, "interpreters.pl")
    found = reports(target, 1)
    target.tell()
    found |= reports(target, 1)
    process = snapshot(target.operand(source))

    lone = thread_of(process, found["on_thread"]["tid"])
    assert shape(lone) == "on_thread | <call_sv>"
    assert as_caller(lone) == found["on_thread"]["frames"][:-1]
    both = thread_of(process, target.pid)
    assert shape(both) == (
        "park callback | <call_sv> [call] nested | <call_sv> [guest] enter (main) | <perl_run>")
    assert as_caller(both)[:3] == found["nested"]["frames"][:-1]

    labels = [frame["interpreter"] for frame in frames_of(both, "perl") + frames_of(lone, "perl")]
    guest, other = labels[0], labels[-1]
    assert labels == [guest] * 4 + ["main"] * 3 + [other] and len({guest, other, "main"}) == 3
    # The embedding program's frames are not plumbing, even in the same file as Perl's.
    assert "run_guest" in [frame.get("function") for frame in both["frames"]
                           if not frame.get("internal")]

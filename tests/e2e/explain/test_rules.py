"""Each rule of the diagnosis, on a few lines of JSON."""

import json

import pytest

from harness.schema import VALIDATOR
from harness.tool import run


def thread(tid, wait=None, **keys):
    return {"tid": tid, "frames": [], **({"wait": wait} if wait else {}), **keys}


def process(pid, *threads, **keys):
    count = len(threads) + len(keys.get("other_threads", []))
    return {"schema": 1, "pid": pid, "run": "r", "thread_count": count, "threads": threads, **keys}


def lock(owner, pid=1, **keys):
    return {"kind": "mutex", "object": "a mutex", "on": [{"pid": pid, "tid": owner}], **keys}


def pipe(*pids, awaited="write", **keys):
    return {"kind": "pipe", "object": "a pipe", "descriptors": [{"fd": 3, "awaited": awaited}],
            "on": [{"pid": pid} for pid in pids], **keys}


def child(pid):
    return {"kind": "child", "on": [{"pid": pid}]}


def findings(*processes):
    result = run("--json", "-", input="".join(json.dumps(each) for each in processes).encode())
    for each in result.snapshots:
        VALIDATOR.validate(each)
    return [finding for each in result.snapshots for finding in each.get("findings", [])]


def verdicts(*processes):
    """Such as "deadlock? cycle 1 2": probable, with its cause and its parties."""
    return [" ".join([each["verdict"] + "?" * each.get("probable", False), each["cause"],
                      *(str(party.get("task") or party["tid"]) for party in each["parties"])])
            for each in findings(*processes)]


def test_a_cycle_and_those_behind_it():
    scene = process(1, thread(1, lock(2)), thread(2, lock(3)), thread(3, lock(2)), thread(4))
    assert verdicts(scene) == ["deadlock cycle 2 3", "stuck behind 1"]


@pytest.mark.parametrize("way_out", [{"timed": True}, {"others": "anyone"},
                                     {"second_look": "moved"}])
def test_a_cycle_with_a_way_out_is_waiting(way_out):
    scene = process(1, thread(1, lock(2)), thread(2, lock(1, **way_out)))
    assert verdicts(scene) == ["waiting holder 1"]


def test_a_torn_thread_proves_nothing():
    scene = process(1, thread(1, lock(2)), thread(2, lock(1), flags=["torn"]))
    assert verdicts(scene) == ["waiting holder 1"]


@pytest.mark.parametrize("doubt", [{"inferred": True}, {"caveat": "x"}, {"second_look": "due"}])
def test_doubt_makes_it_probable_for_all(doubt):
    scene = process(1, thread(1, lock(2)), thread(2, lock(3)), thread(3, lock(2, **doubt)))
    assert verdicts(scene) == ["deadlock? cycle 2 3", "stuck? behind 1"]


def test_a_lock_that_anybody_may_release_is_certain_only_if_nobody_is_free():
    relock = thread(1, lock(1, unguarded=True))
    assert verdicts(process(1, relock)) == ["deadlock cycle 1"]
    assert verdicts(process(1, relock, thread(2))) == ["deadlock? cycle 1"]
    assert verdicts(process(1, thread(1, lock(1)), thread(2))) == ["deadlock cycle 1"]
    opposite = thread(1, lock(2, unguarded=True)), thread(2, lock(1, unguarded=True))
    assert verdicts(process(1, *opposite, thread(3))) == ["deadlock cycle 1 2"]


@pytest.mark.parametrize("state, cause", [("exited", "dead-owner"), ("forked", "fork")])
def test_an_owner_that_is_gone(state, cause):
    lost = {"object": "a mutex", "owner_state": state}
    assert verdicts(process(1, thread(1, child(2))), process(2, thread(2, lost))) == [
        f"stuck {cause} 2", "stuck behind 1", f"stuck {cause} 2"]
    assert verdicts(process(2, thread(2, lost | {"timed": True}))) == ["waiting holder 2"]


def test_a_wait_that_has_only_just_begun_is_not_worth_a_line():
    assert verdicts(process(1, thread(1), thread(2, lock(1, momentary=True)))) == []


def test_equal_waits_are_one_finding():
    scene = process(1, thread(1), *(thread(tid, lock(1)) for tid in (2, 3, 4)), thread(5, lock(2)))
    assert verdicts(scene) == ["waiting holder 2 3 4", "waiting holder 5"]


PARENT, CHILD = thread(1, child(2)), process(2, thread(2, pipe(1)))
BOTH_WAIT = ["waiting holder 1", "waiting holder 2"]


def test_both_processes_get_their_cycle():
    assert verdicts(process(1, PARENT), CHILD) == ["deadlock cycle 1 2", "deadlock cycle 2 1"]


def test_any_thread_of_a_process_could_read_its_pipe():
    assert verdicts(process(1, PARENT, thread(3)), CHILD) == BOTH_WAIT
    assert verdicts(process(1, PARENT, other_threads=[thread(3)]), CHILD) == BOTH_WAIT
    assert verdicts(process(1, PARENT, thread_count=2), CHILD) == BOTH_WAIT
    assert verdicts(process(1, PARENT, thread(3, state="zombie")), CHILD)[0] == "deadlock cycle 1 2"


def test_a_process_that_was_not_seen_or_not_then_may_end_it():
    assert verdicts(process(1, PARENT), process(2, thread(2, pipe(1, 9)))) == BOTH_WAIT
    assert verdicts(process(1, PARENT, run="earlier"), CHILD) == BOTH_WAIT


def test_parties_that_another_wait_lists_count_too():
    crowded = pipe(1, more_parties=1, listed_by={"pid": 3, "tid": 3})
    rest = process(1, PARENT), process(2, thread(2, crowded))
    assert verdicts(*rest, process(3, thread(3, pipe(1, 2))))[0] == "deadlock cycle 1 2"
    assert verdicts(*rest, process(3, thread(3, pipe(1, 9))))[0] == "waiting holder 1"


@pytest.mark.parametrize("signal, awaited, wanted", [
    ("SIGHUP", "read", "waiting holder 1"),
    ("SIGHUP", "write", "deadlock? cycle 1 2"),
    ("SIGTERM", "read", "deadlock? cycle 1 2"),
    ("SIGINT", "read", "deadlock cycle 1 2"),
])
def test_a_signal_handler_may_use_the_pipe(signal, awaited, wanted):
    assert verdicts(process(1, PARENT, handled_signals=[signal]),
                    process(2, thread(2, pipe(1, awaited=awaited))))[0] == wanted


def test_a_task_needs_both_its_future_and_its_loop():
    def scene(loop):
        needs = [{"pid": 1, "resource": "0xf"}, {"pid": 1, "tid": 1}]
        task = {"id": "0xa", "frames": [], "wait": {"on": needs, "needs_all": True}}
        return process(1, thread(1, loop), tasks=[task], resources=[{"id": "0xf"}])

    assert verdicts(scene({"on": [{"pid": 1, "task": "0xa"}]})) == ["deadlock cycle 1 0xa"]
    assert verdicts(scene(None)) == ["waiting holder 0xa"]


def test_queued_work_needs_any_worker_of_its_pool():
    def scene(second):
        pool = {"id": "0xb", "wait": {"on": [{"pid": 1, "tid": 1}, {"pid": 1, "tid": 2}]}}
        return process(1, thread(1, for_pool), thread(2, second), resources=[pool])

    for_pool = {"on": [{"pid": 1, "resource": "0xb"}]}
    assert verdicts(scene(for_pool)) == ["deadlock cycle 1", "stuck behind 2"]
    assert verdicts(scene(None)) == ["waiting holder 1"]


def test_the_place_is_in_the_users_own_code():
    frames = [{"kind": "native", "module": "libc.so.6", "function": "sem_wait"},
              {"kind": "x", "function": "acquire", "file": "/lib/x", "line": 1, "library": True},
              {"kind": "x", "function": "charge", "file": "/srv/app", "line": 7}]
    (finding,) = findings(process(1, thread(1, lock(1), frames=frames)))
    assert finding["at"] == {"function": "charge", "file": "/srv/app", "line": 7}


def test_findings_that_were_saved_stand():
    kept = {"verdict": "novel", "cause": "c", "message": "m", "parties": []}
    assert findings(process(1, thread(1, lock(1)), findings=[kept])) == [kept]


def within(**keys):
    """A wait that any thread of the process could end, and that a second look has confirmed."""
    return {"kind": "queue", "object": "an item", "others": "process", "second_look": "same"} | keys


def join(tid):
    return lock(tid, kind="join")


def test_nobody_is_left_to_wake_the_one_who_expects_something():
    scene = process(1, thread(1, within(owed=True)), thread(2, within(idle=True)),
                    thread(3, join(1)))
    assert verdicts(scene) == ["stuck no-waker 1", "stuck behind 3"]


def test_idle_workers_are_blamed_if_nobody_else_can_be():
    scene = process(1, thread(1, join(2)), thread(2, within(idle=True)),
                    thread(3, within(idle=True), flags=["helper"]))
    assert verdicts(scene) == ["stuck no-waker 2", "stuck behind 1"]


@pytest.mark.parametrize("other", [None, {"kind": "sleep", "timed": True}, within(timed=True),
                                   within(second_look="moved")])
def test_one_thread_that_can_move_may_wake_the_rest(other):
    assert verdicts(process(1, thread(1, within()), thread(2, other))) == []


def test_a_handler_may_be_the_waker():
    def scene(**keys):
        return process(1, thread(1, within(**keys)), handled_signals=["SIGTERM"])

    assert verdicts(scene()) == ["idle no-work 1"]
    assert verdicts(scene(owed=True)) == ["stuck? no-waker 1"]


def test_without_a_second_look_it_is_probable():
    assert verdicts(process(1, thread(1, within(second_look="due")))) == ["stuck? no-waker 1"]


def test_a_lone_thread_after_a_fork_misses_its_parents_threads():
    child_process = process(2, thread(2, within()), forked="from-threads")
    assert verdicts(process(1, thread(1, child(2)), followed=[child_process])) == [
        "stuck fork 2", "stuck behind 1"]


def test_a_shared_lock_that_no_sharer_can_release():
    def scene(sharer):
        wait = within(owed=True, shared=True, unguarded=True, on=[{"pid": 2}])
        return process(1, thread(1, wait), followed=[process(2, thread(2, sharer))])

    assert verdicts(scene(child(1))) == ["stuck? dead-owner 1"]
    assert verdicts(scene(None)) == ["waiting holder 1"]


def test_a_master_is_stuck_if_all_its_children_are():
    master = thread(1, child(2) | {"idle": True, "object": "a child"})
    assert verdicts(process(1, master)) == ["idle no-work 1"]
    assert verdicts(process(1, master, followed=[process(2, thread(2, lock(2, pid=2)))])) == [
        "deadlock cycle 2", "stuck behind 1"]


def pooled(worker, queued, still_ms=5000, **keys):
    pool = {"id": "0xb", "kind": "pool", "size": 1, "queued": queued, "wait": lock(2)}
    result = {"on": [{"pid": 1, "resource": "0xb"}], "owed": True}
    return process(1, thread(1, result, still_ms=5000), thread(2, worker, still_ms=still_ms),
                   resources=[pool], **keys)


def test_workers_that_wait_for_their_own_pool():
    assert verdicts(pooled({"on": [{"pid": 1, "resource": "0xb"}]}, 1)) == [
        "deadlock pool 2", "stuck behind 1"]


def test_a_pool_is_starved_only_by_lasting_waits():
    reading = {"kind": "io", "object": "input"}
    assert verdicts(pooled(reading, 3)) == ["starved pool 1 2"]
    assert verdicts(pooled(reading, 3, 0, source="core")) == ["starved? pool 1 2"]
    for healthy in (pooled(reading, 0), pooled(reading, 3, 900), pooled(None, 3),
                    pooled({"kind": "sleep", "timed": True, "timeout_ms": 3000}, 3)):
        assert verdicts(healthy) == ["waiting holder 1"]


def test_a_result_that_an_idle_pool_owes_is_lost():
    resting = {"kind": "pipe", "object": "work", "idle": True}
    assert verdicts(pooled(resting, 0)) == ["stuck lost-task 1"]
    assert verdicts(pooled(resting, 0, 900)) == ["waiting holder 1"]


@pytest.mark.parametrize("turn, source, wanted", [
    ({"lasted_ms": 1000}, "process", ["blocked loop 1"]),
    ({"lasted_ms": 999}, "process", []),
    ({"what": "sleep"}, "core", ["blocked? loop 1"]),
])
def test_a_loop_is_blocked_by_a_turn_that_lasts(turn, source, wanted):
    loop = {"tid": 1, "turn": turn, "queued": 0, "handles": []}
    assert verdicts(process(1, thread(1, {"kind": "sleep"}), loops=[loop], source=source)) == wanted


def test_a_builtin_that_lasts_blocks_those_who_need_the_gil():
    spinner = thread(2, busy={"what": "match", "lasted_ms": 1000})
    assert verdicts(process(1, thread(1, lock(2, kind="gil")), spinner)) == ["blocked spin 2 1"]
    assert verdicts(process(2, spinner)) == ["waiting spin 2"]
    assert verdicts(process(2, thread(2, busy={"what": "match"}))) == []


def test_a_task_is_orphaned_only_on_the_runtimes_suspicion():
    def scene(**keys):
        task = {"id": "0xa", "frames": [], "wait": within(owed=True, **keys)}
        return process(1, thread(1), tasks=[task])

    assert verdicts(scene(hints=["its producer has died"])) == ["stuck? no-waker 0xa"]
    assert verdicts(scene()) == []


def test_an_exit_that_a_thread_keeps_from_ending():
    exiting = thread(1, join(2), flags=["exiting"])
    assert verdicts(process(1, exiting, thread(2))) == ["waiting exit 1"]
    assert verdicts(process(1, exiting, thread(2, within(idle=True)))) == ["stuck exit 1"]


def test_a_request_names_its_peer_and_a_server_is_idle():
    socket = {"fd": 3, "state": "established", "remote": "127.0.0.1:5432"}
    reading = {"kind": "socket", "object": "data", "descriptors": [socket]}
    (finding,) = findings(process(1, thread(1, reading)))
    assert finding["cause"] == "peer" and "127.0.0.1:5432" in finding["details"][0]
    serving = thread(2, reading | {"idle": True})
    accepting = thread(2, serving["wait"] | {"descriptors": [{"fd": 3, "state": "listening"}]})
    assert verdicts(process(1, thread(1, join(2)), accepting)) == ["idle no-work 1 2"]
    assert verdicts(process(1, thread(1, join(2)), serving)) == ["waiting holder 1"]
    assert verdicts(process(1, thread(1), serving)) == []
    assert verdicts(process(1, thread(1, {"kind": "sleep"}), accepting)) == []


def test_a_wait_in_code_that_was_called_back_is_not_for_a_signal():
    def scene(*libraries):
        frames = [{"kind": "x", "function": "f", "file": "f", "library": each}
                  for each in libraries]
        return process(1, thread(1, within(), frames=frames), handled_signals=["SIGTERM"])

    assert verdicts(scene(True, False, False)) == ["idle no-work 1"]
    assert verdicts(scene(True, False, True, False)) == ["waiting holder 1"]


@pytest.mark.parametrize("signal", ["SIGALRM", "signal 34"])
def test_a_timers_handler_may_do_the_work(signal):
    assert verdicts(process(1, thread(1, within(owed=True)), handled_signals=[signal])) == []


def test_a_cycle_within_another_process_names_its_threads():
    both = process(2, thread(2, lock(3, pid=2)), thread(3, lock(2, pid=2)))
    assert findings(process(1, thread(1, child(2)), followed=[both]))[0]["message"] == (
        "in process 2, thread 2 waits for a mutex held by thread 3; "
        "3 waits for a mutex held by thread 2")

"""--group and --thread."""

import os
import random

import pytest

from aggregate.scenes import (checked, frame, made_up, names, resting, saved, start_phases,
                              start_pool, with_function)
from harness.tool import run, snapshot


def groups_of(*snapshots, arguments=(), status=0):
    (result,) = checked("--group", *arguments, "-", input=saved(*snapshots), status=status)
    return result["groups"]


def test_identical_threads_are_printed_once_and_the_odd_one_stands_out(start):
    pool = start_pool(start, 200, "odd")
    (result,) = checked("--group", pool.pid)
    workers = with_function(result["groups"], "take_job")
    assert workers["count"] == 200 and "rare" not in workers
    assert {(each["tid"], each["name"]) for each in workers["threads"]} == {
        (tid, f"worker-{n}") for n, tid in enumerate(pool.roles["workers"])}
    assert with_function(result["groups"], "stray")["rare"]

    text = run("--group", pool.pid).stdout
    assert text.count("take_job") == 1 and len(text.split("\n")) < 50
    assert text.index('rare: 1 thread "odd": sleeping') < text.index('200 threads "worker-')
    assert f" in {pool.pid}/{pool.roles['odd'][0]}\n" in text


def test_processes_and_cores_merge_whatever_their_addresses(start):
    targets = [start_phases(start) for _ in range(3)]
    pcs = {snapshot(each.pid)["threads"][0]["frames"][0]["pc"] for each in targets}
    if len(pcs) == 1:
        pytest.skip("addresses are not randomised here")
    first, second, third = map(resting, targets)
    (result,) = checked("-g", first.pid, second.pid, third.operand("kernel"))
    assert [group["count"] for group in result["groups"]] == [3, 3]
    sleepers = with_function(result["groups"], "sleep_for_ever")["threads"]
    assert {(each["pid"], each["tid"]) for each in sleepers} == {
        (each.pid, each.roles["sleeper"]) for each in targets}


def test_tasks_are_grouped_apart_from_threads(start):
    pool = start_pool(start, 0)
    (result,) = checked("--group", "--tasks", pool.pid)
    clients = with_function(result["groups"], "serve")["tasks"]
    assert sorted(task["name"] for task in clients) == [f"client-{n}" for n in range(6)]
    text = run("--group", "--tasks", pool.pid).stdout
    assert 'rare: 1 task "late": waits for a Future\n' in text


def test_variables_do_not_split_a_group_and_show_for_a_lone_thread(start):
    text = run("--group", "--locals", start_pool(start, 5, "odd").pid).stdout
    assert "secret = 4711" in text
    assert "self =" not in text[text.index("5 threads"):]


def test_a_fleet_is_counted_by_thread_process_and_host():
    fleet = [made_up(["serve"], ["idle"], ["idle"], host=f"web{n}") for n in range(1, 31)]
    fleet[16] = made_up(["connect", "serve"], ["idle"], ["idle"], host="web17")
    text = run("-g", "-", input=saved(*fleet)).stdout
    heading, rare, mains, idlers = text.split("\n\n")
    assert heading == "30 processes on 30 hosts: app\n90 stacks, 3 distinct; the rarest come first"
    assert rare.startswith("rare: 1 thread: sleeping\n in 100/100 on web17\n  python  connect ")
    assert mains.startswith("29 threads in 29 processes on 29 hosts: sleeping\n")
    assert " in 100/101-102 on web8\n in 22 more on web9, web10, " in idlers
    assert "web24 and 6 more hosts" in idlers

    random.Random(1).shuffle(fleet)
    assert run("-g", "-", input=saved(*fleet)).stdout == text


def test_what_every_process_has_is_not_rare():
    fleet = [made_up(["main"], *[["idle"]] * 9, pid=pid) for pid in (100, 200, 300)]
    assert not any("rare" in group for group in groups_of(*fleet))


def test_threads_that_spin_in_a_library_are_not_rare_for_being_at_different_places():
    ranks = [made_up([f"libmpi.so`poll_{n}", "exchange"], pid=100 + n) for n in range(5)]
    groups = groups_of(*ranks, made_up(["libc.so`read", "load"], pid=200))
    assert [group.get("rare", False) for group in groups] == [True] + [False] * 5
    assert names(groups[0]) == ["read", "load"]


@pytest.mark.parametrize("change, view, distinct", [
    ({"pc": "0x7f00"}, "merged", 1),
    ({"offset": "0x20"}, "merged", 2),
    ({"module": "libother.so"}, "merged", 2),
    ({"guessed": True}, "merged", 2),
    ({"function": "other"}, "script", 1),
])
def test_what_makes_native_frames_differ(change, view, distinct):
    base = frame("libc.so`read") | {"pc": "0x1000"}
    process = made_up(["app`leaf", base, "main"], ["app`leaf", base | change, "main"])
    assert f" {distinct} distinct" in run("-g", "--frames", view, "-", input=saved(process)).stdout


@pytest.mark.parametrize("change, view, distinct", [
    ({"line": 2}, "merged", 2),
    ({"file": "other.py"}, "merged", 2),
    ({"kind": "perl"}, "merged", 2),
    ({"tier": "turbofan", "inlined": True}, "merged", 1),
    ({"tier": "turbofan"}, "all", 2),
    ({"line": 2}, "native", 1),
])
def test_what_makes_script_frames_differ(change, view, distinct):
    process = made_up(["main"], [frame("main") | change])
    assert f" {distinct} distinct" in run("-g", "--frames", view, "-", input=saved(process)).stdout


def test_the_instruction_of_a_running_thread_does_not_count_but_its_callers_do():
    def running(inner, outer):
        process = made_up([frame("app`spin") | {"pc": "0x1", "offset": inner},
                           frame("app`main") | {"pc": "0x2", "offset": outer}], pid=int(inner, 16))
        process["threads"][0]["state"] = "running"
        return process

    lone, pair = groups_of(running("0x4", "0x9"), running("0x5", "0x9"), running("0x6", "0xa"))
    assert [each.get("offset") for each in pair["frames"]] == [None, "0x9"]
    assert [each.get("offset") for each in lone["frames"]] == ["0x6", "0xa"]


def test_a_group_with_nothing_to_show_says_so():
    text = run("-g", "--frames", "script", "-", input=saved(made_up(["libc`read"]))).stdout
    assert text.endswith(" in 100/100\n  ... no script frames\n")


def test_a_truncated_stack_is_not_the_whole_one():
    process = made_up(["main"], ["main"])
    process["threads"][1]["truncated"] = "no unwind tables"
    assert [group.get("truncated") for group in groups_of(process)] == [None, "no unwind tables"]


def test_a_wait_is_shown_only_as_far_as_all_share_it():
    process = made_up(["a"], ["a"], ["b"], ["b"])
    for thread, owner in zip(process["threads"], (7, 7, 8, 9)):
        thread["wait"] = {"kind": "lock", "on": [{"pid": 100, "tid": owner}], "inferred": False}
    same, mixed = groups_of(process)
    assert same["wait"]["on"] == [{"pid": 100, "tid": 7}]
    assert mixed["wait"] == {"kind": "lock"}


@pytest.mark.parametrize("second, told", [
    ({}, " held by a thread that fork() left behind"),
    ({"inferred": True}, " held by a thread that fork() left behind (inferred)"),
    ({"owner_state": "exited"}, ""),
])
def test_an_owner_that_is_gone_is_told_if_every_process_has_one(second, told):
    wait = {"kind": "mutex", "object": "a mutex", "relation": "held by", "owner_state": "forked"}
    workers = [made_up(["log"], pid=pid) for pid in (100, 200, 300)]
    for worker, change in zip(workers, ({}, second, {})):
        worker["threads"][0]["wait"] = wait | change
    grouped = run("-g", "--json", "-", input=saved(*workers)).stdout.encode()
    for kept in saved(*workers), grouped:
        text = run("-g", "-", input=kept).stdout
        assert f"3 processes: sleeping, waits for a mutex{told}\n" in text.replace(" [stuck]", "")


def test_snapshots_of_one_process_over_time_count_as_samples():
    series = saved(made_up(["a"]), made_up(["a"]), made_up(["b"]), made_up(["a"]))
    assert "3 samples (75%) of 1 thread, 0% on CPU" in run("-g", "-", input=series).stdout


def test_a_fatal_signal_and_a_note_are_not_lost_among_groups():
    note = {"notes": [{"code": "x", "message": "mind the gap"}]}
    crashed = made_up(["a"], pid=200, source="core", signal={"name": "SIGSEGV", "tid": 200}, **note)
    text = run("-g", "-", input=saved(made_up(["a"], **note), crashed)).stdout
    assert "SIGSEGV in thread 200" in text and text.count("mind the gap") == 1


def test_the_rank_comes_from_the_environment(start):
    job = os.environ | {"SLURM_PROCID": "1", "OMPI_COMM_WORLD_RANK": "12"}
    target = start_phases(start, env=job)
    assert snapshot(target.pid)["rank"] == 12
    assert run(target.pid).stdout.startswith(f"{target.pid} (rank 12): ")
    assert "rank" not in snapshot(start_phases(start, env={"PMI_RANK": "x"}).pid)


def test_threads_are_selected_by_name(start):
    pool, other = start_pool(start, 12, "odd"), start_phases(start)
    (process,) = checked("--thread", "worker-1*", "--thread", "odd", pool.pid, other.pid)
    assert {thread["name"] for thread in process["threads"]} == {
        "worker-1", "worker-10", "worker-11", "odd"}
    missed = run("--thread", "worker", pool.pid, status=2)
    assert not missed.stdout and "no thread has a name that --thread matches" in missed.stderr


def test_warnings_about_threads_that_are_not_selected_are_dropped():
    process = made_up(["a"], ["b"], warnings=[{"code": "stack-truncated", "message": "thread 101"}])
    process["threads"][0]["name"] = "good"
    process["threads"][1] |= {"name": "bad", "truncated": "no unwind tables"}
    run("--thread", "good", "-", input=saved(process))
    assert "thread 101" in run("--thread", "bad", "-", input=saved(process), status=1).stderr

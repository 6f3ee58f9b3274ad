"""--samples and --rate."""

import os
import signal

import pytest

from aggregate.sampler import Sampler
from aggregate.scenes import (HERE, INTERPRETERS, checked, enter, frame, made_up, names,
                              phases_program, saved, start_phases, start_pool, with_function)
from harness.compiler import build
from harness.stepping import stop_after
from harness.target import wait_until
from harness.tool import run, thread_of
from v8.nodes import SCRIPTS, builds

pytestmark = pytest.mark.long


def test_each_thread_is_stuck_or_moving_and_on_or_off_cpu(start):
    target = start_phases(start, "spin")
    enter(target, "left")
    with Sampler("--rate", 200, target.pid) as sampler:
        sampler.see_present()
        enter(target, "right")
        sampler.see_present()
        (result,) = sampler.finish()
    count = result["sampling"]["samples"]
    sleeper, spinner = (thread_of(result, target.roles[role]) for role in ("sleeper", "spinner"))
    assert (sleeper["stuck"], sleeper["samples"], sleeper["on_cpu"]) == (True, count, 0)
    assert (spinner["stuck"], spinner["samples"], spinner["on_cpu"]) == (True, count, count)
    assert names(spinner)[0] == "spin_for_ever"

    main = thread_of(result, target.pid)
    assert "stuck" not in main and sum(stack["count"] for stack in main["stacks"]) == count
    assert {"left", "right"} <= {name for stack in main["stacks"] for name in names(stack)}
    assert names(main)[:2] == ["obey", "main"] and "offset" not in main["frames"][0]

    text = run("-", input=saved(result), status=sampler.status).stdout
    assert f" spinning on one stack in {count} samples: 100% on CPU, 0% off\n" in text
    assert f" stuck on one stack in {count} samples: 0% on CPU, 100% off\n" in text
    assert " the deepest frame that they have in common\n  native  phases`obey\n" in text


def test_a_sleeper_that_is_slow_to_get_back_from_a_stop_is_not_on_cpu(start):
    """Its frames need all its registers, so each sample wakes it, and a rival has its CPU."""
    target, rival = start_phases(start), start_phases(start, "spin")
    for tid in target.roles["sleeper"], rival.roles["spinner"]:
        os.sched_setaffinity(tid, [min(os.sched_getaffinity(0))])
    os.sched_setscheduler(target.roles["sleeper"], os.SCHED_BATCH, os.sched_param(0))
    (result,) = checked("-n", 50, "--rate", 5000, f"{target.pid}/{target.roles['sleeper']}")
    (sleeper,) = result["threads"]
    assert result["pause_us"] > 0
    assert (sleeper["samples"], sleeper["on_cpu"]) == (50, 0)
    assert sleeper["stuck"] and "wakeups" not in sleeper


def test_the_count_is_exact_and_the_rate_is_accounted_for(start):
    (result,) = checked("-n", 20, "--rate", 100, start_phases(start).pid)
    sampling = result["sampling"]
    assert (sampling["samples"], sampling["rate"], sampling["failed"]) == (20, 100, 0)
    assert [thread["on_cpu"] for thread in result["threads"]] == [0, 0]
    assert sampling["duration_us"] // 10_000 == 19 + sampling["missed"]
    assert sampling["achieved_rate"] == pytest.approx(19e6 / sampling["duration_us"], rel=1e-4)


def test_a_rate_that_cannot_be_kept_is_owned_up_to(start):
    (result,) = checked("-n", 5, "--rate", 10_000, start_pool(start, 200).pid)
    sampling = result["sampling"]
    assert sampling["missed"] > 0 and sampling["achieved_rate"] < 10_000
    assert f", {sampling['missed']} missed\n" in run("-", input=saved(result)).stdout


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_ends_early_and_still_reports(start, interruption):
    target = start_phases(start)
    with Sampler("-n", 1_000_000, target.pid) as sampler:
        sampler.reach(2)
        assert b" of 1000000 samples; Ctrl-C" in sampler.screen
        (result,) = sampler.finish(interruption)
    assert sampler.status == 0 and 2 <= result["sampling"]["samples"] < 1_000_000
    assert [note["code"] for note in result["notes"]] == ["sampling-interrupted"]
    enter(target, "left")


def test_there_is_no_progress_line_without_a_terminal(start):
    assert run("-n", 8, "--rate", 10, start_phases(start).pid).stderr == ""


def test_a_process_that_ends_is_reported_and_the_others_go_on(start):
    brief, lasting = start_phases(start), start_phases(start)
    with Sampler("-n", 1_000_000, brief.pid, lasting.pid) as sampler:
        sampler.see_present()
        brief.tell("exit")
        brief.process.wait()
        sampler.see_present()
        sampler.reach(sampler.taken() + 20)
        ended, interrupted = sampler.finish()
    assert sampler.status == 1 and "sampling-ended" in [each["code"] for each in ended["warnings"]]
    assert ended["sampling"]["samples"] < interrupted["sampling"]["samples"]
    assert "sleep_for_ever" in names(thread_of(ended, brief.roles["sleeper"])["stacks"][0])


def test_a_rate_alone_samples_until_the_process_ends(start):
    target = start_phases(start)
    with Sampler("--rate", 50, target.pid) as sampler:
        sampler.see_present()
        target.tell("exit")
        (result,) = sampler.finish(interruption=None)
    assert "sampling-ended" in [note["code"] for note in result["notes"]]


def test_dlopen_dlclose_and_exec_are_noticed_by_the_same_worker(start):
    target = start_phases(start)
    libraries = [build("aggregate/library.c", "-shared", "-fPIC", f"-DINNER={name}", name=name)
                 for name in ("first", "second")]
    with Sampler("--rate", 200, target.pid) as sampler:
        sampler.see_present()
        workers = sampler.workers()
        for phase in (*(f"load {library}" for library in libraries),
                      f"exec {phases_program('-Dobey=obey_anew')}"):
            enter(target, phase)
            sampler.see_present()
        assert sampler.workers() == workers
        (result,) = sampler.finish()
    frames = {(each.get("module"), each.get("function"))
              for stack in thread_of(result, target.pid)["stacks"] for each in stack["frames"]}
    assert {("first", "first"), ("second", "second"), ("phases", "obey_anew")} <= frames
    assert not {("first", "second"), ("second", "first")} & frames
    assert result["command"] == ["successor"]


def test_a_runtime_that_is_caught_before_its_relocation_is_read_later(start):
    script = 'sub idle { syswrite STDOUT, "{}\\n"; sleep } idle()'
    target = start("sh", "-c", 'read line; exec /usr/bin/perl -e "$0"', script)
    target.wait_blocked()
    # The loader protects the first library that it has relocated, with all of them mapped.
    stop_after(target, "catch syscall mprotect", f"shell echo >/proc/{target.pid}/fd/0",
               "continue", "continue")
    with Sampler("--rate", 200, target.pid) as sampler:
        sampler.see_present()
        target.process.send_signal(signal.SIGCONT)
        target.report()
        sampler.see_present()
        (result,) = sampler.finish()
    assert any("no perl frames" in warning["message"] for warning in result["warnings"])
    assert any("main::idle" in names(stack) for stack in result["threads"][0]["stacks"])


@pytest.mark.parametrize("language", INTERPRETERS)
def test_code_that_is_freed_or_moved_does_not_leave_its_name_behind(start, language):
    target = start(*INTERPRETERS[language], HERE / f"generations.{language}")
    target.report()
    with Sampler("--rate", 100, target.pid) as sampler:
        for _ in range(3):
            sampler.see_present()
            enter(target, "")
        sampler.see_present()
        (result,) = sampler.finish()
    seen = {(each["function"].removeprefix("main::"), each["file"], each["line"])
            for stack in thread_of(result, target.pid)["stacks"] for each in stack["frames"]
            if "gen_" in each.get("function", "")}
    assert seen == {(f"gen_{n}", f"gen_{n}.{language}", n + 1) for n in range(1, 5)}


@pytest.mark.parametrize("padding", [0, 200_000])
@pytest.mark.parametrize("node", builds(also=["official-26"]))
def test_a_worker_does_not_get_the_lines_of_the_one_before(start, node, padding):
    target = start(node, SCRIPTS / "successive_workers.js", padding)
    target.report()
    both = {("at_line_11", 11), ("at_line_22", 22)}

    def one_run_sees_both():
        (result,) = checked("-n", 300, target.pid, status=None)
        seen = {(each["function"], each["line"]) for thread in result["threads"]
                for stack in thread["stacks"] for each in stack["frames"]
                if each.get("function", "").startswith("at_line_") and "line" in each}
        assert seen <= both
        return seen == both

    wait_until(one_run_sees_both, "each kind of worker is sampled")


def test_memory_stays_flat(start):
    with Sampler("--rate", 10_000, "--tasks", start_pool(start, 1).pid) as sampler:
        sampler.reach(200)
        early = sampler.memory()
        sampler.reach(sampler.taken() + 2000)
        assert sampler.memory() < early * 1.05 + 128


def test_samples_are_grouped_across_threads_and_processes(start):
    pools = [start_pool(start, 3) for _ in range(2)]
    (result,) = checked("-g", "-n", 5, "--tasks", *(pool.pid for pool in pools))
    commonest = result["groups"][0]
    assert "take_job" in names(commonest) and commonest["count"] == 30
    assert [thread["count"] for thread in commonest["threads"]] == [5] * 6
    assert with_function(result["groups"], "serve")["count"] == 60
    assert [process["sampling"]["samples"] for process in result["processes"]] == [5, 5]


@pytest.mark.parametrize("options", [["-n", 2], ["-g"], ["-g", "-n", 2]])
def test_json_holds_every_frame_whatever_is_shown(start, options):
    pid = start_pool(start, 2).pid
    kept = run("--json", "--frames", "script", *options, pid).stdout.encode()
    for view in ("all", "merged", "native", "script"):
        drawn = ["--format", "folded", "--frames", view]
        assert run(*drawn, "-", input=kept).stdout == run(*drawn, *options, pid).stdout


def test_only_the_selected_threads_are_counted(start):
    (result,) = checked("-n", 3, "--thread", "odd", start_pool(start, 3, "odd").pid)
    assert [(thread["name"], thread["samples"]) for thread in result["threads"]] == [("odd", 3)]


def sampled(*stacks):
    process = made_up([], sampling={"samples": len(stacks), "rate": 1, "duration_us": 1})
    process["threads"][0]["stacks"] = [
        {"count": 1, "frames": [frame(name) for name in stack if name != "..."]}
        | ({"truncated": "lost"} if "..." in stack else {}) for stack in stacks]
    return saved(process)


@pytest.mark.parametrize("stacks, deepest", [
    ([["a", "loop:5", "main"], ["b", "loop:5", "main"]], "loop  app.py:5"),
    ([["a", "loop:5", "main"], ["b", "loop:6", "main"], ["loop:7", "main"]], "loop  app.py"),
    ([["loop:5", "main"], ["loop:6", "main"], ["other", "main"]], "main  app.py:1"),
    ([["loop:5", "main"], ["main"]], "main  app.py:1"),
    ([["a", "loop:5", "main"], ["b", "loop:5", "main"], ["a", "..."]], "loop  app.py:5"),
])
def test_the_deepest_common_frame(stacks, deepest):
    assert f"in common\n  python  {deepest}\n" in run("-", input=sampled(*stacks)).stdout


def test_saved_samples_are_counted_again_in_a_narrower_view():
    samples = sampled(["libc.so`read", "main"], ["libc.so`write", "main"])
    assert "moving among 2 stacks" in run("-", input=samples).stdout
    assert "stuck on one stack in 2" in run("--frames", "script", "-", input=samples).stdout


@pytest.mark.parametrize("arguments, complaint", [
    (["-n", "0"], "--samples takes"),
    (["--rate", "0"], "--rate takes"),
    (["--rate", "nan"], "--rate takes"),
    (["--rate", "1e9"], "--rate takes"),
    (["-n", "2", "-l"], "leave out --locals"),
    (["-n", "2"], "only a process can be sampled"),
])
def test_usage_errors(arguments, complaint):
    assert complaint in run(*arguments, "-", status=64).stderr

"""What samples are made into: top functions, verdicts on threads, and which samples count."""

import os
import re
import signal
import time

import pytest

from aggregate.sampler import Sampler
from aggregate.scenes import (HERE, INTERPRETERS, PYTHON, checked, made_up, names, profile_of,
                              resting, saved, start_phases)
from harness.compiler import build
from harness.target import wait_until
from harness.tool import PATIENCE, run, thread_of

WORKER = [(50, 50, "walk:4", "walk:5", "walk:5", "main:2", "app`_start"),
          (30, 10, "libc.so`read", "load:7", "main:3", "app`_start"),
          (20, 20, "load:8", "main:3", "app`_start")]
SLEEPER = [(100, 0, "libc.so`poll", "serve")]


def text(*arguments, of):
    return run(*arguments, "-", input=saved(*of)).stdout


def folded(*arguments, **options):
    lines = run("--format", "folded", *arguments, **options).stdout.splitlines()
    return {path: int(count) for path, _, count in (line.rpartition(" ") for line in lines)}


def top(report):
    """The rows of the first table: name, own share, total share, and share on CPU."""
    table = report.split("  own  total  on CPU\n")[1].split("\n\n")[0]
    return [(words[4], *words[:3]) for words in map(str.split, table.splitlines())]


def test_text_starts_with_the_top_functions():
    report = text(of=[profile_of(WORKER)])
    assert report.split("\n\n")[1].startswith("top functions in 100 samples")
    # A recursion counts once, a function's lines count together, and _start tells nothing.
    assert top(report) == [("walk", "50%", "50%", "100%"), ("libc.so`read", "30%", "30%", "33%"),
                           ("load", "20%", "50%", "60%"), ("main", "0%", "100%", "80%")]
    assert top(text("--frames", "script", of=[profile_of(WORKER)]))[:2] == [
        ("walk", "50%", "50%", "100%"), ("load", "50%", "50%", "60%")]


def test_processes_have_a_table_each_and_groups_have_one():
    processes = [profile_of(WORKER), profile_of(SLEEPER, pid=200)]
    assert [top(each)[0][:2] for each in text(of=processes).split(": app\n")[1:]] == [
        ("walk", "50%"), ("libc.so`poll", "100%")]
    grouped = text("--group", of=processes)
    assert grouped.split("\n\n")[1].startswith("top functions in 200 samples")
    assert [row[:2] for row in top(grouped)[:2]] == [("libc.so`poll", "50%"), ("walk", "25%")]
    assert top(text(of=checked("--group", "-", input=saved(*processes)))) == top(grouped)


def test_a_long_table_keeps_the_callers_that_matter():
    leaves = [(5, 5, f"leaf{number}", "main") for number in range(20)]
    rows = top(text(of=[profile_of(leaves)]))
    assert len(rows) == 16 and rows[10][:3] == ("main", "0%", "100%")


def test_a_plain_snapshot_and_a_brief_report_have_no_table():
    assert "top functions" not in text(of=[made_up(["main"])])
    assert "top functions" not in text("--group", of=[made_up(["main"])])
    assert "top functions" not in text("--brief", of=[profile_of(WORKER)])


def test_a_deadlock_comes_before_the_table(start):
    target = start(build("aggregate/deadlock.c", "-pthread"))
    target.report()
    target.wait_all_blocked()
    for options in [], ["--group"]:
        report = run("-n", 2, *options, target.pid).stdout
        assert report.index("deadlock:") < report.index("top functions")
    kept = saved(*checked("-n", 2, "--on-cpu", target.pid))
    assert "deadlock:" in run("--check", "-", input=kept, status=3).stdout


@pytest.mark.parametrize("language", ["python", "c"])
def test_wakeups_are_counted_and_ours_are_not(start, language):
    """The C program's frames need all its registers, so each sample wakes it too."""
    wakeups = 200
    target = (start(PYTHON, HERE / "waker.py") if language == "python"
              else start(build("aggregate/waker.c", "-O0")))
    target.report()
    target.wait_blocked()
    (still,) = checked("-n", 20, "--rate", 500, target.pid)[0]["threads"]
    assert still["stuck"] and "wakeups" not in still

    with Sampler("--rate", 20, target.pid) as sampler:
        sampler.reach(2)
        sampler.process.send_signal(signal.SIGSTOP)
        os.waitpid(sampler.process.pid, os.WUNTRACED)
        for _ in range(wakeups):
            target.tell()
            target.report()
            wait_until(lambda: target.state() == "S", "it sleeps again")
        sampler.process.send_signal(signal.SIGCONT)
        (result,) = sampler.finish()
    (thread,) = result["threads"]
    # Next to a stop some may be lost, and a sample under way may make it wait for a lock.
    assert wakeups - 2 * thread["samples"] - 8 <= thread["wakeups"] <= wakeups + 8
    assert "stuck" not in thread


@pytest.mark.parametrize("stacks, keys, manner, flags", [
    (SLEEPER, {}, "stuck on one stack in 100 samples", {"stuck"}),
    (SLEEPER, {"wakeups": 106}, "coming back to one stack in 100 samples", set()),
    (SLEEPER, {"wakeups": 400, "wait": {"kind": "gil"}}, "stuck on one stack", {"stuck"}),
    ([(100, 40, "poll")], {}, "coming back to one stack", set()),
    ([(100, 100, "spin")], {"wakeups": 1}, "spinning on one stack", {"stuck", "spinning"}),
    ([(60, 60, "a"), (40, 37, "b")], {}, "spinning or computing among 2 stacks", {"spinning"}),
    (WORKER, {}, "moving among 3 stacks", set()),
])
def test_what_a_thread_is_said_to_do(stacks, keys, manner, flags):
    process = profile_of(stacks)
    process["threads"][0] |= keys
    report = text(of=[process])
    assert f"\n {manner}" in report
    hint = " it woke 106 times or more; to see what it does then, run pyperlstack --trace 100\n"
    assert re.findall(" it woke.*\n", report) == [hint] * (keys.get("wakeups") == 106)
    (thread,) = checked("-", input=saved(process))[0]["threads"]
    assert {"stuck", "spinning"} & set(thread) == flags


def test_a_process_that_was_at_work_is_not_called_idle():
    def verdicts(on_cpu):
        process = profile_of([(100, on_cpu, "libc.so`accept", "serve")], thread_count=1)
        process["threads"][0] |= {"state": "sleeping", "wait": {
            "kind": "socket", "object": "a connection", "idle": True, "others": "anyone"}}
        return [each["verdict"]
                for each in checked("-", input=saved(process))[0].get("findings", [])]

    assert (verdicts(0), verdicts(50)) == (["idle"], [])


@pytest.mark.parametrize("choice, counts", [("on-cpu", [50, 20, 10]), ("off-cpu", [100, 20])])
def test_every_format_keeps_the_chosen_samples(choice, counts):
    both = profile_of(WORKER, SLEEPER)
    option, total = f"--{choice}", sum(counts)
    drawn = folded(option, "-", input=saved(both))
    assert sorted(drawn.values(), reverse=True) == counts
    for options in [], ["--group"]:
        report = text(option, *options, of=[both])
        assert f"top functions in {total} samples" in report and f"; {choice} only\n" in report
        kept = checked(option, *options, "-", input=saved(both))
        assert folded("-", input=saved(*kept)) == drawn
        words = f"{total} samples {choice.replace('-cpu', ' CPU')} "
        assert words in text("--format", "svg", of=kept)
    assert words in text("--format", "speedscope", option, of=[both])


def test_a_thread_is_not_stuck_because_its_other_stacks_are_left_out():
    (kept,) = checked("--off-cpu", "-", input=saved(profile_of(WORKER)))
    (thread,) = kept["threads"]
    assert (len(thread["stacks"]), thread["left_out"], thread.get("stuck")) == (1, 80, None)
    assert " counted in 20 of its 100 samples: 0% on CPU" in text(of=[kept])


@pytest.mark.parametrize("sampling", [[], ["-n", 3]])
def test_live_threads_are_chosen_by_cpu(start, sampling):
    target = start_phases(start, "spin")
    for option, tids in (("--on-cpu", {target.roles["spinner"]}),
                         ("--off-cpu", {target.pid, target.roles["sleeper"]})):
        (result,) = checked(option, *sampling, resting(target).pid, status=None)
        assert {thread["tid"] for thread in result["threads"]} == tids


def test_it_is_said_when_no_sample_is_left():
    asleep = profile_of(SLEEPER)
    for options in [], ["--group"]:
        assert "note: no thread was seen on CPU" in text("--on-cpu", *options, of=[asleep])
    result = run("--on-cpu", "--format", "folded", "-", input=saved(asleep))
    assert not result.stdout and "nothing to draw" in result.stderr


def test_a_core_cannot_be_chosen_from_by_cpu():
    core = saved(made_up(["main"], source="core"))
    assert "does not say which threads" in run("--off-cpu", "-", input=core, status=2).stderr


def test_idle_helpers_are_left_out_and_that_is_said(start):
    target = start("node", "-e", "fs.writeSync(1, '{}\\n'); fs.readSync(0, Buffer.alloc(1))")
    target.report()
    target.wait_all_blocked()
    (result,) = checked("-n", 4, target.pid, status=None)
    result.pop("warnings", None)  # a helper may have been caught moving
    helpers = [thread for thread in result["threads"] if thread["tid"] != target.pid]
    idle = [sum(stack["count"] - stack["on_cpu"] for stack in thread["stacks"] if "idle" in stack)
            for thread in helpers]
    assert any(idle)
    assert not any("idle" in stack for stack in thread_of(result, target.pid)["stacks"])
    everything = sum(thread["samples"] for thread in result["threads"])
    remark = rf"left out: {sum(idle)} samples? of {sum(map(bool, idle))} idle helper thread"

    for kept in saved(result), saved(*checked("--group", "-", input=saved(result))):
        for options in [], ["--group"]:
            report = run(*options, "-", input=kept).stdout
            assert re.search(f"note: {remark}", report)
            assert f"top functions in {everything - sum(idle)} samples" in report
        drawn = run("--format", "svg", "-", input=kept)
        assert re.search(remark, drawn.stdout) and re.search(remark, drawn.stderr)
        assert sum(folded("-", input=kept).values()) == everything - sum(idle)
        for wish in ["--all-threads"], ["--thread", "*"]:
            assert sum(folded(*wish, "-", input=kept).values()) == everything
            assert "left out:" not in run(*wish, "-", input=kept).stdout


def test_a_helper_keeps_the_samples_in_which_it_works():
    process = profile_of([(90, 5, "libc.so`futex"), (10, 4, "node`compile")])
    process["threads"][0]["stacks"][0]["idle"] = True
    assert folded("-", input=saved(process)) == {"libc.so`futex": 5, "node`compile": 10}


def test_a_flame_graph_of_one_moment_leaves_idle_helpers_out():
    process = made_up(["main"], ["node`wait"])
    process["threads"][1]["flags"] = ["helper"]
    assert list(folded("-", input=saved(process))) == ["main (app.py:1)"]


def test_idle_helpers_are_not_the_rare_ones_of_a_group():
    process = made_up(["serve"], ["serve"], ["serve"], ["libjvm.so`collect"])
    process["threads"][3]["flags"] = ["helper"]
    grouped = text("--group", of=[process])
    assert "left out: 1 idle helper thread " in grouped and "rare" not in grouped
    assert text(of=checked("--group", "-", input=saved(process))) == grouped
    assert "libjvm.so`collect" in text("--group", "--all-threads", of=[process])


@pytest.mark.parametrize("language", ["py", "js"])
def test_garbage_collection_is_a_frame(start, language):
    target = start(*INTERPRETERS[language], HERE / f"collect.{language}")
    target.report()
    deadline = time.monotonic() + PATIENCE
    while True:
        (result,) = checked("-n", 5, target.pid, status=None)
        scripts = [names({"frames": [each for each in stack["frames"] if each["kind"] != "native"]})
                   for stack in thread_of(result, target.pid)["stacks"]]
        if ["[garbage collection]", "tidy"] in [each[:2] for each in scripts]:
            break
        assert time.monotonic() < deadline, scripts
    assert " gc      [garbage collection]\n" in run("-", input=saved(result), status=None).stdout


@pytest.mark.parametrize("stack, view, path", [
    (["libc.so`free", {"kind": "lua", "function": "f"}, "lua`main"], "merged",
     "lua`main;f;[garbage collection];libc.so`free"),
    (["libc.so`free", "f", "lua`main"], "native", "lua`main;[garbage collection];libc.so`free"),
    ([{"kind": "kernel", "function": "schedule"}, "lua`sweep"], "merged",
     "lua`sweep;[garbage collection];schedule_[k]"),
    ([], "script", "[garbage collection]"),
])
def test_any_runtime_gets_that_frame_by_flagging_the_thread(stack, view, path):
    process = made_up(stack)
    assert "garbage" not in "".join(folded("-", input=saved(process)))
    process["threads"][0]["flags"] = ["gc"]
    assert folded("--frames", view, "-", input=saved(process)) == {path: 1}


def test_time_is_the_count_over_the_rate_that_was_achieved():
    assert folded("--weight", "time", "-", input=saved(profile_of(SLEEPER))) == {
        "serve (app.py:1);libc.so`poll": 2_000_000}


@pytest.mark.parametrize("arguments, process, status, complaint", [
    (["--on-cpu", "--off-cpu"], made_up([]), 64, "exclude each other"),
    (["--weight", "size"], made_up([]), 64, "one of count, time, bytes"),
    (["--weight", "time"], made_up([]), 64, "is for flame graphs"),
    (["--format", "svg", "--weight", "bytes", "-n", 2], made_up([]), 64, "needs --trace"),
    (["--format", "svg", "--weight", "bytes"], profile_of(SLEEPER), 2, "needs --trace"),
    (["--format", "svg", "--weight", "time"], made_up([]), 2, "needs --samples"),
])
def test_what_cannot_be_had_is_refused(arguments, process, status, complaint):
    result = run(*arguments, "-", input=saved(process), status=status)
    assert complaint in result.stderr and not result.stdout

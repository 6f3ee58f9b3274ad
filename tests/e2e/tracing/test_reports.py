"""What is printed of a trace, and what becomes of a saved one."""

import contextlib
import json
import re
import subprocess

import pytest

from harness.target import Target
from harness.tool import PATIENCE, PROGRAM, run
from harness.tracer import calls_of, total, attached, valid
from perl.builds import SYSTEM_PERL
from tracing.scenes import PYTHON, SCRIPTS, python, run_traced
from v8.nodes import SYSTEM_NODE

FAILURES = r"(?m)^ *37 openat ENOENT no-such-file, fail \(counted\.py:15\)"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    directory = tmp_path_factory.mktemp("saved")
    target = Target([PYTHON, SCRIPTS / "counted.py"], directory)
    with contextlib.ExitStack() as stack:
        stack.callback(target.end)
        target.report()
        with attached(target, "--json", "-o", directory / "trace.json", calls="file,io") as tracer:
            target.tell()
            tracer.result()
    return directory / "trace.json"


def folded(*arguments):
    lines = run("--format", "folded", *arguments).stdout.splitlines()
    return {stack: int(width) for stack, _, width in (line.rpartition(" ") for line in lines)}


def width_of(leaf, *arguments):
    return sum(width for stack, width in folded(*arguments).items()
               if re.search(leaf, stack))


def test_the_failing_call_comes_first(start):
    target = start(SYSTEM_PERL, SCRIPTS / "counted.pl")
    target.report()
    with attached(target) as tracer:
        target.tell()
        text = tracer.result().stdout
    _, overview, _, first = text.split("\n")[:4]
    assert re.match(r"\d+ calls in .*; tracing (slowed it by|made it at least)", overview)
    assert first.startswith(" 37 openat ENOENT no-such-file, main::fail (counted.pl:6)  [")
    assert "\nfiles opened: 1\n  1 /dev/null\n" in text
    assert re.search(r"(?m)^  perl +\(main\) +.*counted\.pl:19$", text)


def test_a_lock_that_is_polled_comes_before_the_sleeps_between(start):
    target = python(start, """import fcntl
first, second = open('lock', 'w'), open('lock')
fcntl.flock(first, fcntl.LOCK_EX)
for _ in range(3):
    try: fcntl.flock(second, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError: time.sleep(0.02)""")
    with attached(target, "--json", calls="flock,wait") as tracer:
        target.tell()
        (process,) = tracer.result().snapshots
    assert process["calls"][0] in calls_of(process, "flock", "EAGAIN", f"{start.directory}/lock")


@pytest.mark.parametrize("calls, command, note", [
    ("open", "cat /dev/null", "such as openat"), ("kill", "kill -USR1 $$", "killed by SIGUSR1")])
def test_a_brief_report_explains_itself(calls, command, note):
    done = subprocess.run([PROGRAM, f"--trace={calls}", "--brief", "--run", "sh", "-c", command],
                          capture_output=True, text=True, timeout=PATIENCE)
    assert note in done.stderr


def test_a_saved_trace_is_written_again_as_it_was(saved):
    assert valid(run("--json", saved)) == [json.loads(saved.read_text())]
    assert re.search(FAILURES, run(saved).stdout)
    assert "Distribution" not in run("--brief", saved).stdout


def test_saved_traces_add_up(saved):
    (alone,) = run("--json", saved).snapshots
    grouped = run("--json", "--group", saved, saved)
    (twice,) = valid(grouped)
    (thrice,) = valid(run("--json", "--group", "-", saved, input=grouped.stdout.encode()))
    for sum_of, times in [(twice, 2), (thrice, 3)]:
        assert sum_of["trace"]["processes"] == times
        assert total(sum_of["calls"]) == times * total(alone["calls"])
        assert sum_of["trace"]["opened"]["total"] == times * alone["trace"]["opened"]["total"]
        failures = calls_of(sum_of, "openat", "ENOENT", "no-such-file")
        assert len(sum_of["calls"]) == len(alone["calls"])
        assert total(failures) == sum(each["object_counts"][0] for each in failures) == 37 * times
        for summary in sum_of["trace"]["syscalls"]:
            assert total(summary["latencies_us"]) == summary["count"]
    assert re.search(FAILURES.replace("37", "74"), run("--group", saved, saved).stdout)


def test_flame_graphs_by_count_time_and_bytes(saved):
    (process,) = run("--json", saved).snapshots
    assert width_of(r";fail \(.*:15\);.*;openat ENOENT$", saved) == 37
    assert width_of(r";fill \(.*;write$", "--weight", "bytes", saved) == 150 * len("secret-data")
    elapsed, cpu = total(process["calls"], "time_us"), total(process["calls"], "cpu_us")
    assert width_of("", "--weight", "time", saved) == elapsed
    assert width_of("", "--on-cpu", saved) == cpu
    assert width_of("", "--off-cpu", saved) == elapsed - cpu
    assert "openat ENOENT" in run("--format", "svg", saved).stdout
    assert json.loads(run("--format", "speedscope", saved).stdout)["profiles"]


def test_calls_and_stacks_are_not_drawn_together(saved, start):
    target = python(start, "")
    assert "drawn together" in run("--format", "folded", saved, target.pid, status=2).stderr


@pytest.mark.parametrize("damage", [
    lambda process: process["calls"][0].update(objects=["a"], object_counts=[]),
    lambda process: process["calls"][0].update(count=0),
    lambda process: process["calls"][0].pop("syscall"),
    lambda process: process["trace"].update(processes=0),
])
def test_a_damaged_trace_is_refused(saved, damage):
    process = json.loads(saved.read_text())
    damage(process)
    assert "line 1" in run("-", input=json.dumps(process).encode(), status=2).stderr


def test_vast_numbers_do_not_wrap(saved):
    vast = re.sub(r'("(?:count|from|time_us|bytes|total)":)\d+', rf"\g<1>{2 ** 53}",
                  saved.read_text())
    (sum_of,) = run("--json", "--group", "-", input=vast.encode() * 3).snapshots
    assert {calls["count"] for calls in sum_of["calls"]} == {2 ** 53 - 1}
    run("--group", "-", input=vast.encode() * 3)


def test_each_call_gets_a_line_as_it_ends(start):
    target = python(start, "os.access('no-such-file', 0); os.getppid(); os.read(0, 1)")
    with attached(target, "--each", calls="access,getppid") as tracer:
        target.tell()
        tracer.await_output("getppid")
        first, second, *rest = tracer.interrupt().stdout.split("\n")
    when, where = rf"\d\d:\d\d:\d\d\.\d{{6}} {target.pid}", r"<module> \(<string>:3\)  \[.*s\]"
    assert re.fullmatch(f"{when} access ENOENT no-such-file, {where}", first)
    assert re.fullmatch(f"{when} getppid = {target.status()['PPid']}, {where}", second)
    assert any(line.startswith("2 calls in") for line in rest)


def test_each_in_json_is_followed_by_its_sum(tmp_path):
    *lines, process = run_traced(tmp_path, "--trace=openat", "--failed", "--each", "--run", PYTHON,
                                 SCRIPTS / "counted.py", input=b"\n")
    assert len(lines) == total(process["calls"])
    ours = [line for line in lines if line["objects"] == ["no-such-file"]]
    assert [line["at"]["line"] for line in ours] == [15] * 37
    assert [line["time"] for line in lines] == sorted(line["time"] for line in lines)
    assert valid(run("--json", tmp_path / "trace.json")) == [process]


def test_idle_helpers_stay_out_of_the_way(start):
    target = start(SYSTEM_NODE, "-e", "console.log('{}'); setInterval(() => {}, 1e6)")
    target.report()
    with attached(target, "--json", tids=target.tids()) as tracer:
        trace = tracer.interrupt().stdout.encode()
    (process,) = valid(run("--json", "-", input=trace))
    assert process["calls"][0]["syscall"].startswith("epoll")
    assert total(each for each in process["calls"] if each.get("helper")) >= 4
    assert "futex (unfinished)" not in run("--brief", "-", input=trace).stdout
    assert "futex (unfinished)" in run("--brief", "--all-threads", "-", input=trace).stdout
    drawn = run("--format", "folded", "--off-cpu", "-", input=trace)
    assert "futex" not in drawn.stdout and "idle helper threads" in drawn.stderr


@pytest.mark.parametrize("arguments, words", [
    (["--trace=opne", 1], "'opne' is no system call"),
    (["--trace=", 1], "no system call"),
    (["--trace", "file", 1], "--trace=CALLS"),
    (["--trace", __file__], "without --trace"),
    (["--failed", 1], "need --trace"),
    (["--each", 1], "need --trace"),
    (["--trace", "--slower", "soon", 1], "milliseconds"),
    (["--trace", "-n", 3, 1], "one at a time"),
    (["--trace", "-F", 1], "--no-stop"),
    (["--trace", "--each", "--format", "svg", 1], "no flame graph"),
    (["--trace", "--run"], "needs a command"),
    (["--run", "true"], "needs --after, --watch, --trace"),
    (["--trace", 1, "--run", "true"], "only target"),
])
def test_options_that_do_not_fit(arguments, words):
    arguments = [2 ** 30 if word == 1 else word for word in arguments]
    assert words in run(*arguments, status=64).stderr


def test_a_process_that_is_not_there():
    assert "no such process" in run("--trace", 2 ** 30, status=2).stderr

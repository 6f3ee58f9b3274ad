"""--watch. A report is awaited; that none is repeated shows in which one comes next."""

import json
import re
import signal
from pathlib import Path

import pytest

from catching.setting import (PYTHON, SCRIPTS, WORKER, Machine, causes, children_of, stops_made_by,
                              tids_in)
from harness.privileges import needs_namespaces
from harness.schema import VALIDATOR
from harness.target import asleep, wait_until
from harness.tool import PATIENCE, PROGRAM, ROOT, Result, environment, run, snapshot
from kernels.test_imitated import imitating

# More rounds bring a larger budget, which a build with sanitizers needs.
WATCH = ["--watch", "--rate", 40]


def watch(start, *arguments, begin=None):
    with (start.directory / "errors").open("w") as errors:
        return (begin or start)(PROGRAM, *WATCH, *arguments, stderr=errors, env=environment())


def finish(tool, status):
    """What it has yet to print."""
    code = tool.process.wait(PATIENCE)
    return Result(code, tool.rest().decode(), (tool.directory / "errors").read_text()).check(status)


def order(worker, word):
    worker.tell(word)
    return sorted(worker.report() or [])


def only_finding(report):
    (finding,) = report["findings"]
    return finding


def test_each_hang_is_reported_once_with_a_core_up_to_the_limit(start, tmp_path):
    worker = asleep(start, *WORKER)
    order(worker, "work")
    (tmp_path / "core").write_text("of an earlier watch")
    first = order(worker, "deadlock")
    tool = watch(start, "--json", "--check", "--save-core", "core", "--max-cores", 2, worker.pid)
    report = tool.report()
    VALIDATOR.validate(report)
    assert tids_in(only_finding(report)) == first
    assert {"code": "core-saved", "message": "its core is saved as core.2"} in report["notes"]

    second = order(worker, "deadlock")
    report = tool.report()
    assert tids_in(only_finding(report)) == second
    assert "core-not-saved" in [note["code"] for note in report["notes"]]
    tool.process.terminate()
    assert finish(tool, 3).stdout == ""
    assert sorted(path.name for path in tmp_path.glob("core*")) == ["core", "core.2"]
    assert (tmp_path / "core").read_text() == "of an earlier watch"
    assert tids_in(snapshot(tmp_path / "core.2", status=None)["findings"][0]) == first


@needs_namespaces
def test_a_process_that_comes_later_is_watched(start):
    machine = Machine(start)
    log = start.directory / "log"
    log.write_text("earlier\n")
    tool = watch(start, "--brief", "-o", log, "--name", "*worker.py * wanted", begin=machine.start)
    wait_until(lambda: any(map(children_of, children_of(tool.pid))), "it has searched")
    machine.worker("deadlock", "unwanted")
    wanted = machine.worker("deadlock", "wanted")
    wait_until(lambda: "take_both" in log.read_text(), "it is reported")
    text = log.read_text()
    assert re.match(rf"earlier\n{wanted.inner}: .*   at \d{{4}}-\S+Z\n\ndeadlock: ", text)
    assert text.count("deadlock: ") == 1 and "native" not in text


def test_a_deadlock_of_three_processes_is_one_report(start):
    parent = start(PYTHON, ROOT / "tests/gallery/hangs/report_wait_with_output_unread.py")
    parent.report()
    tool = watch(start, "--json", "--tree", parent.pid)
    finding = only_finding(tool.report())
    (shell,) = children_of(parent.pid)
    assert {party["pid"] for party in finding["parties"]} == \
        {parent.pid, shell, *children_of(shell)}
    parent.end()
    assert finish(tool, 0).stdout == ""


def test_healthy_processes_are_not_stopped(start, tmp_path):
    workers = [start(*WORKER, word) for word in ("spin", "work", "idle")]
    pids = [worker.report()["pid"] for worker in workers]

    def watching(before):
        result = run(*before[1:], PROGRAM, *WATCH, "--check", "--duration", 1.3, "--save-core",
                     tmp_path / "core", *pids, program=before[0])
        assert (result.stdout, result.stderr) == ("", "")

    assert stops_made_by(tmp_path, watching) == 0
    assert not (tmp_path / "core").exists()


@pytest.mark.matrix
def test_a_command_is_watched_and_its_success_is_checked(start):
    tool = watch(start, "--json", "--check", "-o", "-", "--run", "sh", "-c", '"$@"; true', "sh",
                 *WORKER, "deadlock")
    lines = sorted([tool.report(), tool.report()], key=len)
    assert (lines[1]["pid"], causes(lines[1])) == (lines[0]["pid"], ["cycle"])
    tool.process.stdin.close()
    finish(tool, 3)


def test_it_ends_with_its_targets_its_rounds_or_a_signal(start):
    worker = asleep(start, *WORKER)
    assert run("--watch", "--rate", 1000, "--samples", 20, worker.pid).stdout == ""
    tool = watch(start, worker.pid)
    wait_until(lambda: children_of(tool.pid), "it has begun")
    tool.process.send_signal(signal.SIGINT)
    assert finish(tool, None).stderr == ""
    worker.end()
    assert "no such process" in run("--watch", 2**22 + 1, status=2).stderr


@pytest.mark.parametrize("option", ["--name", "--cgroup"])
def test_it_says_once_that_nothing_matches_yet(option):
    complaints = run("--watch", "--rate", 1000, "--samples", 40, option, "/no such").stderr
    assert complaints.count("\n") == 1
    assert f"watching, but so far: no process matches {option} '/no such'" in complaints


def test_it_says_once_that_it_cannot_sample(start):
    pids = [start(*WORKER, "spin").report()["pid"] for _ in range(2)]
    complaints = wait_until(
        lambda: run("--watch", "--samples", 1, *pids, env=imitating("no_perf")).stderr, "one runs")
    assert complaints.count("\n") == 1 and "a hang that spins can be missed" in complaints


@pytest.mark.parametrize("option", ["-o", "--save-core"])
def test_a_file_that_cannot_be_written_is_told_at_once(option):
    assert "cannot write /nonexistent/file" in \
        run("--watch", option, "/nonexistent/file", "--name", "no such name", status=2).stderr


@pytest.mark.matrix
def test_a_deadlock_of_tasks_is_found_although_every_thread_moves(start):
    worker = asleep(start, *WORKER)
    order(worker, "deadlock")
    tool = watch(start, "--json", worker.pid)
    tool.report()
    order(worker, "tasks")
    assert all("task" in party for party in tool.report()["findings"][0]["parties"])


@pytest.mark.matrix
def test_a_hang_that_comes_back_is_reported_again(start):
    worker = asleep(start, *WORKER)
    order(worker, "loop")
    order(worker, "block")
    wait_until(lambda: "loop" in causes(snapshot(worker.pid, status=None)), "it has set in")
    tool = watch(start, "--json", worker.pid)
    assert causes(tool.report()) == ["loop"]

    def reported_after(word):
        """A new deadlock marks the time: it takes two snapshots, like any other news."""
        order(worker, word)
        order(worker, "deadlock")
        found = []
        while "cycle" not in found:
            found += causes(tool.report())
        return found

    wait_until(lambda: "loop" in reported_after("unblock") + reported_after("block"), "it is told")


@pytest.mark.matrix
def test_a_spinning_event_loop_is_reported(start):
    target = start("node", ROOT / "tests/gallery/hangs/node_microtasks_poll_flag.js")
    target.report()
    assert causes(watch(start, "--json", target.pid).report()) == ["loop"]


@pytest.mark.matrix
def test_a_watched_command_still_has_its_deadline(tmp_path):
    log = tmp_path / "log"
    for seconds in (4 * 2**turn for turn in range(6)):
        log.write_text("")
        run(*WATCH, "--after", seconds, "--json", "-o", log, "--run", PYTHON, SCRIPTS / "family.py",
            status=124)
        reports = [json.loads(line) for line in log.read_text().splitlines()]
        hung = [report for report in reports if "cycle" in causes(report)]
        if len(hung) == 2:
            break
    assert len(hung) == 2 and len(reports) == 8
    assert not any(Path(f"/proc/{report['pid']}").exists() for report in reports)

"""What is reported of event loops, their tasks' waits and running builtins."""

import pytest

from harness.target import wait_until
from harness.tool import frames_of, snapshot, thread_of
from python.interpreters import ONE_OF_EACH, SYSTEM, note_codes, on, running, settle

on_each = on(ONE_OF_EACH, lambda python: python.version >= (3, 8))


def by_name(process):
    return {task["name"]: task for task in process.get("tasks", [])}


def settled_snapshots(python, directory, arguments, *option_lists):
    with running(python, directory, "loops.py", *arguments) as target:
        target.report()
        settle(target)
        return [snapshot(target.pid, *options) for options in option_lists]


@on_each
def test_each_kind_of_wait_is_named_but_only_the_deadlock_by_default(python, tmp_path):
    plain, full = settled_snapshots(python, tmp_path, ["kinds"], [], ["--tasks"])
    assert sorted(by_name(plain)) == ["left", "right"]
    for process in (plain, full):
        assert [each["verdict"] for each in process["findings"]].count("deadlock") == 1
    tasks = by_name(full)
    waits = {name: task["wait"] for name, task in tasks.items()}
    assert [each["task"] for each in waits["behind"]["on"]] == [tasks["keeper"]["id"]]
    assert waits["hasty"]["timed"] and not waits["patient"].get("timed")
    assert [waits[name]["kind"] for name in ("notified", "flagged")] == ["condition", "event"]
    assert [waits[name]["contents"] for name in ("getter", "putter", "joiner")] == [
        "empty", "full, with 1 item", "1 item, with 1 unfinished task"]


@on_each
def test_only_an_unretrieved_exception_beside_a_future_is_blamed(python, tmp_path):
    plain, full = settled_snapshots(python, tmp_path, ["failures"], [], ["--locals"])
    assert list(by_name(plain)) == ["orphan"]
    (hint,) = by_name(plain)["orphan"]["wait"]["hints"]
    assert '"unseen"' in hint and "ValueError in fail" in hint and "secret" not in hint
    assert "ValueError('secret')" in by_name(full)["orphan"]["wait"]["hints"][0]


@on_each
def test_a_crowd_is_sampled_unless_it_shows_trouble(python, tmp_path):
    (calm,) = settled_snapshots(python, tmp_path, ["crowd", 5000], [])
    assert "python-many-tasks" in note_codes(calm) and not by_name(calm)
    (troubled,) = settled_snapshots(python, tmp_path, ["crowd", 5000, "deadlock"], [])
    assert sorted(by_name(troubled)) == ["left", "right"]


def test_only_the_users_frames_are_not_marked_as_library(tmp_path):
    (process,) = settled_snapshots(SYSTEM, tmp_path, ["crowd", 0], [])
    frames = frames_of(thread_of(process, process["pid"]), "python")
    assert len(frames) > 1
    assert [each["function"] for each in frames if not each.get("library")] == ["<module>"]


@pytest.mark.parametrize("source", ["live", "kernel"])
@on_each
def test_a_match_has_its_pattern_and_only_with_locals_its_string(python, source, tmp_path):
    with running(python, tmp_path, "loops.py", "backtrack") as target:
        target.report()

        def is_matching():
            return "Pattern" in str(snapshot(target.pid, status=None)["threads"][0].get("busy"))

        wait_until(is_matching, "the match to begin")
        operand = target.operand(source)
        plain, full = snapshot(operand), snapshot(operand, "--locals")
    assert plain["threads"][0]["busy"]["what"] == "re.Pattern.match (pattern '(a+)+b')"
    assert f"string '{'a' * 70}'" in full["threads"][0]["busy"]["what"]
    assert plain["loops"][0]["task"] == "Task-1"

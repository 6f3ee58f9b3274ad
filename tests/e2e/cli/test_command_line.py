"""Operands, options and exit statuses."""

import os
import pty
import re
import subprocess

import pytest

from harness.terminal import read_to_end
from harness.tool import PROGRAM, environment, run, snapshot
from native.shapes import copy, hung, program, shape


def tids(process):
    return [thread["tid"] for thread in process["threads"]]


def test_operand_forms(start):
    target = shape(start, "threads", 4, threads=5)
    pid, everyone = target.pid, target.tids()
    first, second, third, fourth = sorted(everyone[1:])
    for operand, expected in {
        pid: everyone,
        f"/proc/{pid}": everyone,
        f"/proc/{pid}/": everyone,
        second: [second],
        f"/proc/{pid}/task/{third}": [third],
        f"{pid}/{pid}": [pid],
        f"{pid}/{first},{third}-{fourth}":
            [first, *(tid for tid in everyone if third <= tid <= fourth)],
    }.items():
        process = snapshot(operand)
        assert (process["pid"], sorted(tids(process))) == (pid, sorted(expected)), operand


def test_selecting_threads_that_are_not_there(start):
    pid = shape(start, "plain").pid
    assert "no such thread" in run(f"{pid}/{pid + 1}", status=2).stderr
    result = run("--json", f"{pid}/{pid},{pid + 1}", status=1)
    assert tids(result.snapshots[0]) == [pid] and f"no thread {pid + 1}" in result.stderr


def test_one_failing_target_does_not_stop_the_others(start):
    first, second = shape(start, "plain").pid, shape(start, "plain").pid
    result = run(first, "/nonexistent", second, "-j", status=1)
    assert [process["pid"] for process in result.snapshots] == [first, second]
    assert result.stderr.startswith("pyperlstack: /nonexistent: no such file")


@pytest.mark.parametrize("arguments, message", [
    ([], "name a process"),
    (["--bogus", "1"], "unknown or ambiguous option --bogus"),
    (["-Z", "1"], "unknown option -Z"),
    (["1", "--frames"], "--frames needs a value"),
    (["--json=1", "1"], "--json takes no value"),
    (["--frames", "some", "1"], "one of merged, all, script, native"),
    (["--timeout", "-1", "1"], "number of seconds"),
    (["--timeout", "nan", "1"], "number of seconds"),
    (["--max-frames", "0", "1"], "above 0"),
    (["--max-frames", "-5", "1"], "above 0"),
    (["--max-unpacked", "5X", "1"], "a size"),
    (["--sysroot", "/nonexistent", "1"], "No such file"),
    (["--exe", "/", "1"], "a regular file"),
    (["--after", "1"], "--after needs --run"),
    (["--after", "1", "1"], "--after needs --run"),
    (["--after", "0", "--run", "true"], "number of seconds"),
    (["--after", "10ms", "--run", "true"], "number of seconds"),
    (["--after", "12d", "--run", "true"], "number of seconds"),
    (["--after", "1", "--trace", "--run", "true"], "--after takes one snapshot"),
    (["--after", "1", "--name", "x", "--run", "true"], "leave out --name"),
    (["--run", "true"], "--run needs --after"),
    (["--name", ""], "a glob"),
    (["--cgroup", ""], "a path"),
    (["--all", "--trace"], "--all stops nothing"),
    (["--watch"], "name a process"),
    (["--watch", "/dev/null"], "only a whole process"),
    (["--watch", "1/1"], "only a whole process"),
    (["--watch", "--trace", "1"], "one at a time"),
    (["--watch", "--format", "svg", "1"], "no flame graph"),
    (["--watch", "--group", "1"], "leave out --group"),
    (["--watch", "--save-core", "/dev/null", "1"], "no regular file"),
    (["--max-cores", "2", "1"], "needs --save-core"),
    (["0"], "not a possible pid"),
    (["99999999999"], "not a possible pid"),
    (["1/9-7"], "not a list of thread ids"),
    (["1/2,"], "not a list of thread ids"),
])
def test_usage_errors(arguments, message):
    result = run(*arguments, status=64)
    assert message in result.stderr and not result.stdout


def test_help_and_version():
    assert run("--help").stdout.startswith("Usage: pyperlstack")
    assert re.fullmatch(r"pyperlstack \d+\.\d+\.\d+\n", run("-V").stdout)


def test_help_fits_on_a_screen_and_a_half():
    lines = run("--help").stdout.splitlines()
    assert len(lines) <= 36 and max(map(len, lines)) <= 80


def on_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    with subprocess.Popen([PROGRAM, *map(str, arguments)], stdout=theirs,
                          env=environment(TERM="xterm") | variables):
        os.close(theirs)
        return read_to_end(ours).decode()


def test_colour_only_on_a_terminal(start):
    pid = shape(start, "plain").pid
    assert "\x1b[" in on_terminal(pid)
    assert "\x1b" not in on_terminal(pid, NO_COLOR="1") + on_terminal("--color", "never", pid)
    plain = run(pid).stdout
    assert "\x1b" not in plain
    coloured = run("--color", "always", pid).stdout
    assert coloured != plain and re.sub("\x1b\\[[0-9;]*m", "", coloured) == plain


def test_control_characters_are_escaped(start, tmp_path):
    name = "a\x1b[1m\r\u202e\x9b"
    target = hung(start, copy(program(), tmp_path / name), "threads", 1, name, threads=2)
    escaped = r"a\x1b[1m\r\u202e\x9b"
    text = run(target.pid).stdout
    assert f'"{escaped}"' in text and f"{escaped}`hang" in text
    result = run("--json", target.pid)
    assert result.snapshots[0]["threads"][1]["name"] == name
    assert (text + result.stdout).replace("\n", "").isprintable()

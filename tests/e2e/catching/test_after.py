"""--after: the command finds everything as it would without us, until its time is up."""

import fcntl
import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest

from catching.setting import NEVER, PYTHON, SCRIPTS, Overdue, causes, children_of, threads_of
from harness.schema import VALIDATOR
from harness.target import wait_until
from harness.tool import PATIENCE, PROGRAM, environment, run, snapshot

MODES = [["--after", NEVER], ["--watch", "--rate", 50]]
LISTENER = [PYTHON, SCRIPTS / "listener.py"]


def outcome(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=PATIENCE,
                          env=environment(), **options)
    return done.returncode, done.stdout, done.stderr


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except OSError:
        return None


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("script", ["cat; echo oops >&2; exit 41", "exit 124", "kill -USR1 $$",
                                    "kill -KILL $$", "kill -INT $$", "kill -PIPE $$"])
def test_input_output_and_the_way_of_ending_pass(mode, script):
    assert outcome(PROGRAM, *mode, "--run", "sh", "-c", script, input="text") == \
        outcome("sh", "-c", script, input="text")


@pytest.mark.parametrize("command, status, words", [
    ("no-such-program", 127, "No such file or directory"), ("/dev/null", 126, "Permission denied")])
def test_a_command_that_cannot_be_executed(command, status, words):
    assert outcome(PROGRAM, "--after", NEVER, "--run", command) == \
        (status, "", f"pyperlstack: {command}: {words}\n")


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("is_odd", [False, True])
def test_all_that_is_inherited_comes_as_it_was(mode, is_odd):
    def prepare():
        if is_odd:
            for number in signal.SIGCHLD, signal.SIGINT, signal.SIGHUP, signal.SIGPIPE:
                signal.signal(number, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM, signal.SIGALRM])
            os.dup2(1, 7)
            os.close(0)

    options = {"preexec_fn": prepare, "close_fds": False}
    for command in (["grep", "-E", "^(Sig[BIP]|Shd|Tracer|Umask|NS[sp][ig])", "/proc/self/status"],
                    ["ls", "/proc/self/fd"], ["cat", "/proc/self/limits"], ["env"]):
        alone, guarded = (
            [line for line in outcome(*before, *command, **options)[1].split("\n")
             if not line.startswith("NSpid")] for before in ([], [PROGRAM, *mode, "--run"]))
        assert guarded == alone and len(alone) > 2


def test_a_pipe_closes_when_the_command_closes_it(start):
    tool = start(PROGRAM, "--after", NEVER, "--run", "sh", "-c", "exec >&-; read line")
    assert subprocess.run("cat", stdin=tool.process.stdout, timeout=PATIENCE).returncode == 0
    assert tool.process.poll() is None


def test_a_command_that_ends_keeps_its_daemons_and_leaves_no_report(start):
    report = start.directory / "report"
    tool = start(PROGRAM, "--after", NEVER, "-o", report, "--save-core", "core", "--run",
                 "sh", "-c", "exec 3<&0; (read line <&3; echo 5) &")
    assert tool.process.wait(PATIENCE) == 0
    tool.tell()
    assert tool.report() == 5
    assert not list(start.directory.iterdir())


@pytest.mark.parametrize("mode", [*MODES, MODES[0] + MODES[1]])
def test_each_signal_arrives_once(start, mode):
    tool = start(PROGRAM, *mode, "--run", *LISTENER)
    tool.report()
    for send in os.kill, os.killpg, os.kill:
        # Real-time signals are queued, so a double would show before the last.
        for number in signal.SIGHUP, signal.SIGINT, signal.SIGUSR1, signal.SIGALRM, signal.SIGRTMIN:
            send(tool.pid, number)
            assert tool.report() == number
            os.kill(tool.pid, signal.SIGRTMAX)
            assert tool.report() == signal.SIGRTMAX
    tool.process.terminate()
    assert tool.process.wait(PATIENCE) == 9


def test_to_kill_the_tool_kills_the_command(start):
    tool = start(PROGRAM, "--after", NEVER, "--run", *LISTENER)
    command = tool.report()["pid"]
    tool.process.kill()
    wait_until(lambda: state_of(command) in (None, "Z"), "it is dead")


@pytest.fixture
def job(start):
    """The listener as the foreground job of a terminal."""
    keyboard, terminal = pty.openpty()
    shell = start(PYTHON, SCRIPTS / "shell.py", PROGRAM, "--after", NEVER, "--run", *LISTENER,
                  stderr=terminal)
    os.close(terminal)
    tool, account = shell.report(), shell.report()
    assert account["in_front"]
    yield shell, keyboard, tool, account["pid"]
    if state_of(tool):
        os.killpg(tool, signal.SIGKILL)
    os.close(keyboard)


def test_the_keys_of_a_terminal(job):
    shell, keyboard, tool, command = job
    for _ in range(2):
        for key, number in (b"\x03", signal.SIGINT), (b"\x1c", signal.SIGQUIT):
            os.write(keyboard, key)
            assert shell.report() == number
            os.kill(tool, signal.SIGRTMAX)
            assert shell.report() == signal.SIGRTMAX
        os.write(keyboard, b"\x1a")
        assert shell.report() == {"stopped": signal.SIGTSTP}
        assert state_of(command) == "T"
        shell.tell("fg")
        wait_until(lambda: "T" not in (state_of(command), state_of(tool)), "they go on")
    os.kill(tool, signal.SIGTERM)
    assert shell.report() == {"ended": 9}


def test_the_tool_stops_and_goes_on_with_the_command_alone(job):
    shell, _, tool, command = job
    os.kill(command, signal.SIGTSTP)
    assert shell.report() == {"stopped": signal.SIGTSTP}
    os.kill(command, signal.SIGCONT)
    wait_until(lambda: state_of(tool) != "T", "the tool goes on")


@pytest.mark.parametrize("whom", ["$$", "0"])
def test_a_stop_does_not_put_off_the_deadline(whom):
    """Wherever the deadline finds it, the status is the same."""
    run("--after", 0.2, "--run", "sh", "-c", f"kill -STOP {whom}", status=124,
        start_new_session=True)


def family(start, *arguments):
    overdue = Overdue(start, *arguments, "--run", PYTHON, SCRIPTS / "family.py")
    pids = overdue.tool.report()
    wait_until(lambda: Path(f"/proc/{pids['grandchild']}/comm").read_text() == "sleep\n", "it runs")
    overdue.tool.wait_blocked(*threads_of(pids["command"]), pids["grandchild"])
    return overdue, pids


def test_the_whole_tree_is_reported_and_killed(start):
    overdue, pids = family(start, "--json")
    assert all(overdue.tool.status(pid)["TracerPid"] == "0" for pid in pids.values())
    result = overdue.finish()
    assert sorted(process["pid"] for process in result.snapshots) == sorted(pids.values())
    assert causes(result.snapshots[0])[0] == "cycle"
    VALIDATOR.validate(result.snapshots[0])
    assert "still running after 0.01 s" in result.stderr
    assert [name for name, pid in pids.items() if state_of(pid)] == []


def test_what_is_not_its_descendant_is_spared(start):
    """The bystander is in the same job, and even a child of the tool's own process."""
    shell = start("sh", "-c", 'exec 3<&0; (read line <&3; echo 5) & exec "$@"', "sh", PROGRAM,
                  "--after", 0.01, "-o", os.devnull, "--run", "sleep", 1000)
    assert shell.process.wait(PATIENCE) == 124
    shell.tell()
    assert shell.report() == 5


def test_a_tree_that_keeps_forking_is_killed(start):
    overdue = Overdue(start, "--brief", "--run", "sh", "-c",
                      "echo {}; while :; do setsid sh -c 'sleep 1000 &'; sleep 0.01; done")
    overdue.tool.report()
    (keeper,) = children_of(*children_of(overdue.tool.pid))
    wait_until(lambda: len(children_of(keeper)) > 5, "there are orphans")
    assert "pyperlstack: no such process" not in overdue.finish().stderr
    # Each of them has that pipe open.
    subprocess.run("cat", stdin=overdue.tool.process.stdout, timeout=PATIENCE, check=True)


def test_the_report_outlasts_the_loss_of_the_worker(start):
    overdue, pids = family(start, "--json")
    os.kill(*children_of(overdue.tool.pid), signal.SIGKILL)
    assert overdue.finish().snapshots[0]["pid"] == pids["command"]
    assert not any(map(state_of, pids.values()))


def test_the_first_core_is_of_the_process_that_hangs(start):
    overdue = Overdue(start, "--json", "--save-core", "core", "--max-cores", 2, "--run", "sh", "-c",
                      'sleep 1000 & "$@"; true', "sh", PYTHON, SCRIPTS / "worker.py", "deadlock")
    worker = overdue.tool.report()["pid"]
    overdue.tool.wait_blocked(*threads_of(worker))
    notes = {process["pid"]: [note["message"] for note in process["notes"]]
             for process in overdue.finish().snapshots}
    assert notes[worker] == ["its core is saved as core"]
    assert sorted(path.name for path in start.directory.glob("core*")) == ["core", "core.2"]
    assert ["no core was saved, since --max-cores allows 2"] in notes.values()
    saved = snapshot(start.directory / "core")
    assert (saved["pid"], causes(saved)[0]) == (worker, "cycle")


def test_text_begins_with_the_process_that_hangs(start):
    overdue = Overdue(start, "--brief", "--run", "sh", "-c", 'sleep 1000 & "$@"; wait', "sh",
                      PYTHON, SCRIPTS / "worker.py", "deadlock")
    worker = overdue.tool.report()["pid"]
    overdue.tool.wait_blocked(*threads_of(worker))
    heading, _, finding = overdue.finish().stdout.splitlines()[:3]
    assert heading.startswith(f"{worker}: ") and "deadlock: " in finding


@pytest.mark.parametrize("arguments, words", [
    (["--format", "folded"], ";hang"), (["--format", "svg"], "</svg>"), (["--group"], "deadlock:")])
def test_other_forms_of_report(start, arguments, words):
    assert words in family(start, *arguments)[0].finish().stdout


def once_it_sleeps(*arguments, **options):
    """The first run that has lasted until the command was asleep."""
    for seconds in (0.05 * 2**turn for turn in range(12)):
        result = run("--after", seconds, *arguments, "--run", "sleep", 1000, status=124, **options)
        if "nanosleep" in result.stderr:
            return result
    pytest.fail(result.stderr)


def test_the_report_goes_to_standard_error():
    result = once_it_sleeps()
    assert result.stderr.startswith("pyperlstack: sleep: still running") and not result.stdout
    assert json.loads(once_it_sleeps("--json").stderr)["command"] == ["sleep", "1000"]


def test_a_file_that_cannot_be_made_does_not_lose_the_report():
    result = once_it_sleeps("-o", "/nonexistent/report", "--save-core", "/nonexistent/core")
    assert "cannot write /nonexistent/report" in result.stderr
    assert "cannot write /nonexistent/core" in result.stderr


@pytest.mark.parametrize("arguments", [["-o", "/dev/full"], ["--timeout", "0.000001"],
                                       ["--thread", "none"]])
def test_a_report_that_fails_changes_nothing(arguments):
    """A survivor would keep the pipes open."""
    run("--after", 0.01, *arguments, "--run", "sh", "-c", "sleep 1000; true", status=124)


def test_a_report_that_nobody_reads(start):
    reading, writing = os.pipe()
    os.close(reading)
    tool = start(PROGRAM, "--after", 0.01, "--run", "sleep", 1000, stderr=writing)
    os.close(writing)
    assert tool.process.wait(PATIENCE) == 124


@pytest.mark.parametrize("number", [signal.SIGALRM, signal.SIGTERM, signal.SIGKILL])
def test_the_tree_dies_although_the_report_is_stuck(start, number):
    """SIGALRM is what ends the time for the report."""
    overdue, pids = family(start)
    wait_until(lambda: int(overdue.tool.status()["SigCgt"], 16) >> (signal.SIGTERM - 1) & 1,
               "the time is up")
    overdue.tool.process.send_signal(number)
    assert overdue.tool.process.wait(PATIENCE) == (-number if number == signal.SIGKILL else 124)
    wait_until(lambda: not any(map(state_of, pids.values())), "they are dead")


@pytest.mark.matrix
def test_the_time_for_the_report_runs_out(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    run("--after", 0.01, "--timeout", 0.1, "-o", tmp_path / "fifo", "--run", "sleep", 1000,
        status=124)


@pytest.mark.matrix
def test_a_watch_that_is_stuck_in_a_write_keeps_the_deadline(start):
    """Its first snapshot runs out of time, and the pipe has no room for the complaint."""
    reading, writing = os.pipe()
    os.write(writing, bytes(fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)))
    tool = start(PROGRAM, "--watch", "--after", 0.3, "--timeout", "0.000001", "--run", "sleep",
                 1000, stderr=writing)
    assert tool.process.wait(PATIENCE) == 124
    # A survivor would keep that pipe open.
    subprocess.run("cat", stdin=tool.process.stdout, timeout=PATIENCE, check=True)
    os.close(reading)
    os.close(writing)


@pytest.mark.parametrize("runner, script, verdict", [
    pytest.param([PYTHON, "-B", "-m", "pytest", "-p", "no:cacheprovider", "--noconftest", "-c",
                  os.devnull], "hung_pytest.py", "deadlock", id="pytest", marks=pytest.mark.matrix),
    pytest.param(["prove"], "hung_prove.t", "deadlock", id="prove"),
    pytest.param(["node", "--test"], "hung_node.js", "waiting", id="node",
                 marks=pytest.mark.matrix),
])
def test_a_hung_test_suite_is_explained(start, runner, script, verdict):
    overdue = Overdue(start, "--json", "--run", *runner, SCRIPTS / script)
    ready = start.directory / "ready"
    pid = int(wait_until(lambda: ready.exists() and ready.read_text(), "the test begins"))
    wait_until(lambda: f"{verdict}: " in run("--brief", pid, status=None).stdout, "it hangs")
    (line,) = [number for number, text in enumerate((SCRIPTS / script).open(), 1)
               if "<- here" in text]
    places = [finding.get("at", {}) for process in overdue.finish().snapshots
              for finding in process.get("findings", []) if finding["verdict"] == verdict]
    assert (script, line) in [(Path(at.get("file", "")).name, at.get("line")) for at in places]
    assert not state_of(pid)


def test_the_time_may_have_a_unit():
    assert "still running after 0.06 s" in \
        run("--after", "0.001m", "--run", "sleep", NEVER, status=124).stderr

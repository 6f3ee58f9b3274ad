"""--name, --cgroup and --all. Whatever could match widely runs in a pid namespace of its own."""

import shutil

import pytest

from catching.setting import PYTHON, WORKER, Machine, causes, control_group, stops_made_by
from harness.privileges import needs_namespaces, needs_root, program_in
from harness.schema import VALIDATOR
from harness.target import asleep, wait_until
from harness.tool import PROGRAM, ROOT, run, snapshot

pytestmark = needs_namespaces

AS_NOBODY = ["setpriv", "--reuid", "nobody", "--regid", "nogroup", "--clear-groups"]


@pytest.fixture
def machine(start):
    return Machine(start)


def pids(result):
    return [process["pid"] for process in result.snapshots]


def test_names_and_command_lines(machine, tmp_path):
    first, second = machine.worker("first"), machine.worker("second")
    program = shutil.copy("/bin/sh", tmp_path / "a-name-of-more-than-15-bytes")
    long_name = machine.start(program, "-c", "echo $$; read line").report()
    titled = machine.start("perl", "-le", '$0 = "pool: www /srv/app"; $|++; print $$; <>').report()

    def found(*globs):
        return pids(machine.run("--json", *(f"--name={glob}" for glob in globs), status=None))

    assert found("python3") == found("py*") == found("*worker.py*") == [first.inner, second.inner]
    assert found("*worker.py second") == [second.inner]
    assert found("* first", "python3") == [first.inner, second.inner]
    assert found("a-name-of-more-than-15-bytes") == [long_name]
    assert found("pool: www /srv/app") == [titled]
    assert found("app") == found("python") == []
    assert pids(machine.run("--json", "--name", "python3", second.inner)) == \
        [second.inner, first.inner]


def test_it_never_finds_itself_nor_the_shell_that_quotes_the_glob(machine):
    machine.start(PROGRAM, "--after", 1000, "--run", "sh", "-c", "echo {}; read line").report()
    assert [process["command"][0] for process in machine.run("-j", "--name", "*", status=None)
            .snapshots if process["command"][0] != "sh"] == []
    for glob in "pyperlstack", "pps-*", "*nobody-has-this*":
        result = machine.run("--name", glob, before=["sh", "-c", '"$@"; exit', "sh"], status=2)
        assert f"no process matches --name '{glob}'" in result.stderr and not result.stdout


def test_matches_can_be_sampled_traced_and_saved(machine, tmp_path):
    workers = [machine.worker(), machine.worker("deadlock")]
    both = [worker.inner for worker in workers]
    sampled = machine.run("--json", "--name", "python3", "--samples", 3).snapshots
    assert [(process["pid"], process["sampling"]["samples"]) for process in sampled] == \
        [(pid, 3) for pid in both]
    assert pids(machine.run("--json", "--name", "python3", "--trace", "--duration", 0.05)) == both
    machine.run("--trace", "--name", "nothing", status=2)
    machine.run("--name", "python3", "--save-core", "core")
    assert [snapshot(tmp_path / name)["pid"] for name in ("core", "core.2")] == both[::-1]


def test_a_control_group_with_those_below_it(start):
    upper, lower, _ = (asleep(start, *WORKER, word) for word in ("upper", "lower", "outside"))
    with control_group() as group:
        assert "no process matches --cgroup" in run("--cgroup", group, status=2).stderr
        (group / "cgroup.procs").write_text(str(upper.pid))
        (group / "inner" / "cgroup.procs").write_text(str(lower.pid))
        for path in group, f"/{group.name}", f"{group.name}/":
            assert set(pids(run("--json", "--cgroup", path))) == {upper.pid, lower.pid}
            assert pids(run("--json", "--cgroup", f"{path}".rstrip("/") + "/inner")) == [lower.pid]
        assert pids(run("--json", "--cgroup", group, "--name", "* upper")) == [upper.pid]
        run("--cgroup", f"/{group.name[:-1]}", status=2)


def test_all_answers_what_is_hung(machine, tmp_path):
    machine.worker()
    machine.worker("spin")
    machine.start("sh", "-c", "(echo {}; exec sleep 1000) | cat; true").report()
    holder = machine.start(PYTHON, "-c", "import fcntl; lock = open('lock', 'w')\n"
                           "fcntl.flock(lock, fcntl.LOCK_EX); print({}, flush=True); input()")
    holder.report()
    waiter = machine.start("sh", "-c", "echo $$; exec flock lock true").report()
    hung = machine.worker("deadlock").inner

    def two_findings():
        result = machine.run("--all", "--brief", "--json")
        return len(result.snapshots) > 1 and result

    result = wait_until(two_findings, "the lock is waited for")
    summary = "9 processes: 1 hung, 1 waiting, 7 with no finding, 0 may not be read\n"
    assert (pids(result), result.stderr) == ([hung, waiter], f"pyperlstack: {summary}")
    assert [causes(process) for process in result.snapshots] == [["cycle"], ["holder"]]
    VALIDATOR.validate(result.snapshots[0])
    text = machine.run("--all", "--brief", "--check", status=3).stdout
    assert text.startswith(f"{hung}: ") and "\ndeadlock: " in text
    assert text.endswith(f"\n\n{summary}")
    assert len(machine.run("--all", "--json", status=None).snapshots) == 9

    def stops(*arguments):
        return stops_made_by(tmp_path, lambda before: machine.run(*arguments, before=before,
                                                                  status=None))

    assert stops("--all", "--brief") == stops("--all") == 0
    wait_until(lambda: stops("--name", "* spin"), "the count sees a stop")


@pytest.mark.matrix
def test_all_names_a_spinning_event_loop_without_a_stop(machine):
    machine.start("node", ROOT / "tests/gallery/hangs/node_microtasks_poll_flag.js").report()
    (process,) = wait_until(lambda: machine.run("--all", "-b", "-j", status=None).snapshots,
                            "it is sampled")
    assert causes(process) == ["loop"] and "torn" in process["threads"][0]["flags"]


def test_nothing_hung_is_an_answer_too(machine, tmp_path):
    machine.worker()
    machine.run("--all", "--brief", "--check", "-o", "answer", "--save-core", "core")
    assert (tmp_path / "answer").read_text() == \
        "2 processes: 0 hung, 0 waiting, 2 with no finding, 0 may not be read\n"
    assert not (tmp_path / "core").exists()


@needs_root
def test_those_that_may_not_be_read_are_counted(machine, public):
    machine.worker("deadlock")
    machine.start(*AS_NOBODY, PYTHON, "-Ic", "import ctypes, time\n"
                  "ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_ulong(-1), 0, 0, 0)\n"
                  "print({}, flush=True); time.sleep(1000)").report()
    options = {"program": program_in(public), "before": AS_NOBODY}
    result = machine.run("--all", "--brief", **options)
    assert (result.stdout, result.stderr) == \
        ("3 processes: 0 hung, 0 waiting, 1 with no finding, 2 may not be read\n", "")
    assert "permission denied" in machine.run("--name", "python3", status=1, **options).stderr


def test_processes_that_end_meanwhile_are_no_error(machine):
    machine.start("perl", "-e", '$| = 1; print "{}\n";'
                  "while (1) { fork or exit for 1 .. 8; 1 while wait > 0 }").report()
    for _ in range(8):
        assert machine.run("--all", "--brief").stderr == ""

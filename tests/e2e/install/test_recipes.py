"""The commands of docs/recipes.md, taken from the page, as far as they can run without a daemon."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from catching.setting import WORKER, causes, control_group
from harness.privileges import program_in
from harness.target import asleep
from harness.tool import PATIENCE, ROOT, environment, run, snapshot
from install.builds import call, needs_root, options_in_help
from install.job import JOBS, SCRIPTS, check_job, start_job

PAGE = (ROOT / "docs" / "recipes.md").read_text()


def recipe(word):
    (found,) = [text for text in re.findall(r"```sh\n(.*?)```", PAGE, re.S) if word in text]
    return found


@pytest.fixture
def shell(staged):
    """Runs a script with an installation that any user can reach on the PATH."""
    with tempfile.TemporaryDirectory() as directory:
        prefix = shutil.copytree(staged.prefix, Path(directory) / "prefix")
        os.chmod(directory, 0o755)

        def run_script(script, *arguments, status=0, cwd="/", **variables):
            path = f"{prefix}/bin:{variables.pop('PATH', os.environ['PATH'])}"
            return run("-c", script, "recipe", *arguments, program="bash", status=status, cwd=cwd,
                       env=environment(PATH=path, **variables))

        yield run_script


@needs_root
def test_two_capabilities_are_needed_and_enough(shell, start):
    target, _ = start_job(start, "perl")
    script = recipe("setpriv")
    assert "main::inner" in shell(script, pid=str(target.pid)).stdout
    for dropped in ("+sys_ptrace,", ",+dac_read_search"):
        result = shell(script.replace(dropped, ""), pid=str(target.pid), status=2)
        assert "permission denied" in result.stderr


@pytest.fixture
def container(start, tmp_path):
    """Perl as process 1 of its own namespaces, running a script that only it can see."""
    interpreter, script = JOBS["perl"]
    inside = (f"mount -t tmpfs tmpfs {tmp_path} && cp {SCRIPTS / script} {tmp_path} && "
              f"exec {interpreter} {tmp_path / script}")
    target = start("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", inside)
    account = target.report()
    pid = int(Path(f"/proc/{target.pid}/task/{target.pid}/children").read_text())
    target.wait_blocked(pid)
    return pid, account


@needs_root
@pytest.mark.parametrize("command", [
    pytest.param("pyperlstack $@ $pid", id="from the host"),
    pytest.param("nsenter --target $pid --pid unshare --mount-proc pyperlstack $@ 1",
                 id="from an ephemeral container"),
    pytest.param("nsenter --target $pid --pid --mount pyperlstack $@ 1", id="from within"),
])
def test_a_container_is_read(shell, container, command):
    pid, account = container
    (process,) = shell(command, "--json", "--source", pid=str(pid)).snapshots
    check_job(process, "perl", account)
    assert any("<STDIN>" in frame.get("source_line", "")
               for frame in process["threads"][0]["frames"])


def test_a_core_is_read_from_a_pipe_and_as_systemd_stores_it(shell, start, tmp_path):
    target, account = start_job(start, "perl")
    stored = tmp_path / f"core.perl.0.{target.pid}.zst"
    call("zstd", "-q", "-1", target.operand("kernel"), "-o", stored)
    stand_in = f'coredumpctl() {{ zstd -dc "{stored}"; }}; '
    assert "main::inner" in shell(stand_in + recipe("coredumpctl")).stdout
    check_job(*shell('pyperlstack --json "$1"', stored).snapshots, "perl", account)


def test_a_job_that_ends_in_time_leaves_no_report(shell, tmp_path):
    (tmp_path / "Makefile").write_text("test:\n\t@echo passed\n")
    assert shell(recipe("hang.json"), cwd=tmp_path).stdout == "passed\n"
    assert not (tmp_path / "hang.json").exists()


@pytest.fixture
def unit(staged):
    return (staged.prefix / "share" / "pyperlstack" / "pyperlstack-watch@.service").read_text()


@pytest.mark.matrix
def test_systemd_has_nothing_against_the_unit(staged, unit, tmp_path):
    path = tmp_path / "pyperlstack-watch@web.service"
    path.write_text(unit.replace("ExecStart=pyperlstack", f"ExecStart={staged.program}"))
    result = run("verify", "--man=no", path, program="systemd-analyze")
    assert "pyperlstack" not in result.stdout + result.stderr


@needs_root
@pytest.mark.matrix
def test_the_command_of_the_unit_works_with_its_capabilities(unit, start, public):
    settings = dict(re.findall(r"^(\w+)=(.*)", unit, re.M))
    capabilities = settings["AmbientCapabilities"].lower().replace("cap_", "+").replace(" ", ",")
    state = public / settings["StateDirectory"].replace("%i", "web")
    call("install", "-d", "-o", "nobody", state)
    worker = asleep(start, *WORKER, "deadlock")
    with control_group() as group:
        (group / "cgroup.procs").write_text(str(worker.pid))
        line = settings["ExecStart"].replace("/system.slice/%i.service", f"/{group.name}")
        _, *arguments = line.replace("%i", "web").replace("%S", str(public)).split()
        tool = start("setpriv", "--reuid", "nobody", "--regid", "nogroup", "--clear-groups",
                     "--inh-caps", capabilities, "--ambient-caps", capabilities, program_in(public),
                     *arguments, "--json")
        assert causes(tool.report()) == ["cycle"]
        tool.process.terminate()
        assert tool.process.wait(PATIENCE) in (0, int(settings["SuccessExitStatus"]))
    assert causes(snapshot(state / "core"))[0] == "cycle"


def test_the_table_of_other_tools_names_only_real_options():
    rows = [row.split("|") for row in PAGE.partition("| --- | --- | --- |")[2].splitlines()[1:]
            if row.startswith("|")]

    def options_in(column):
        return set(re.findall(r"(?<![\w-])--?\w[\w-]*", " ".join(row[column] for row in rows)))

    assert set() < options_in(2) <= set(options_in_help())
    assert set() < options_in(6) <= set(re.findall(r"--?\w[\w-]*", call("eu-stack", "--help")))

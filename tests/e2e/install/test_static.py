"""The static executable, alone in a root."""

import json
import os
import shutil

import pytest
from harness.compiler import build
from harness.tool import ROOT, run, snapshot
from install.builds import PLUGINS, QUICK, call, needs_root, shared_directory
from install.job import JOBS, check_job, start_job
from v8.test_sources import SOURCE_MAP, compiled_with_map, parked

pytestmark = [pytest.mark.matrix, pytest.mark.long, needs_root]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    (root / "proc").mkdir()
    with shared_directory("static") as directory:
        log = call(ROOT / "tools" / "build-static", directory, *QUICK)
        assert "warning" not in log.lower()
        shutil.copy(log.splitlines()[-1], root)
    return root


def inside(root, *arguments, **options):
    return run("--mount-proc", f"--root={root}", "/pyperlstack", *arguments, program="unshare",
               **options)


def test_it_has_the_plugins_inside_and_loads_no_others(root):
    result = inside(root, "--list-plugins", "--plugin-dir", "/", status=1)
    assert [line for line in result.stdout.splitlines() if line[0] != " "] == \
        [f"{name} (built in)" for name in PLUGINS]
    assert "a static executable cannot load plugins" in result.stderr


@pytest.mark.parametrize("kind", JOBS)
def test_it_reads_a_process(root, start, kind):
    target, account = start_job(start, kind)
    (process,) = inside(root, "--json", target.pid).snapshots
    check_job(process, kind, account)


def test_it_times_a_command_and_searches_for_processes(root):
    """The command is another copy, which waits for a process that never comes."""
    alone = ["--pid", "--fork", "--mount-proc", f"--root={root}", "/pyperlstack"]
    result = run(*alone, "--after", 0.2, "--brief", "--run", "/pyperlstack", "--watch", "--name",
                 "absent", program="unshare", status=124)
    assert "still running after 0.2 s" in result.stderr
    result = run(*alone, "--all", "--brief", program="unshare", status=2)
    assert "there is no process but pyperlstack's own" in result.stderr


@pytest.mark.parametrize("compressor", ["gzip", "lz4", "xz", "zstd"])
def test_it_reads_a_compressed_core(root, start, compressor):
    target, account = start_job(start, "perl")
    core = target.operand("kernel")
    call("sh", "-c", f'{compressor} -1 <"$0" >"$1"', core, root / "core")
    (process,) = inside(root, "--json", "--sysroot", f"/proc/{os.getpid()}/root", "/core",
                        env={"PATH": os.environ["PATH"], "TMPDIR": "/"}).snapshots
    (root / "core").unlink()
    check_job(process, "perl", account)


def test_it_reads_a_source_map(root, start, tmp_path):
    script = compiled_with_map(tmp_path, "inline", json.dumps(SOURCE_MAP))
    target, _, frames = parked(start, JOBS["js"][0], script, "--source")
    (process,) = inside(root, "--json", "--source", target.pid).snapshots
    assert frames[0]["original"] in [frame.get("original")
                                     for frame in process["threads"][0]["frames"]]


def test_it_reads_dwarf_and_demangles_like_the_usual_build(root, start):
    target = start(build("install/sleeper.cc", "-g", compiler="c++"))
    target.report()
    target.wait_blocked()
    (process,) = inside(root, "--json", "--source", target.pid).snapshots
    frames = process["threads"][0]["frames"]
    (frame,) = [frame for frame in frames if frame.get("function") == "space::wait(int)"]
    assert frame["file"].endswith("sleeper.cc")
    target.wait_blocked()
    assert frames == snapshot(target.pid, "--source")["threads"][0]["frames"]

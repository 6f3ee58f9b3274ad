"""Real launchers fan out on this machine, and --group merges."""

import contextlib
import os
import re
import signal
import subprocess

import pytest

from aggregate.scenes import HERE, PYTHON, checked, start_phases, start_pool
from harness.target import wait_until
from harness.tool import PATIENCE, PROGRAM, environment, functions_of, run, snapshot

pytestmark = pytest.mark.matrix

RANKS, CULPRIT = 4, 2

# mpirun listens on every interface that it finds, so it gets a network with only loopback.
MPIRUN = [
    "unshare", "--net", *(["--map-root-user"] if os.geteuid() else []),
    "sh", "-c", 'ip link set lo up && exec "$@"', "sh",
    "mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
    "--mca", "plm", "isolated", "--mca", "pml", "ob1", "--mca", "btl", "self,vader",
    "--mca", "btl_vader_single_copy_mechanism", "none", "--mca", "mpi_yield_when_idle", "1",
]
MPI_ENVIRONMENT = environment(HWLOC_COMPONENTS="-gl")


def is_in(pid, function):
    return function in functions_of(snapshot(pid, status=None)["threads"][0])


@pytest.fixture
def job(start, tmp_path):
    """The pids of a hung job's ranks, in order."""
    launcher = start("nice", *MPIRUN, "-n", RANKS, PYTHON, HERE / "barrier.py", CULPRIT,
                     env=MPI_ENVIRONMENT)
    files = [tmp_path / f"rank.{rank}" for rank in range(RANKS)]
    try:
        wait_until(lambda: all(file.exists() for file in files), "all ranks have started")
        pids = [int(file.read_text()) for file in files]
        for rank, pid in enumerate(pids):
            wait_until(lambda: is_in(pid, "load_input" if rank == CULPRIT else "exchange"),
                       "the job hangs")
        yield pids
    finally:
        # The ranks have process groups of their own, and only mpirun ends them all.
        launcher.process.send_signal(signal.SIGTERM)
        with contextlib.suppress(subprocess.TimeoutExpired):
            launcher.process.wait(PATIENCE)


def test_the_rank_that_misses_a_barrier_is_singled_out(job):
    first = run("--group", *job, status=None).stdout.split("\n\n")[1]
    assert first.startswith("rare: 1 thread") and "load_input" in first
    assert f" in {job[CULPRIT]}/{job[CULPRIT]} (rank {CULPRIT})\n" in first

    kept = run("--json", *job, status=None).stdout.encode()
    _, *groups = run("--group", "--frames", "script", "-", input=kept,
                     status=None).stdout.split("\n\n")
    assert [(group.startswith("rare: "), re.findall(r"\(rank (\d)\)", group),
             re.findall(r"python +(\S+)", group)[-2])
            for group in groups if "  python " in group] == [
        (True, [str(CULPRIT)], "load_input"), (False, ["0", "1", "3"], "exchange")]


def test_mpirun_tags_and_breaks_long_lines_and_they_are_put_together(start):
    pools = [start_pool(start, 40) for _ in range(2)]
    # Within a user namespace the tool could not read the targets, so they are read beforehand.
    for pool in pools:
        run("--json", "-o", pool.directory / f"{pool.pid}.json", pool.pid)
    commands = [word for pool in pools for word in (":", "-n", "1", "cat", f"{pool.pid}.json")]
    output = subprocess.run([*MPIRUN, "--tag-output", *commands[1:]], cwd=pools[0].directory,
                            env=MPI_ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True,
                            check=True, timeout=PATIENCE).stdout
    assert output.count(b"<stdout>:") > output.count(b"\n")
    (result,) = checked("--group", "-", input=output)
    assert [group["count"] for group in result["groups"]] == [2, 80]
    assert sorted(process["label"] for process in result["processes"]) == ["1,0", "1,1"]


def test_pdsh(start):
    pids = [str(start_phases(start).pid) for _ in range(3)]
    # The "hosts" are pids, and the exec module runs the command here.
    output = subprocess.run(["pdsh", "-R", "exec", "-w", ",".join(pids),
                             PROGRAM, "--json", "%h"], env=environment(), capture_output=True,
                            check=True, timeout=PATIENCE).stdout
    (result,) = checked("--group", "-", input=output)
    assert [group["count"] for group in result["groups"]] == [3, 3]
    assert sorted(process["label"] for process in result["processes"]) == sorted(pids)

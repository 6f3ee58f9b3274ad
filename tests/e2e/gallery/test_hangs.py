"""The first finding about each hang of the gallery must be its true cause."""

import time

import pytest

from gallery.scene import parameters
from harness.tool import run, snapshot

# A hang has to set in, and some have to last, before they can be named.
PATIENCE = 60
MOST_PLAYS = 6


def check_live(scene, pid):
    deadline = time.monotonic() + PATIENCE
    while (judged := scene.judge(pid))[0] and time.monotonic() < deadline:
        time.sleep(0.2)
    misses, text = judged
    assert not misses, text


def check_samples(scene, pid):
    sampled = run("--json", "--samples", 3, "--source", *scene.options, pid, status=None)
    process = sampled.snapshots[0]
    assert not scene.misses(process) and not process["findings"][0].get("probable")


def cores_of(scene, target, pid):
    """The snapshots of a saved core and of the kernel's or gdb's."""
    saved = target.directory / "saved"
    run("--save-core", saved, "--source", *scene.options, pid, status=None)
    core = target.kernel_core() if pid == target.pid else target.gcore(pid)
    return [snapshot(saved, status=None), snapshot(core, "--source", *scene.options, status=None)]


def play(scene, runtime, directory):
    """Checks it live, and returns the snapshots of its cores."""
    with scene.playing(directory, runtime) as (target, pid):
        check_live(scene, pid)
        if scene.value("quick") and scene.value("probable") == "no" and not runtime:
            check_samples(scene, pid)
        return cores_of(scene, target, pid) if scene.value("core") else []


def was_at_work(process):
    return not process.get("findings") or any("turn" in loop for loop in process.get("loops", []))


@pytest.mark.parametrize("case", parameters("hangs"))
def test_the_cause_is_named(tmp_path_factory, case):
    scene, runtime = case
    for _ in range(MOST_PLAYS if scene.value("core") == "at rest" else 1):
        cores = play(scene, runtime, tmp_path_factory.mktemp("scene"))
        if not any(scene.misses(process) and was_at_work(process) for process in cores):
            break
    for process in cores:
        assert not scene.misses(process), process.get("findings")

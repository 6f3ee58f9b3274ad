"""The first finding about each hang of the gallery must be its true cause."""

import time

import pytest

from gallery.scene import parameters
from harness.tool import run, snapshot

# A hang has to set in, and some have to last, before they can be named.
PATIENCE = 60


@pytest.mark.parametrize("case", parameters("hangs"))
def test_the_cause_is_named(tmp_path, case):
    scene, runtime = case
    with scene.playing(tmp_path, runtime) as (target, pid):
        deadline = time.monotonic() + PATIENCE
        while (judged := scene.judge(pid))[0] and time.monotonic() < deadline:
            time.sleep(0.2)
        misses, text = judged
        assert not misses, text
        if scene.value("quick") and scene.value("probable") == "no" and not runtime:
            sampled = run("--json", "--samples", 3, "--source", *scene.options, pid, status=None)
            process = sampled.snapshots[0]
            assert not scene.misses(process) and not process["findings"][0].get("probable")
        if scene.value("core"):
            run("--save-core", tmp_path / "saved", "--source", *scene.options, pid, status=None)
            assert not scene.misses(snapshot(tmp_path / "saved", status=None))
            core = target.kernel_core() if pid == target.pid else target.gcore(pid)
            process = snapshot(core, "--source", *scene.options, status=None)
            assert not scene.misses(process), process.get("findings")

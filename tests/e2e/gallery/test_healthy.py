"""No healthy service of the gallery may get a finding that --check counts."""

import re
import time

import pytest

from gallery.scene import false_alarms, parameters
from harness.target import wait_until
from harness.tool import run

# The benchmark takes more. Half come after the second that makes a wait a lasting one.
SNAPSHOTS = 20
LASTING = 1.1
SCREEN_LINES = 30


def assert_fits_on_a_screen(scene, pid):
    def once_idle():
        """A snapshot may catch it in a callback, whose stack is as long as it is."""
        text = run(pid, status=None).stdout
        return "\nidle: " in text and text

    text = wait_until(once_idle, "it is idle")
    assert all(re.search(pattern, text) for pattern in scene.values("says")), text
    assert len(text.splitlines()) <= SCREEN_LINES, text


@pytest.mark.parametrize("case", parameters("healthy"))
def test_there_is_no_false_alarm(tmp_path, case):
    scene, runtime = case
    # Another release is there to show what it does differently, not what is rare.
    snapshots = SNAPSHOTS // 4 if runtime else SNAPSHOTS
    with scene.playing(tmp_path, runtime) as (_, pid):
        alarms = false_alarms(pid, snapshots)
        time.sleep(LASTING)
        alarms += false_alarms(pid, snapshots)
        assert not alarms, alarms[0]
        if scene.values("says"):
            assert_fits_on_a_screen(scene, pid)

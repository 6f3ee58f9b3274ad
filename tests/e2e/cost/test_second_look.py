"""The time that a snapshot has taken counts towards making sure of a hang."""

from aggregate.scenes import PYTHON
from harness.target import wait_until
from harness.tracing import traced


def test_a_hang_that_has_set_in_needs_one_more_look(start):
    target = start(PYTHON, "-c", "import queue; print(0, flush=True); queue.Queue().get()")
    target.report()
    target.wait_blocked()

    def looks():
        result, trace = traced("--json", target.pid)
        assert result.snapshots[0]["threads"][0]["wait"]["second_look"] == "same"
        return trace.count("clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME")
    wait_until(lambda: looks() == 1, "the wait is no longer new")

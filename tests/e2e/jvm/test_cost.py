"""Guards the speed by counting reads of the target, in a crowd whose pages outnumber the cache."""

import pytest

from harness.tracing import traced
from jvm.jdks import SYSTEM
from jvm.random_stops import stop

THREADS = 600


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """Stopped, or its timers would have some snapshots taken again."""
    with SYSTEM.running(tmp_path_factory.mktemp("crowd"), "Crowd", THREADS) as target:
        target.report()
        stop(target)
        yield target


def reads(*arguments):
    result, trace = traced(*arguments, status=None, strace=["--seccomp-bpf", "-e", "trace=pread64"])
    assert "Crowd.descend" in result.stdout
    return trace.count("pread64(")


def test_a_threads_record_is_not_read_again_for_each_question(crowd):
    assert reads(crowd.pid) <= 1000 + 7 * THREADS


def test_a_sample_leaves_the_stacks_of_other_threads_unread(crowd):
    worker = next(tid for tid in crowd.tids() if crowd.status(tid)["Name"].startswith("worker-"))
    few, many = (reads("--samples", count, f"{crowd.pid}/{worker}") for count in (2, 4))
    assert many - few <= 2 * 5 * THREADS

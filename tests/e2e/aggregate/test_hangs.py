"""--tree, waits and deadlocks, together with groups, samples and saved snapshots."""

import re

import pytest

from aggregate.sampler import Sampler
from aggregate.scenes import HERE, PYTHON, checked, saved, with_function
from harness.compiler import build
from harness.tool import run, timeless


@pytest.fixture
def family(start):
    parent = start(PYTHON, HERE / "family.py")
    parent.report()
    return parent


def order(parent, line):
    parent.tell(line)
    children = parent.report()
    parent.wait_blocked(parent.pid, *children)
    return children


@pytest.fixture
def deadlocked(start):
    target = start(build("aggregate/deadlock.c", "-pthread"))
    target.report()
    target.wait_blocked(*target.tids())
    return target


@pytest.mark.parametrize("options, count", [([], 3), (["-n", 2], 6)])
def test_a_tree_is_grouped(family, options, count):
    children = [order(family, "fork") for _ in range(3)][-1]
    (result,) = checked("--group", "--tree", *options, family.pid)
    idlers = with_function(result["groups"], "idle")
    assert idlers["count"] == count
    assert {thread["pid"] for thread in idlers["threads"]} == set(children)


def test_descendants_come_and_go_while_a_tree_is_sampled(family):
    (early,) = order(family, "fork")
    with Sampler("--tree", "-n", 1_000_000, family.pid) as sampler:
        sampler.see_present()
        order(family, "end")
        (late,) = order(family, "fork")
        sampler.see_search()
        results = sampler.finish()
    assert [result["pid"] for result in results] == [family.pid, early, late]
    assert "sampling-ended" in [note["code"] for note in results[1]["notes"]]


@pytest.mark.parametrize("options", [[], ["-g"], ["-n", 3], ["-g", "-n", 3]])
def test_a_deadlock_is_told_in_every_form_and_when_read_back(deadlocked, options):
    kept = run("--json", *options, deadlocked.pid).stdout.encode()
    direct, again = run(*options, deadlocked.pid).stdout, run("-", input=kept).stdout
    assert "deadlock" in direct.split("\n\n")[1]
    # The first paragraph has the rate, which no two runs share.
    assert timeless(again).split("\n\n")[1:] == timeless(direct).split("\n\n")[1:]


def test_an_interrupted_run_still_finds_the_deadlock(deadlocked):
    with Sampler("--rate", 50, deadlocked.pid) as sampler:
        sampler.see_present()
        (result,) = sampler.finish()
    assert len(result["deadlocks"]) == 1
    assert "waits for" in run("-", input=saved(result)).stdout


def deadlock_lines(*arguments, **options):
    (paragraph,) = [each for each in run(*arguments, **options).stdout.split("\n\n")
                    if each.startswith("deadlock: ")]
    return timeless(paragraph)


@pytest.mark.parametrize("options", [["-g"], ["--thread", "left"], ["-g", "-n", 3]])
def test_a_deadlock_names_its_threads_whichever_are_shown(deadlocked, options):
    in_full = deadlock_lines(deadlocked.pid)
    assert '"left"' in in_full and '"right"' in in_full
    assert deadlock_lines(*options, deadlocked.pid) == in_full
    kept = run("--json", *options, deadlocked.pid).stdout.encode()
    assert deadlock_lines("-", input=kept) == in_full


def test_a_group_names_the_owner_of_its_lock(deadlocked):
    assert re.search(r'^1 thread "left": .* held by thread \d+ "right"',
                     run("-g", deadlocked.pid).stdout, re.MULTILINE)

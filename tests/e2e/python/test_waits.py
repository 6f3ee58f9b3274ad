"""What each blocked thread waits for, and who can end the wait."""

import pytest

from harness.tool import snapshot
from python.interpreters import (EVERY, SCRIPTS, SYSTEM, Scene, account_of, capture, parameters,
                                 running)


@pytest.fixture(scope="module", params=parameters(EVERY))
def scene(request, tmp_path_factory):
    return capture(request.param, tmp_path_factory.mktemp("waits"), "waits.py")


def check(scene, name, kind, on=None, taken=False, inferred=False, timed=False, **others):
    for thread in scene.threads(name):
        wait = thread["wait"]
        owners = [scene.account["tids"][on]] if on else []
        place = {"file": str(SCRIPTS / "waits.py"), "line": scene.account["facts"].get(on)}
        assert wait["kind"] == kind, name
        assert [owner["tid"] for owner in wait.get("on", [])] == owners, name
        assert wait.get("taken") == (place if taken else None), name
        assert wait.get("timed", False) == timed, name
        assert not on or wait.get("inferred", False) == inferred, name
        assert wait.get("owner_state") == others.get("owner_state"), name
        assert wait["object"] == others.get("object", wait["object"]), name


def test_rlock_has_its_owner_on_record(scene):
    check(scene, "rlock_contender", "rlock", on="rlock_holder", taken=True, object="an RLock")


def test_owner_of_a_lock_is_inferred_from_a_with(scene):
    for how in "lock", "managed", "condition":
        check(scene, f"{how}_contender", "lock", on=f"{how}_holder", taken=True, inferred=True)


def test_deadlocks(scene):
    for waiter, holder in ("ab", "ba"), ("ba", "ab"), ("self_deadlock", "self_deadlock"):
        check(scene, waiter, "lock", on=holder, taken=True, inferred=True)


def test_no_owner_is_made_up(scene):
    for how in "bare", "former", "released":
        check(scene, f"{how}_contender", "lock")


def test_owner_that_has_exited(scene):
    check(scene, "abandoned", "rlock", owner_state="exited")


def test_join(scene):
    check(scene, "joiner", "join", on="joined")


def test_import(scene):
    if scene.python.version < (3,):
        check(scene, "second_importer", "import-lock", on="importer", object="the import lock")
    else:
        check(scene, "second_importer", "import-lock", on="importer", taken=True,
              object="the import of slow_module")


def test_waits_by_name(scene):
    check(scene, "queue_get", "queue", object="an item from a Queue")
    check(scene, "queue_put", "queue", object="room in a Queue")
    check(scene, "queue_join", "queue", object="the items of a Queue to be done")
    check(scene, "event", "event")
    check(scene, "condition_waiter", "condition")
    check(scene, "semaphore", "semaphore")
    check(scene, "process_semaphore", "semaphore")
    if scene.python.version >= (3,):
        check(scene, "barrier", "barrier")
        check(scene, "future", "future")
        check(scene, "timed_lock", "lock", timed=True)
        check(scene, "timed_event", "event", timed=True)
        check(scene, "timed_joiner", "join", on="joined", timed=True)
    if scene.python.version >= (3, 7):
        check(scene, "simple_queue", "queue", object="an item from a SimpleQueue")


def test_owner_is_found_among_threads_that_were_not_asked_for(tmp_path):
    with running(SYSTEM, tmp_path, "waits.py") as target:
        account = account_of(target)
        process = snapshot(f"{target.pid}/{account['tids']['lock_contender']}")
    assert len(process["threads"]) == 1
    check(Scene(SYSTEM, account, {"live": process}), "lock_contender", "lock", on="lock_holder",
          taken=True, inferred=True)

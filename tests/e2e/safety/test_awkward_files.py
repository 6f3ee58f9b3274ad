"""Containers, chroots, and files that are not where or what their names say."""

import os
import shutil
from pathlib import Path

import pytest

from harness import privileges
from harness.peers import build_id
from harness.tool import PROGRAM, environment, functions_of, run, snapshot
from native.shapes import (CHAIN, LIBRARY_CHAIN, WORKER_CHAIN, copy, has_chain, hung, library,
                           program, program_with_library)

USERS = ["self", pytest.param("ordinary", marks=privileges.needs_root)]


def options_for(user, public):
    """How to start the target, and how to run the tool."""
    if user == "self":
        return {}, {}
    return privileges.as_user(), {"program": privileges.program_in(public), **privileges.as_user()}


def contained(start, *command, threads=1, **options):
    """The pid outside of a target that unshare starts."""
    outer = start("unshare", "--pid", "--fork", "--kill-child", *command, **options)
    inner_tids = sorted(outer.report()["tid"] for _ in range(threads))
    pid = int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())
    outer.wait_blocked(*map(int, os.listdir(f"/proc/{pid}/task")))
    return pid, inner_tids


@pytest.mark.parametrize("change", ["deleted", "replaced"])
@pytest.mark.parametrize("user", USERS)
def test_files_changed_by_an_upgrade(start, public, user, change):
    starting, running = options_for(user, public)
    executable, shared = program_with_library(public)
    target = hung(start, executable, **starting)
    for path, successor in ((executable, program()), (shared, library("-O0"))):
        path.unlink()
        if change == "replaced":
            copy(successor, path)
    process = snapshot(target.pid, **running)
    assert has_chain(process["threads"][0], LIBRARY_CHAIN)
    (module,) = [module for module in process["modules"] if module["path"] == str(shared)]
    assert module["build_id"] == build_id(library())


@pytest.mark.parametrize("name", [b"two words", b"new\nline", b"caf\xe9", b"odd (deleted)",
                                  b"back\\012slash"])
@pytest.mark.parametrize("user", USERS)
def test_awkward_paths(start, public, user, name):
    starting, running = options_for(user, public)
    directory = public / os.fsdecode(name)
    directory.mkdir()
    executable, _ = program_with_library(directory)
    target = hung(start, executable, **starting)
    assert has_chain(snapshot(target.pid, **running)["threads"][0], LIBRARY_CHAIN)
    assert has_chain(snapshot(target.pid, "-s", **running)["threads"][0], LIBRARY_CHAIN)


@privileges.needs_namespaces
@pytest.mark.parametrize("user", USERS)
def test_container_with_files_of_its_own(start, public, user):
    starting, running = options_for(user, public)
    if not privileges.can("unshare", "--map-root-user", **starting):
        pytest.skip("this user cannot create a user namespace")
    inside = public / "inside"
    inside.mkdir()
    copy(program("-O0"), inside / "shapes")
    script = 'mount -t tmpfs none "$1" && cp "$2" "$1" && exec "$1/shapes" threads 1'
    pid, inner_tids = contained(start, "--map-root-user", "--mount-proc", "sh", "-c", script, "-",
                                inside, copy(program(), public / "shapes"), threads=2, **starting)

    main, worker = snapshot(pid, **running)["threads"]
    assert has_chain(main) and has_chain(worker, WORKER_CHAIN)
    assert (main["tid"], [main["inner_tid"], worker["inner_tid"]]) == (pid, inner_tids)
    assert f"thread {pid} (1 in its namespace)" in run(pid, **running).stdout
    assert snapshot(f"{pid}/{inner_tids[1]}", **running)["threads"][0]["tid"] == worker["tid"]


@privileges.needs_root
@pytest.mark.parametrize("user", USERS)
def test_chroot(start, public, user):
    jail = public / "jail"
    jail.mkdir()
    copy(program("-static"), jail / "shapes")
    identity = [f"--userspec={privileges.NOBODY}:{privileges.NOBODY}"] if user != "self" else []
    target = hung(start, "chroot", *identity, jail, "/shapes", "plain")
    assert has_chain(snapshot(target.pid, **options_for(user, public)[1])["threads"][0])


@pytest.mark.parametrize("flags", [(), ("-static",), ("-O0",)], ids=["dynamic", "static", "O0"])
def test_musl(start, flags):
    target = hung(start, program(*flags, compiler="musl-gcc"), "threads", 1, threads=2)
    main, worker = snapshot(target.pid)["threads"]
    own = {"hang", "inner", "outer", "main", "worker", "announce", "start_thread_at"}
    assert [name for name in functions_of(main) if name in own] == CHAIN
    assert [name for name in functions_of(worker) if name in own] == WORKER_CHAIN


def test_files_of_earlier_targets_do_not_pile_up(start, tmp_path):
    """Each container of a busy host has files of its own, and each file takes a mapping."""
    shared = library()
    names = [f"./{shutil.copy(shared, tmp_path / f'{n}.so').name}" for n in range(2100)]
    crowded = hung(start, program(), "plain", env=environment(LD_PRELOAD=":".join(names)))
    tool = start(PROGRAM, "--json", crowded.pid, hung(start, program(), "plain").pid, "-")
    assert len(tool.report()["modules"]) > len(names)
    assert has_chain(tool.report()["threads"][0])
    worker = int(Path(f"/proc/{tool.pid}/task/{tool.pid}/children").read_text())
    assert str(tmp_path) not in Path(f"/proc/{worker}/maps").read_text()

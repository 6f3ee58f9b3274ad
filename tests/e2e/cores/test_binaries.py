"""Finding a core's binaries, and refusing the wrong ones."""

import os
import socket
import subprocess
import urllib.request
from types import SimpleNamespace

import pytest

from harness import compiler
from harness.peers import build_id
from harness.target import wait_until
from harness.tool import environment, functions_of, run, snapshot
from native.shapes import (LIBRARY_CHAIN, copy, has_chain, hung, library, program,
                           program_with_library, split_debug_file, store_by_build_id)


@pytest.fixture(params=["kernel", "gcore"])
def moved(request, start, tmp_path):
    """A core whose program and library are no longer where it says."""
    (tmp_path / "old").mkdir()
    old_program, old_library = program_with_library(tmp_path / "old")
    core = hung(start, old_program).operand(request.param)
    whole = snapshot(core)
    new = (tmp_path / "old").rename(tmp_path / "new")
    (tmp_path / "old").mkdir()
    return SimpleNamespace(core=core, whole=whole, old_program=old_program, old_library=old_library,
                           program=new / "program", library=new / "libhang.so")


def test_missing_files_are_listed_and_the_rest_is_printed(moved):
    result = run("--json", moved.core, status=1)
    assert f"missing {moved.old_program}, build-id {build_id(moved.program)}" in result.stderr
    assert f"missing {moved.old_library}, build-id {build_id(moved.library)}" in result.stderr
    (thread,) = result.snapshots[0]["threads"]
    assert functions_of(thread) == ["pause", None]
    assert thread["frames"][1]["module"] == "libhang.so" and "missing file" in thread["truncated"]


def test_exe_and_build_id_tree(moved, tmp_path):
    store_by_build_id(tmp_path / "store", build_id(moved.library), moved.library)
    process = snapshot(moved.core, "--exe", moved.program, "--debug-dir", tmp_path / "store")
    assert process["threads"] == moved.whole["threads"]


def test_sysroot(moved, tmp_path):
    root = tmp_path / "root"
    for module in moved.whole["modules"]:
        path = module["path"]
        if path.startswith("/"):
            (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
            copy(path.replace("/old/", "/new/"), root / path[1:])
    # An absolute link is relative to the sysroot.
    inside = root / str(moved.old_library)[1:]
    inside.rename(root / "elsewhere.so")
    inside.symlink_to("/elsewhere.so")
    assert snapshot(moved.core, "--sysroot", root)["threads"] == moved.whole["threads"]


def test_what_a_sysroot_lacks_comes_from_the_host(moved, tmp_path):
    root = tmp_path / "root"
    inside = root / str(moved.old_program)[1:]
    inside.parent.mkdir(parents=True)
    copy(moved.program, inside)
    copy(library("-O0"), moved.old_library)
    assert f"missing {moved.old_library}" in run("--sysroot", root, moved.core, status=1).stderr
    copy(moved.library, moved.old_library)
    assert snapshot(moved.core, "--sysroot", root)["threads"] == moved.whole["threads"]


def test_file_that_cannot_be_opened_is_not_called_missing(moved):
    moved.old_library.symlink_to(moved.old_library)
    assert (f"cannot open {moved.old_library}, build-id {build_id(moved.library)}: Too many levels"
            in run(moved.core, status=1).stderr)


def test_wrong_build_is_refused_by_name(moved):
    copy(moved.program, moved.old_program)
    wrong = copy(library("-O0"), moved.old_library)
    result = run("--json", moved.core, status=1)
    assert f"{wrong} is another build (build-id {build_id(wrong)})" in result.stderr
    assert build_id(moved.library) in result.stderr
    assert functions_of(result.snapshots[0]["threads"][0]) == ["pause", None]


def test_half_copied_file_is_refused_by_name(moved):
    copy(moved.program, moved.old_program)
    os.truncate(copy(moved.library, moved.old_library), 6000)
    assert f"{moved.old_library} is truncated" in run(moved.core, status=1).stderr


def test_wrong_exe_is_refused_even_when_the_right_one_is_found(moved):
    copy(moved.program, moved.old_program)
    copy(moved.library, moved.old_library)
    result = run("--json", "--exe", program(), moved.core, status=1)
    assert f"--exe refused: {program()} is another build" in result.stderr
    assert has_chain(result.snapshots[0]["threads"][0], LIBRARY_CHAIN)


def test_fifo_in_a_binarys_place_is_not_opened(moved):
    os.mkfifo(moved.old_library)
    assert f"missing {moved.old_library}" in run(moved.core, status=1).stderr


def test_without_a_build_id_the_first_page_decides(start, tmp_path):
    path = copy(program("-Wl,--build-id=none"), tmp_path / "shapes")
    core = hung(start, path, "plain").kernel_core()
    process = snapshot(core)
    assert has_chain(process["threads"][0])
    assert [note["code"] for note in process["notes"]] == ["file-unverified"]
    path.unlink()
    copy(program("-Wl,--build-id=none", "-O0"), path)
    assert "is another build" in run(core, status=1).stderr


@pytest.fixture
def serve(start, tmp_path):
    """Starts elfutils' debuginfod on a directory, and gives its URL."""

    def serve_directory(directory, wanted_id):
        port = reservation.getsockname()[1]
        start("debuginfod", "--port", port, "--database", tmp_path / "index", "-F", directory,
              env=environment(LD_PRELOAD=str(loopback_only())), stderr=subprocess.DEVNULL)
        url = f"http://127.0.0.1:{port}"

        def has_indexed():
            try:
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                return all(direct.open(f"{url}/buildid/{wanted_id}/{kind}").read()
                           for kind in ("executable", "debuginfo"))
            except OSError:
                return False

        wait_until(has_indexed, "debuginfod has indexed the files")
        return url

    # It keeps the port from all but a server that asks for that very one.
    with socket.socket() as reservation:
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind(("127.0.0.1", 0))
        yield serve_directory


def loopback_only():
    return compiler.build("native/loopback_only.c", "-shared", "-fPIC")


def test_debuginfod_only_when_the_user_names_it(start, serve, tmp_path):
    served = tmp_path / "served"
    split_debug_file(program("-g"), tmp_path / "shapes", served / "shapes.debug")
    core = hung(start, tmp_path / "shapes", "plain").kernel_core()
    (tmp_path / "shapes").rename(served / "shapes")
    url = serve(served, build_id(program("-g")))
    cache = tmp_path / "cache"
    private = environment(DEBUGINFOD_CACHE_PATH=str(cache), no_proxy="127.0.0.1")

    assert "missing" in run("-s", core, status=1, env=private).stderr
    assert not cache.exists()
    (thread,) = snapshot(core, "-s", env=private | {"DEBUGINFOD_URLS": url})["threads"]
    assert has_chain(thread, ["hang", "inlined_twice", "inner", "outer", "main"])

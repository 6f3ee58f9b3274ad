"""Compressed cores, and cores from a pipe."""

import json
import os
import pty
import select
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from harness import privileges
from harness.target import wait_until
from harness.terminal import read_to_end
from harness.tool import PROGRAM, environment, run, snapshot
from native.shapes import shape
from native.toy import toy_plugin

PACKERS = ["gzip", "zstd", "lz4", "xz"]


def packed(packer, data):
    return subprocess.run([packer, "-1", "-c"], input=data, check=True, capture_output=True).stdout


@pytest.fixture
def core(start):
    return shape(start, "threads", 2, threads=3).kernel_core()


@pytest.mark.parametrize("packer", PACKERS)
def test_recognised_by_content(core, tmp_path, packer):
    expected = snapshot(core)["threads"]
    data = core.read_bytes()
    (tmp_path / "dump").write_bytes(packed(packer, data))
    assert snapshot(tmp_path / "dump")["threads"] == expected
    two_streams = packed(packer, data[:100_000]) + packed(packer, data[100_000:])
    assert snapshot("-", input=two_streams)["threads"] == expected


def test_plain_core_on_standard_input(core):
    expected = snapshot(core)["threads"]
    assert snapshot("-", input=core.read_bytes())["threads"] == expected
    with core.open() as file:
        assert snapshot("-", stdin=file)["threads"] == expected


def test_as_a_core_pattern_handler(core, tmp_path):
    """The kernel starts a handler in /, with a pipe and no other descriptor or environment."""
    subprocess.run([PROGRAM, "-j", "-o", tmp_path / "report", "-"], input=core.read_bytes(),
                   cwd="/", env={}, preexec_fn=lambda: os.closerange(1, 3), check=True)
    assert json.loads((tmp_path / "report").read_text())["threads"] == snapshot(core)["threads"]


@pytest.mark.parametrize("packer", PACKERS)
def test_damage_is_reported(core, packer):
    data = packed(packer, core.read_bytes())
    assert f"{packer} data is truncated" in run("-", input=data[:-2], status=1).stderr
    result = run("-", input=data[:len(data) // 2], status=None)
    assert result.status in (1, 2) and "truncated" in result.stderr

    middle = len(data) // 2
    inverted = bytes(byte ^ 0xff for byte in data[middle:middle + 64])
    result = run("-", input=data[:middle] + inverted + data[middle + 64:], status=None)
    assert result.status in (1, 2) and f"the {packer} data is" in result.stderr


def test_size_limit(core):
    data, size = packed("zstd", core.read_bytes()), core.stat().st_size
    run("--max-unpacked", size, "-", input=data)
    assert "raise --max-unpacked" in run("--max-unpacked=64K", "-", input=data, status=2).stderr


def test_scratch_file_is_private_sparse_and_gone_after_a_kill(core, start, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    tool = start(PROGRAM, "-", env=environment(TMPDIR=str(scratch)))
    for piece in (core.read_bytes()[:4096], bytes(32 << 20), b"x" * (1 << 20)):
        os.set_blocking(tool.process.stdin.fileno(), True)
        assert tool.process.stdin.write(piece) == len(piece)

    (link,) = [fd for fd in Path(f"/proc/{tool.pid}/fd").iterdir()
               if os.readlink(fd).startswith(str(scratch))]
    wait_until(lambda: link.stat().st_size > 32 << 20, "it has stored what it got")
    status = link.stat()
    assert (stat.S_IMODE(status.st_mode), status.st_nlink) == (0o600, 0)
    assert status.st_blocks * 512 < 2 << 20
    tool.process.send_signal(signal.SIGKILL)
    tool.process.wait()
    assert not list(scratch.iterdir())


@privileges.needs_namespaces
def test_scratch_file_is_gone_before_the_next_core_is_read(core, start, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    (tmp_path / "dump").write_bytes(packed("zstd", core.read_bytes()))
    tool = start(PROGRAM, "--json", "dump", "dump", "-", env=environment(TMPDIR=str(scratch)))
    tool.report(), tool.report()
    worker = int(Path(f"/proc/{tool.pid}/task/{tool.pid}/children").read_text())
    tool.wait_blocked(tool.pid, worker)
    files = [os.readlink(fd) for pid in (tool.pid, worker)
             for fd in Path(f"/proc/{pid}/fd").iterdir()]
    assert not [name for name in files if name.startswith(str(scratch))]


@privileges.needs_root
def test_packed_core_shows_only_source_that_its_owner_may_read(core, tmp_path, public):
    script = public / "script.toy"
    script.write_text("\nsecret\n")
    script.chmod(0o600)
    dump = tmp_path / "dump"
    dump.write_bytes(packed("zstd", core.read_bytes()))
    arguments = ("-s", *toy_plugin("orderly", f'-DSCRIPT="{script}"'), dump)
    for script_owner, core_owner, shown in [(0, 0, False), (0, 1234, False), (1234, 1234, True)]:
        os.chown(script, script_owner, script_owner)
        os.chown(dump, core_owner, core_owner)
        assert ("secret" in run(*arguments).stdout) == shown


@privileges.needs_namespaces
def test_full_disk(core, tmp_path):
    (tmp_path / "small").mkdir()
    script = 'mount -t tmpfs -o size=16k none "$1" && TMPDIR=$1 exec "$2" -'
    result = run("--mount", "sh", "-c", script, "-", tmp_path / "small", PROGRAM,
                 program="unshare", input=core.read_bytes(), status=2)
    assert "No space left on device; set TMPDIR" in result.stderr


def test_progress_on_a_terminal(core, start):
    ours, theirs = pty.openpty()
    tool = start(PROGRAM, "-o", os.devnull, "-", stderr=theirs)
    os.close(theirs)
    tool.process.stdin.write(core.read_bytes())

    def feed_until_it_speaks():
        tool.process.stdin.write(bytes(1 << 18))
        return select.select([ours], [], [], 0)[0]

    wait_until(feed_until_it_speaks, "it shows progress")
    tool.process.stdin.close()
    assert b"unpacking: " in read_to_end(ours)
    assert tool.process.wait() == 0

"""A core gives what the live process gave."""

import os
import signal
import struct

import pytest

from cores.dying import needs_kernel_cores
from harness.peers import eu_stack, native_addresses
from harness.target import kernel_writes_cores_here
from harness.tool import functions_of, run, snapshot
from native.shapes import has_chain, hung, program, shape

ELF_HEADER = struct.Struct("<16sHHIQQQIHHHHHH")
SEGMENT = struct.Struct("<IIQQQQQQ")
SECTION = struct.Struct("<IIQQQQIIQQ")
PT_LOAD, PN_XNUM = 1, 0xFFFF


def stacks(process):
    return {thread["tid"]: thread["frames"] for thread in process["threads"]}


@pytest.mark.parametrize("source", ["kernel", "gcore"])
@pytest.mark.parametrize("name, flags, threads", [
    ("threads", (), 4), ("signal-stack", (), 1), ("vdso", (), 1), ("generated", (), 1),
    ("threads", ("-static",), 4), ("plain", ("-g", "-fno-asynchronous-unwind-tables"), 1),
])
def test_core_equals_the_live_process(start, source, name, flags, threads):
    target = shape(start, name, 3, flags=flags, threads=threads)
    live = snapshot(target.pid, "-s")
    target.wait_all_blocked()
    core = target.operand(source)
    dead = snapshot(core, "-s")
    assert stacks(dead) == stacks(live)
    assert (dead["source"], dead["core_file"]) == ("core", str(core))
    assert all(dead[key] == live[key] for key in ("pid", "command", "modules"))
    assert native_addresses(dead) == eu_stack("--core", core, "-e", program(*flags))


@pytest.mark.parametrize("source", ["kernel", "gcore"])
def test_script_started_by_its_first_line(start, tmp_path, source):
    script = tmp_path / "script"
    script.write_text(f"#!{program()} plain\n")
    script.chmod(0o755)
    words = ["two words", "x" * 100]
    process = snapshot(hung(start, script, *words).operand(source))
    assert has_chain(process["threads"][0])
    if source == "kernel":
        assert process["command"] == [str(program()), "plain", str(script), *words]


@needs_kernel_cores
def test_fault_comes_first_with_its_address(start):
    target = shape(start, "crash", threads=3)
    (crasher,) = [tid for tid in target.tids()[1:] if target.status(tid)["Name"] == "shapes"]
    core = target.crash_core(target.tell)
    process = snapshot(core)
    assert process["signal"] == {
        "name": "SIGSEGV", "tid": crasher, "cause": "address not mapped", "address": "0x1234"}
    assert process["threads"][0]["tid"] == crasher
    assert functions_of(process["threads"][0])[:4] == ["parse_header", "inner", "outer", "crasher"]
    assert run(core).stdout.split("\n")[2] == \
        f"SIGSEGV in thread {crasher}: address not mapped, fault address 0x1234"


@needs_kernel_cores
def test_sender_of_the_signal(start):
    target = shape(start, "plain")
    core = target.kernel_core(signal.SIGQUIT)
    assert snapshot(core)["signal"] == {
        "name": "SIGQUIT", "tid": target.pid, "sender": {"pid": os.getpid(), "uid": os.getuid()}}
    assert f"sent by process {os.getpid()}" in run(core).stdout


def test_gcore_has_no_signal(start):
    assert "signal" not in snapshot(shape(start, "plain").gcore())


def test_thread_selection_and_a_numeric_name(start, tmp_path):
    target = shape(start, "threads", 2, threads=3)
    chosen = target.tids()[2]
    target.gcore().rename(tmp_path / "123")
    (thread,) = snapshot(f"./123/{chosen}", cwd=tmp_path)["threads"]
    assert thread["tid"] == chosen


def pad_segments(core, total):
    """Lays the core out as the kernel would with that many segments.

    A real one needs vm.max_map_count raised, which is a setting of the whole system.
    """
    data = core.read_bytes()
    header = list(ELF_HEADER.unpack_from(data))
    table, count = header[5], header[10]
    growth = (total - count) * SEGMENT.size
    segments = [list(SEGMENT.unpack_from(data, table + i * SEGMENT.size)) for i in range(count)]
    for segment in segments:
        segment[2] += growth
    empty = [[PT_LOAD, 0, 0, (1 << 32) + (i << 12), 0, 0, 1 << 12, 1] for i in range(total - count)]
    header[6], header[10:14] = len(data) + growth, [PN_XNUM, SECTION.size, 1, 0]
    core.write_bytes(
        ELF_HEADER.pack(*header)
        + b"".join(SEGMENT.pack(*segment) for segment in segments[:1] + empty + segments[1:])
        + data[table + count * SEGMENT.size:] + SECTION.pack(0, 0, 0, 0, 0, 1, 0, total, 0, 0))


@needs_kernel_cores
def test_more_than_65535_segments(start):
    core = shape(start, "threads", 2, threads=3).kernel_core()
    expected = stacks(snapshot(core))
    pad_segments(core, 70_000)
    assert stacks(snapshot(core)) == expected
    assert eu_stack("--core", core, "-e", program()) == native_addresses(snapshot(core))
    os.truncate(core, core.stat().st_size - SECTION.size)
    assert stacks(snapshot(core, status=1)) == expected


@pytest.mark.parametrize("source", ["kernel", "gcore"])
def test_cuts_at_many_lengths(start, tmp_path, source):
    core = shape(start, "threads", 3, threads=4).operand(source)
    whole = native_addresses(snapshot(core))
    size = core.stat().st_size
    lengths = {1, 10, 63, 64, 100, *range(500, 20_000, 1500), *range(size - 1, 0, -size // 40),
               *range(size - 1, size - 60_000, -2500)}
    frames_seen = []
    for length in sorted(lengths, reverse=True):
        os.truncate(core, length)
        result = run("--json", core, status=None)
        assert "truncated" in result.stderr and str(length) in result.stderr, length
        assert result.status == (1 if result.stdout else 2), length
        if result.stdout:
            assert f"expected {size} bytes, found {length}" in result.stderr
            for tid, found in native_addresses(result.snapshots[0]).items():
                assert found == whole[tid][:len(found)], length
            for thread in result.snapshots[0]["threads"]:
                assert "truncated" in thread or len(thread["frames"]) == len(whole[thread["tid"]])
            frames_seen.append(sum(len(t["frames"]) for t in result.snapshots[0]["threads"]))
    assert frames_seen[0] == sum(map(len, whole.values()))
    assert frames_seen == sorted(frames_seen, reverse=True)
    if source == "kernel" and kernel_writes_cores_here():
        assert len(set(frames_seen)) > 2


def test_other_files_are_told_what_they_are(start, tmp_path):
    core = bytearray(shape(start, "plain").gcore().read_bytes())
    core[18:20] = struct.pack("<H", 243)
    (tmp_path / "foreign").write_bytes(core)
    (tmp_path / "empty").touch()
    for operand, words in {
        tmp_path / "empty": "the file is empty",
        program(): "an executable",
        tmp_path: "a directory",
        tmp_path / "foreign": "another CPU, riscv",
    }.items():
        assert words in run(operand, status=2).stderr

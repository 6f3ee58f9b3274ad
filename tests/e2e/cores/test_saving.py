"""--save-core: a core that gdb opens, and that stands alone for us."""

import json
import lzma
import os
import re
import resource
import stat
import struct
import subprocess
from pathlib import Path

import pytest

from cores.dying import STACK_LIMIT, die, native_program, needs_kernel_cores
from fuzzing.subjects import SUBJECTS
from harness.peers import native_addresses
from harness.target import asleep, wait_until
from harness.tool import PATIENCE, PROGRAM, environment, run, snapshot
from native.shapes import has_chain, hung, program, program_with_library, shape

SAMPLE = Path(__file__).with_name("format-1.core.xz")
OWNER = b"PYPERLSTACK\0"


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "saved"


def essence(process):
    return {key: value for key, value in process.items()
            if key not in ("source", "core_file", "pause_us")}


def stacks(process):
    return [thread["frames"] for thread in process["threads"]]


def gdb(binary, core, *commands):
    done = subprocess.run(
        ["gdb", "-nx", "-batch", "-iex", "set auto-load python-scripts off",
         "-iex", "set debug-file-directory /nonexistent", "-iex", "set debuginfod enabled off",
         binary, core, *(word for command in commands for word in ("-ex", command))],
        capture_output=True, text=True, timeout=PATIENCE, env=environment(), check=True)
    return done.stdout + done.stderr


def addresses_by_gdb(binary, core):
    text = gdb(binary, core, "set backtrace past-main",
               "thread apply all frame apply all -q p/x $pc")
    assert not re.search("Cannot access|Failed to read|corrupt", text), text
    return {int(tid): [int(address, 16) for address in re.findall(r"= (0x\w+)", frames)]
            for tid, frames in re.findall(r"LWP (\d+)\)*:\n((?:\$.*\n)*)", text)}


@pytest.mark.parametrize("source", ["live", "kernel"])
@pytest.mark.parametrize("name, flags, threads", [
    ("threads", (), 4), ("threads", ("-O0",), 4), ("threads", ("-static",), 4),
    ("signal-stack", (), 1), ("vdso", (), 1),
])
def test_gdb_unwinds_it(start, saved, source, name, flags, threads):
    target = shape(start, name, 3, flags=flags, threads=threads)
    process = snapshot(target.operand(source), "--save-core", saved)
    assert addresses_by_gdb(program(*flags), saved) == native_addresses(process)
    assert stacks(snapshot(saved, "--reread")) == stacks(process)


def test_gdb_unwinds_an_interpreter_that_was_running(start, saved):
    target = start("/usr/bin/perl", "-e", '$| = 1; print "{}\n"; 1 while 1')
    target.report()
    process = snapshot(target.pid, "--save-core", saved)
    assert addresses_by_gdb("/usr/bin/perl", saved) == native_addresses(process)


def test_gdb_is_not_told_what_is_not_known(start, saved):
    target = shape(start, "plain")
    (heap,) = re.findall(r"(\w+) .*\[heap\]", Path(f"/proc/{target.pid}/maps").read_text())
    run("--no-stop", "--save-core", saved, target.pid)
    text = gdb(program(), saved, "p/x $r12", f"x/x 0x{heap} - 8", "echo")
    assert "= 0xbad0bad0bad0bad0" in text and "Cannot access memory" in text


@needs_kernel_cores
def test_death_is_kept(start, saved):
    dead = die(start, native_program(), "parse_row", "thread")
    process = snapshot(dead.core, "--save-core", saved)
    assert essence(snapshot(saved)) == essence(process)
    again = snapshot(saved, "--reread")
    assert (again["death"], again["signal"]) == (process["death"], process["signal"])
    assert "Program terminated with signal SIGABRT" in gdb(native_program(), saved)


@needs_kernel_cores
def test_recursion_takes_little_more_than_its_stack(start, saved):
    core = die(start, native_program(), "parse_value").core
    process = snapshot(core, "--save-core", saved)
    assert len(stacks(process)[0]) > 5000 and saved.stat().st_size < 1.3 * STACK_LIMIT
    assert essence(snapshot(saved)) == essence(process)

    whole = saved.read_bytes()
    order = whole.index(b"}\n") + 2
    result = run("--json", "-", input=whole[:order + 8] + b"\xff" + whole[order + 9:], status=1)
    assert "do not fit" in result.stderr and stacks(result.snapshots[0]) == stacks(process)


def test_stands_alone(start, saved, tmp_path):
    binary, library = program_with_library(tmp_path)
    target = hung(start, binary)
    live = snapshot(target.pid, "--save-core", saved)
    target.end()
    binary.unlink()
    library.unlink()
    (tmp_path / "nothing").mkdir()
    kept = snapshot(saved, "--sysroot", tmp_path / "nothing")
    assert essence(kept) == essence(live)
    assert (kept["source"], kept["core_file"]) == ("core", str(saved))
    assert "missing" in run("--reread", saved, status=1).stderr


def test_keeps_what_came_from_other_processes(start, saved):
    target = asleep(start, "/usr/bin/perl", "-e", """
        open my $lock, ">", "ledger"; flock $lock, 2;
        $| = 1; print "{}\n"; system "flock", "ledger", "true";""")
    wait_until(lambda: "deadlock" in run(target.pid, status=None).stdout, "the child is blocked")
    live = run("--save-core", saved, target.pid).stdout
    target.end()
    assert run("--check", saved, status=3).stdout.split("\n")[1:] == live.split("\n")[1:]


# Java's variables are not read.
@pytest.mark.parametrize("runtime", [runtime for runtime in SUBJECTS if runtime != "jvm"])
def test_options_are_covered_only_if_they_were_given(start, saved, runtime):
    target = asleep(start, *SUBJECTS[runtime])
    live = snapshot(target.pid, "--locals", "--tasks", "--save-core", saved)
    assert essence(snapshot(saved, "--locals", "--tasks")) == essence(live)
    assert '"locals"' in json.dumps(live) and '"locals"' not in run("--json", saved).stdout

    run("--save-core", saved, target.pid)
    for option, what in ("--locals", "variables"), ("--tasks", "tasks"):
        assert f"{what} were not saved" in run(option, saved, status=1).stderr


HEAPS = {
    "python": (2e6, "/usr/bin/python3", "-c", """if True:
        import greenlet, sys
        heap = [[n] for n in range(10 ** 6)]
        print("{}", flush=True)
        sys.stdin.read()"""),
    "perl": (2e6, "/usr/bin/perl", "-e",
             '@heap = map [$_], 1 .. 5e5; $| = 1; print "{}\n"; <STDIN>'),
    "node": (10e6, "node", "-e", """
        heap = Array.from({length: 3e6}, (_, n) => ({n}));
        call = (async () => await new Promise(end => process.stdin.on("end", end).resume()))();
        console.log("{}");"""),
}


@pytest.mark.parametrize("runtime", HEAPS)
def test_heap_stays_out(start, saved, runtime):
    limit, *command = HEAPS[runtime]
    target = asleep(start, *command)
    assert int(target.status()["VmRSS"].split()[0]) * 1024 > 5 * limit
    run("--tasks", "--locals", "--save-core", saved, target.pid)
    assert saved.stat().st_size < limit


def test_threads_can_be_selected_at_either_time(start, saved):
    target = shape(start, "threads", 2, threads=3)
    first, second = target.tids()[1:]
    run("--save-core", saved, f"{target.pid}/{first},{second}")
    assert set(addresses_by_gdb(program(), saved)) == {first, second}
    assert [thread["tid"] for thread in snapshot(f"{saved}/{second}")["threads"]] == [second]
    assert "no such thread" in run(f"{saved}/{target.pid}", status=2).stderr


def test_file_is_private_whatever_it_replaces(start, saved):
    target = shape(start, "plain")
    for _ in ("new", "replaced"):
        run("--save-core", saved, target.pid, preexec_fn=lambda: os.umask(0))
        assert stat.S_IMODE(saved.stat().st_mode) == 0o600
        saved.chmod(0o666)


def test_file_is_written_whole_or_not_at_all(start, saved, tmp_path):
    target = shape(start, "plain")
    saved.write_text("earlier")
    result = run("--save-core", saved, target.pid, status=2,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192)))
    assert "File too large" in result.stderr and "hang" in result.stdout
    run("--save-core", saved, tmp_path / "missing", status=2)
    assert saved.read_text() == "earlier" and list(tmp_path.iterdir()) == [saved]


def test_as_a_core_pattern_handler(start, saved):
    """The kernel starts a handler in /, with a pipe and no other descriptor or environment."""
    core = shape(start, "plain").kernel_core()
    subprocess.run([PROGRAM, "--save-core", saved, "-o", os.devnull, "-"], check=True,
                   input=core.read_bytes(), cwd="/", env={}, preexec_fn=lambda: os.closerange(1, 3))
    assert stacks(snapshot(saved)) == stacks(snapshot(core))


@pytest.mark.parametrize("arguments, complaint", [
    (["1", "2"], "one target"), (["--tree", "1"], "one target"), (["-n2", "1"], "one moment"),
    (["-o", "./saved", "1"], "same file"), (["saved"], "would replace"),
    (["-o", "./new", "--save-core", "new", "1"], "same file"),
    (["--save-core", "/dev/stdout", "1"], "same file"),
])
def test_what_it_does_not_go_with(saved, arguments, complaint):
    saved.write_text("earlier")
    result = run("--save-core", "saved", *arguments, status=64, cwd=saved.parent)
    assert complaint in result.stderr


def test_what_cannot_be_saved(start, saved, tmp_path):
    target = shape(start, "plain")
    text = run("--json", "--save-core", saved, target.pid).stdout
    other = tmp_path / "other"
    assert "neither" in run("--save-core", other, "-", input=text.encode(), status=2).stderr
    assert "already" in run("--save-core", other, saved, status=2).stderr
    assert "cannot write" in run("--save-core", other / "x", target.pid, status=2).stderr
    assert not other.exists()


@pytest.mark.parametrize("change, complaint", [
    (lambda core: core.replace(OWNER + struct.pack("<I", 1), OWNER + struct.pack("<I", 2), 1),
     "saved in format 2"),
    (lambda core: core.replace(b'"threads":', b'"threads"!', 1), "is damaged"),
    (lambda core: core[:-100], "lacks its last 100 bytes"),
])
def test_what_survives_damage_is_printed(start, saved, change, complaint):
    run("--save-core", saved, shape(start, "plain").pid)
    result = run("--json", "-", input=change(saved.read_bytes()), status=1)
    assert complaint in result.stderr
    assert has_chain(result.snapshots[0]["threads"][0])


def test_cuts_at_any_length_are_reported(start, saved):
    run("--save-core", saved, shape(start, "plain").pid)
    whole = saved.read_bytes()
    for length in [*range(40, 4000, 190), *range(4000, len(whole), 9000)]:
        result = run("-", input=whole[:length], status=None)
        assert result.status in (1, 2) and re.search("truncated|lacks its last", result.stderr)


def test_released_format_opens_whole():
    """The sample is of tests/targets/native/bare.c."""
    record = re.search(OWNER + rb".{8}(\{.*?\})\n", lzma.decompress(SAMPLE.read_bytes()), re.DOTALL)
    process = snapshot(SAMPLE)
    assert essence(process) == essence(json.loads(record[1]))
    assert [frame["function"] for frame in stacks(process)[0]] == \
        ["lock_ledger", "post_twice", "begin", "_start"]
    assert process["findings"][0]["verdict"] == "deadlock"

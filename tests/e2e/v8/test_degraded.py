"""Damaged frames, unusual mappings and unknown versions of V8."""

import contextlib
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from harness.compiler import build
from harness.runtimes import matrix_parameter
from harness.tool import functions_of, run, snapshot, thread_of
from v8.nodes import (SCRIPTS, SYSTEM_NODE, account_of, builds, callers_of, comparable, installed,
                      script_frames)

PROGRAM = f"""
const {{park}} = require({str(SCRIPTS / "report.js")!r});
function inner() {{ park(); }}
function victim() {{ inner(); }}
function outer() {{ victim(); }}
outer();
"""


@pytest.fixture
def parked(start, tmp_path):
    def start_parked(*command):
        script = tmp_path / "program.js"
        script.write_text(PROGRAM)
        target = start(*command, script)
        target.report()
        target.wait_all_blocked()
        return target

    return start_parked


@contextlib.contextmanager
def memory_of(target):
    with open(f"/proc/{target.pid}/mem", "r+b", buffering=0) as memory:
        yield memory


def mappings_of(target):
    for line in Path(f"/proc/{target.pid}/maps").read_text().splitlines():
        span, _, offset, _, _, *name = line.split()
        yield *(int(bound, 16) for bound in span.split("-")), int(offset, 16), " ".join(name)


def function_slots(target):
    """Addresses that may be the function slots of the interpreter's frames, innermost first."""
    frames = thread_of(snapshot(target.pid), target.pid)["frames"]
    (interpreter,) = {int(below["pc"], 16) for above, below in zip(frames, frames[1:])
                      if above.get("function") in ("inner", "victim")}
    sp = int(Path(f"/proc/{target.pid}/syscall").read_text().split()[-2], 16)
    (end,) = [end for _, end, _, name in mappings_of(target) if name == "[stack]"]
    with memory_of(target) as memory:
        memory.seek(sp)
        words = struct.unpack(f"{(end - sp) // 8}Q", memory.read(end - sp))
    # Below a return address lies the caller's frame pointer; two words below that, its function.
    saved = [words[i - 1] for i, word in enumerate(words) if word == interpreter]
    return [fp - 16 for fp in sorted(set(saved)) if sp < fp < end]


@pytest.mark.parametrize("node", builds(also=["official-18", "official-26"]))
@pytest.mark.parametrize("garbage", [0, 0x7EADBEEF0001], ids=["zero", "dangling"])
def test_a_frame_that_cannot_be_decoded_keeps_its_place(parked, node, garbage):
    target = parked(node)
    before = script_frames(thread_of(snapshot(target.pid), target.pid))
    slots = function_slots(target)
    damaged = []
    with memory_of(target) as memory:
        for slot in slots:
            memory.seek(slot)
            original = memory.read(8)
            memory.seek(slot)
            memory.write(struct.pack("Q", garbage))
            process = snapshot(target.pid, status=None)
            damaged.append(script_frames(thread_of(process, target.pid)))
            if "victim" not in [frame.get("function") for frame in damaged[-1]]:
                break
            memory.seek(slot)
            memory.write(original)

    index = [frame["function"] for frame in before].index("victim")
    after = damaged[-1]
    assert after[index]["undecoded"] and not {"function", "line"} & set(after[index])
    assert after[:index] + after[index + 1:] == before[:index] + before[index + 1:]
    run(target.pid, status=1)


@pytest.mark.parametrize("node", builds(also=["official-24"]))
def test_an_anonymous_copy_of_the_builtins(parked, tmp_path, node):
    """V8 copies its builtins when it cannot map its file a second time."""
    copy = shutil.copy(node, tmp_path / "node")
    target = parked("sh", "-c", 'exec 3<"$0"; rm "$0"; exec /proc/self/fd/3 "$@"', copy)
    thread = thread_of(snapshot(target.pid), target.pid)
    assert "Builtins_InterpreterEntryTrampoline" in functions_of(thread)
    assert comparable(callers_of("park", thread)) == account_of(target)


@pytest.mark.parametrize("node", builds(also=["official-24"]))
def test_text_moved_to_large_pages(parked, node):
    target = parked(node, "--use-largepages=silent")
    thread = thread_of(snapshot(target.pid), target.pid)
    assert comparable(callers_of("park", thread)) == account_of(target)


def exported_address(target, name):
    """Where the program or libnode.so has the variable."""
    for start, _, offset, path in mappings_of(target):
        if offset == 0 and "node" in Path(path).name:
            symbols = subprocess.run(["nm", "-D", "--defined-only", path], check=True,
                                     capture_output=True, text=True).stdout.splitlines()
            with open(path, "rb") as file:
                is_relocated = file.read(17)[16] == 3
            for line in symbols:
                if line.endswith(f" {name}"):
                    return int(line.split()[0], 16) + (start if is_relocated else 0)
    raise AssertionError(f"nothing exports {name}")


def overwrite(target, name, value):
    with memory_of(target) as memory:
        memory.seek(exported_address(target, name))
        memory.write(struct.pack("i", value))


def warning_of(process):
    return " ".join(warning["message"] for warning in process["warnings"])


def warning_with_native_frames(target):
    process = snapshot(target.pid, status=1)
    thread = thread_of(process, target.pid)
    assert script_frames(thread) == [] and "__libc_start_main" in functions_of(thread)
    return warning_of(process)


@pytest.mark.parametrize("node", builds(also=["official-26"]))
def test_a_later_v8_gives_what_validates(parked, node):
    target = parked(node)
    minor = int(snapshot(target.pid)["runtimes"][0]["version"].split(".")[1])
    overwrite(target, "_ZN2v88internal7Version6minor_E", minor + 1)
    process = snapshot(target.pid, status=1)
    assert process["runtimes"][0]["version"] in warning_of(process)
    frames = callers_of("park", thread_of(process, target.pid))
    assert all(frame["approximate"] for frame in frames if "file" in frame)
    asked = snapshot(target.pid, "--tasks", "--locals", status=1)
    assert "v8-heap" in [warning["code"] for warning in asked["warnings"]]
    assert not asked.get("tasks") and "v8-locals" in [note["code"] for note in asked["notes"]]
    assert not any("qualified" in frame or "locals" in frame
                   for frame in script_frames(thread_of(asked, target.pid)))
    assert comparable(frames) == account_of(target)


@pytest.mark.parametrize("node", [matrix_parameter(installed("other-16"), "other-16")])
def test_an_earlier_v8_gives_native_frames_and_a_warning(parked, node):
    assert "V8 9.4." in warning_with_native_frames(parked(node))


def test_pointer_compression_gives_native_frames_and_a_warning(parked):
    target = parked(SYSTEM_NODE)
    overwrite(target, "v8dbg_TaggedSize", 4)
    warning = warning_with_native_frames(target)
    assert "pointer compression" in warning and "-node." in warning


def test_a_v8_without_metadata_gives_native_frames_and_a_warning(start):
    target = start(build("v8/impostor.c", "-rdynamic"))
    target.report()
    target.wait_all_blocked()
    warning = warning_with_native_frames(target)
    assert "13.4.114-electron.0" in warning and "v8dbg_" in warning


@pytest.mark.matrix
def test_deno_gives_native_frames_and_a_warning_with_its_version(start, tmp_path):
    script = "console.log(JSON.stringify(Deno.version)); Deno.stdin.readSync(new Uint8Array(1))"
    target = start(installed("deno-2").with_name("deno"), "eval", script,
                   env={"DENO_NO_UPDATE_CHECK": "1", "DENO_DIR": str(tmp_path)})
    version = target.report()["v8"]
    target.wait_blocked()
    process = snapshot(target.pid, status=1)
    assert process["runtimes"] == [{"name": "v8", "version": version}]
    assert f"V8 {version} (Deno)" in process["warnings"][0]["message"]
    assert "__libc_start_main" in functions_of(thread_of(process, target.pid))

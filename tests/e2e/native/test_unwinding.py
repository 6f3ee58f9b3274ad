"""Native frames, against eu-stack's addresses and the targets' known calls."""

import subprocess

import pytest

from harness.peers import eu_stack, native_addresses
from harness.tool import functions_of, run, snapshot, thread_of
from native.shapes import CHAIN, WORKER_CHAIN, has_chain, hung, program, shape

SYSCALL_LENGTH = 2
BUILDS = {
    "pie": (),
    "fixed-address": ("-no-pie",),
    "frame-pointers": ("-O0", "-fno-omit-frame-pointer"),
    "static": ("-static",),
    "static-pie": ("-static-pie",),
    "no-table-index": ("-Wl,--no-eh-frame-hdr",),
    "debug-frame-only": ("-g", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"),
    "one-code-segment": ("-Wl,-z,noseparate-code",),
}
SHAPES = {
    "plain": CHAIN,
    "signal": ["hang", "handler", "signal_self", "inner", "outer", "main"],
    "signal-stack": ["hang", "handler", "signal_self", "inner", "outer", "main"],
    "vdso": ["hang", "handler", "fault_in_vdso", "inner", "outer", "main"],
    "generated": ["hang", "run_generated_code", "inner", "outer", "main"],
}


def by_eu_stack(target):
    """Once it is back in any call that a stop has made it repeat."""
    target.wait_all_blocked()
    return eu_stack("-p", target.pid)


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("build", BUILDS)
def test_addresses_equal_eu_stack(start, build, name):
    target = shape(start, name, flags=BUILDS[build])
    process = snapshot(target.pid)
    assert has_chain(process["threads"][0], SHAPES[name])
    assert functions_of(process["threads"][0])[-1] == "_start"
    assert native_addresses(process) == by_eu_stack(target)


@pytest.mark.parametrize("build", ["pie", "static", "frame-pointers"])
def test_every_thread(start, build):
    target = shape(start, "threads", 20, flags=BUILDS[build], threads=21)
    process = snapshot(target.pid)
    assert native_addresses(process) == by_eu_stack(target)
    assert [thread["name"] for thread in process["threads"]] == ["shapes"] + ["worker"] * 20
    assert all(has_chain(thread, WORKER_CHAIN) for thread in process["threads"][1:])


@pytest.mark.parametrize("name", ["plain", "signal", "recursion"])
@pytest.mark.parametrize("level", ["-O0", "-O2", "-Os"])
def test_code_without_tables_is_followed_to_its_returns(start, tmp_path, level, name):
    whole = program("-static", level)
    subprocess.run(["objcopy", "-R", ".eh_frame", "-R", ".eh_frame_hdr", whole, tmp_path / "bare"],
                   check=True, capture_output=True)
    (expected,) = eu_stack("-p", hung(start, whole, name, 5).pid).values()
    (found,) = native_addresses(snapshot(hung(start, tmp_path / "bare", name, 5).pid,
                                         status=None)).values()
    # A second attempt may find the thread about to repeat the call that the first one stopped.
    assert found[0] in (expected[0], expected[0] - SYSCALL_LENGTH)
    # Beyond main, functions never return.
    assert found[1:len(expected) - 2] == expected[1:-2]


def test_running_thread_is_stopped_and_released(start):
    target = start(program(), "spin")
    target.report()
    process = snapshot(target.pid)
    (thread,) = process["threads"]
    assert has_chain(thread, ["spin", "inner", "outer", "main"])
    assert process["pause_us"] > 0 or thread["state"] != "running"
    assert target.status()["TracerPid"] == "0" and target.state() in "RS"


def test_signal_frame_is_marked(start):
    target = shape(start, "signal")
    frames = snapshot(target.pid)["threads"][0]["frames"]
    (index,) = [i for i, frame in enumerate(frames) if frame.get("signal")]
    assert frames[index - 1]["function"] == "handler"
    assert frames[index + 1]["function"] == "kill"
    assert "[signal handler called]" in run(target.pid).stdout


def test_frame_in_the_vdso(start):
    target = shape(start, "vdso")
    assert "[vdso]" in [frame["module"] for frame in snapshot(target.pid)["threads"][0]["frames"]]


def test_handler_after_a_call_to_null(start):
    target = shape(start, "null-call")
    thread = thread_of(snapshot(target.pid), target.pid)
    assert has_chain(thread, ["hang", "handler", "inner", "outer", "main"])
    assert {"kind": "native", "pc": "0x0"} in thread["frames"]


def test_generated_code_has_only_its_address(start):
    frames = snapshot(shape(start, "generated").pid)["threads"][0]["frames"]
    index = [frame.get("function") for frame in frames].index("run_generated_code")
    assert set(frames[index - 1]) == {"kind", "pc"}
    assert frames[index]["by_frame_pointer"]


@pytest.mark.parametrize("name, last, reason", [
    ("looping-rule", "looping_rule", "cannot be unwound"),
    ("smashed", "smash_return_address", "0x4141414141 is not in code"),
])
def test_broken_stack_ends_with_the_reason(start, name, last, reason):
    target = shape(start, name)
    result = run("--json", target.pid, status=1)
    (thread,) = result.snapshots[0]["threads"]
    assert functions_of(thread)[-2:] == ["hang", last]
    assert reason in thread["truncated"] and reason in result.stderr


def test_deep_recursion_is_whole_in_json_and_folded_in_text(start):
    target = shape(start, "recursion", 50_000)
    names = functions_of(snapshot(target.pid)["threads"][0])
    assert (names.count("ping"), names.count("pong"), names[-1]) == (50_001, 50_000, "_start")

    text = run(target.pid).stdout
    assert "the 2 frames above repeat 49999 more times" in text
    assert text.count("\n") < 20 and "`main+" in text


def test_frame_limit_is_reported(start):
    target = shape(start, "recursion", 100)
    result = run("--json", "--max-frames", 10, target.pid, status=1)
    (thread,) = result.snapshots[0]["threads"]
    assert len(thread["frames"]) == 10
    assert "--max-frames" in thread["truncated"] and "--max-frames" in result.stderr

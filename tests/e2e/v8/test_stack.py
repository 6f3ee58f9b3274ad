"""One stack through every tier and form of source equals V8's own account of it."""

from types import SimpleNamespace

import pytest

from harness.target import Target
from harness.tool import frames_of, functions_of, in_order, run, snapshot, thread_of
from v8.nodes import (account_of, builds, callers_of, chain_command, comparable,
                      expected, script_frames)

OTHERS = [f"other-{major}" for major in (18, 19, 21, 22, 23, 25)]


@pytest.fixture(scope="module", params=builds("official", "stripped", "shared", also=OTHERS))
def chain(request, tmp_path_factory):
    command, options = chain_command(request.param, "worker")
    target = Target(command, tmp_path_factory.mktemp("chain"), **options)
    try:
        worker, main = target.report(), target.report()
        target.report()
        target.wait_all_blocked()
        process = snapshot(target.pid)
        text = run(f"{target.pid}/{target.pid}").stdout
        main_account = account_of(target)
        worker_account = expected(target.report()["callers"])
    finally:
        target.end()
    return SimpleNamespace(
        process=process, text=text, tiers=main["tiers"],
        main=thread_of(process, target.pid), main_account=main_account,
        worker=thread_of(process, worker["tid"]), worker_account=worker_account,
    )


def frame_named(thread, function):
    (frame,) = [frame for frame in script_frames(thread) if frame["function"] == function]
    return frame


def test_the_runtime_is_named(chain):
    (runtime,) = chain.process["runtimes"]
    assert runtime["name"] == "v8" and "-node." in runtime["version"]


def test_the_main_thread_equals_the_account(chain):
    assert len(chain.main_account) > 120
    assert comparable(callers_of("park", chain.main)) == chain.main_account


def test_a_worker_equals_the_account(chain):
    assert comparable(callers_of("parkWorker", chain.worker)) == chain.worker_account


def test_no_caller_is_approximate(chain):
    frames = script_frames(chain.main) + script_frames(chain.worker)
    assert [frame for frame in frames if frame.get("approximate")] == []


def test_each_tier_is_the_one_that_was_forced_and_that_v8_confirms(chain):
    assert {"ignition", "sparkplug", "turbofan", "turbofanInvalidated"} <= set(chain.tiers)
    for label, confirmed in chain.tiers.items():
        assert confirmed == label.removesuffix("Invalidated")
        assert frame_named(chain.main, f"{label}Outer")["tier"] == confirmed


def test_inlined_functions_are_frames_of_their_own(chain):
    for label, tier in chain.tiers.items():
        inlined = frame_named(chain.main, f"{label}Inner").get("inlined", False)
        assert inlined == (tier in ("maglev", "turbofan")), label
        assert not frame_named(chain.main, f"{label}Outer").get("inlined")
    for function in ("turbofanVisit", "renamedAndInlined"):
        assert frame_named(chain.main, function)["inlined"]
    builtin = callers_of("turbofanVisit", chain.main)[0]
    assert builtin["function"] == "Array.forEach" and builtin["inlined"]


def test_builtins_that_the_program_called_are_shown(chain):
    called = ["String.replace", "JSON.parse", "Array.map", "Array.forEach"]
    assert in_order(called, functions_of(chain.main, "js"))
    assert functions_of(chain.worker, "js")[0] == "Atomics.wait"
    assert all(name in chain.text for name in called)


def test_other_builtins_are_named_and_count_as_plumbing(chain):
    for thread in (chain.main, chain.worker):
        builtins = [frame for frame in frames_of(thread, "native")
                    if frame.get("function", "").startswith("Builtins_")]
        assert in_order(
            ["Builtins_InterpreterEntryTrampoline", "Builtins_JSEntryTrampoline",
             "Builtins_JSEntry", "Builtins_ArrayMap"],
            [frame["function"] for frame in builtins])
        assert all(frame["internal"] for frame in builtins)
    assert "Builtins_" not in chain.text and "v8::internal::" not in chain.text


def test_native_code_lies_between_its_caller_and_its_callee(chain):
    for thread in (chain.main, chain.worker):
        assert in_order(["fromAddon", "napi_call_function", "addon_relay", "intoAddon"],
                        functions_of(thread))
    assert "addon_relay" in chain.text


def test_the_stack_reaches_the_start_of_the_program(chain):
    assert in_order(["park", "follow", "__libc_start_main"], functions_of(chain.main))
    assert not any("truncated" in thread for thread in chain.process["threads"])


def check_chain(start, node, source="live", flags=()):
    """Holds a core against the live stack, and that against V8's account if it survives."""
    command, options = chain_command(node, flags=flags)
    target = start(*command, **options)
    target.report(), target.report()
    target.wait_all_blocked()
    frames = script_frames(thread_of(snapshot(target.pid), target.pid))
    operand = target.gcore() if source == "gcore" else None
    if source == "kernel":
        operand = target.kernel_core()
    else:
        assert comparable(callers_of("park", {"frames": frames})) == account_of(target)
    if operand:
        assert script_frames(thread_of(snapshot(operand), target.pid)) == frames


@pytest.mark.parametrize("node", builds("official", "shared"))
def test_a_kernel_core_gives_the_same_stack(start, node):
    check_chain(start, node, "kernel")


@pytest.mark.parametrize("node", builds(also=["stripped-22", "shared-26"]))
def test_a_gcore_file_gives_the_same_stack(start, node):
    check_chain(start, node, "gcore")


@pytest.mark.parametrize("node", builds(also=["official-26"]))
@pytest.mark.parametrize("flag", ["--interpreted-frames-native-stack", "--no-short-builtin-calls",
                                  "--always-sparkplug"])
def test_flags_that_change_the_shape_of_frames(start, node, flag):
    check_chain(start, node, flags=[flag])

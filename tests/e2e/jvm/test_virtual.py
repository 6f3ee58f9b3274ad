"""Virtual threads, against their own getStackTrace()."""

import re

from harness.target import wait_until
from harness.tool import run, snapshot
from jvm.jdks import JDK_21, JDK_25, backtrace, on

# Those that are pinned must not take all the carriers.
CARRIERS = "-Djdk.virtualThreadScheduler.parallelism=8"
OPENED = [f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in ("java.lang", "jdk.internal.vm")]
SETTINGS = [
    JDK_21,
    JDK_21.with_options("zgc", "-XX:+UseZGC", "-XX:+ZGenerational"),
    JDK_25.with_options("compact", "-XX:+UseG1GC", "-XX:+UseCompactObjectHeaders"),
    JDK_25.with_options("zgc-compiled", "-XX:+UseZGC", "-Xbatch"),
]
HOLDERS = {"locks 1": "locks 2", "locks 2": "locks 1", "monitors 1": "monitors 2",
           "monitors 2": "monitors 1", "wants lock": "keeper", "joins": "keeper",
           "wants monitor": "monitor holder"}
KINDS = {"sleeper": "sleep", "unnotified": "condition", "chained": "latch", "pinned": "latch"}


def own_name(owner):
    name = owner.get("name", "")
    match = re.match(r"VirtualThread\[#\d+,(.*?)\]", name)
    return match[1] if match else name


def by_name(owners):
    return {own_name(owner): owner for owner in owners}


def everybody_in(process):
    """A collection may hide all tasks."""
    return by_name(process["threads"] + process.get("tasks", []))


def holders_in(process):
    everybody = everybody_in(process)
    return {name: own_name(party) for name in HOLDERS.keys() & everybody.keys()
            for party in everybody[name].get("wait", {}).get("on", [])}


def deadlocked(process):
    return {own_name(party) for finding in process["findings"] if finding["verdict"] == "deadlock"
            for party in finding["parties"]}


def assert_lists_all(process, account):
    assert "jvm-virtual-stack" not in [warning["code"] for warning in process.get("warnings", [])]
    everybody = everybody_in(process)
    for name, frames in account.items():
        found = backtrace(everybody[name])
        # A carrier's own frames follow.
        assert (found if "id" in everybody[name] else found[:len(frames)]) == frames, name
    assert by_name(process["tasks"]).keys() <= account.keys()
    assert "tid" in everybody["pinned"]


def assert_misses_outer_frames(process, account):
    inner = backtrace(everybody_in(process)["chained"])
    assert inner == account["chained"][:len(inner)] != account["chained"]
    assert "jvm-virtual-stack" in [warning["code"] for warning in process.get("warnings", [])]


def kinds_in(process):
    everybody = everybody_in(process)
    return {name: everybody.get(name, {}).get("wait", {}).get("kind") for name in KINDS}


def has_folded_carriers(process):
    idle = [thread for thread in process["threads"]
            if thread.get("wait", {}).get("object") == "work from the pool of carrier threads"]
    return all("helper" in thread.get("flags", ()) for thread in idle)


def once(condition, pid, *options):
    def settled():
        process = snapshot(pid, "--no-follow", *options, status=None)
        return process if condition(process) else None

    return wait_until(settled, "all are in their waits")


@on(SETTINGS)
def test_stacks_and_waits(jdk, tmp_path):
    with jdk.with_options("", "-Xmx64m", CARRIERS, *OPENED).running(tmp_path, "Virtual") as target:
        account = target.report()
        assert len(account) == 33

        process = once(lambda process: holders_in(process) == HOLDERS, target.pid)
        assert deadlocked(process) == {"locks 1", "locks 2", "monitors 1", "monitors 2"}
        # Unasked, there are only those that a hang is about.
        assert by_name(process["tasks"]).keys() <= set(HOLDERS.values())
        assert "jvm-unmounted" in [note["code"] for note in process["notes"]]
        once(has_folded_carriers, target.pid)

        assert_lists_all(once(lambda process: kinds_in(process) == KINDS, target.pid, "--tasks"),
                         account)
        run("--save-core", tmp_path / "saved", "--tasks", "--no-follow", target.pid, status=None)
        assert_lists_all(snapshot(tmp_path / "saved", "--tasks", status=None), account)
        if jdk == JDK_21:
            assert_lists_all(snapshot(target.kernel_core(), "--tasks", status=None), account)
        else:
            target.tell()
            target.report()
            assert_misses_outer_frames(
                once(lambda process: kinds_in(process) == KINDS, target.pid, "--tasks"), account)

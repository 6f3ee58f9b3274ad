"""What Java's threads wait for, against ThreadMXBean, under every collector and way of locking."""

import pytest

from harness.target import wait_until
from harness.tool import snapshot
from jvm.jdks import JDK_8, JDK_11, JDK_21, JDK_25, SYSTEM, on

pytestmark = pytest.mark.long

EXPERIMENTAL = "-XX:+UnlockExperimentalVMOptions"
SERIAL, PARALLEL, G1, SHENANDOAH = (
    f"-XX:+Use{name}GC" for name in ("Serial", "Parallel", "G1", "Shenandoah"))
# A cycle of its own accord would mend the pointers that the last has left stale.
ZGC = (EXPERIMENTAL, "-XX:+UseZGC", "-XX:ZFragmentationLimit=0", "-XX:+UnlockDiagnosticVMOptions",
       "-XX:-ZProactive")
WIDE = ("-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers")
COMPACT = "-XX:+UseCompactObjectHeaders"
BIASED = ("-XX:+UseBiasedLocking", "-XX:BiasedLockingStartupDelay=0")
SETTINGS = [
    JDK_8.with_options("parallel-biased", PARALLEL, *BIASED),
    JDK_8.with_options("serial-wide", SERIAL, *WIDE),
    JDK_11.with_options("g1-biased", G1, *BIASED),
    JDK_11.with_options("zgc", *ZGC),
    SYSTEM,
    SYSTEM.with_options("zgc", *ZGC),
    SYSTEM.with_options("shenandoah", SHENANDOAH),
    JDK_21.with_options("serial-lightweight", SERIAL, EXPERIMENTAL, "-XX:LockingMode=2"),
    JDK_21.with_options("zgc", *ZGC),
    JDK_21.with_options("generational-zgc", *ZGC, "-XX:+ZGenerational"),
    JDK_25.with_options("g1-compact", G1, COMPACT),
    JDK_25.with_options("parallel-legacy", PARALLEL, "-XX:LockingMode=1", WIDE[0]),
    JDK_25.with_options("zgc", *ZGC),
    JDK_25.with_options("shenandoah-compact", SHENANDOAH, COMPACT),
]
HEAP = 128 << 20
LONG_NAME = "a name that is too long for the kernel: é世😀"
ACCOUNT = "the monitor of a Waits$Account"

# The kind, the object, and the threads that can end it.
WAITS = {
    "thin": ("monitor", ACCOUNT, "thin holder"),
    "inflated": ("monitor", "the monitor of an Object", "inflated holder"),
    "hashed": ("monitor", "the monitor of an int[][]", "hashed holder"),
    "static": ("monitor", "the monitor of the class Waits$Account", "static holder"),
    "monitors 1": ("monitor", ACCOUNT, "monitors 2"),
    "monitors 2": ("monitor", ACCOUNT, "monitors 1"),
    "mixed 1": ("monitor", ACCOUNT, "mixed 2"),
    "mixed 2": ("rwlock", "a write lock", "mixed 1"),
    "locks 1": ("lock", "a ReentrantLock", "locks 2"),
    "locks 2": ("lock", "a ReentrantLock", "locks 1"),
    "notified": ("monitor", ACCOUNT, "notifier"),
    "signalled": ("lock", "a ReentrantLock", "signaller"),
    "try lock": ("lock", "a ReentrantLock", "signaller"),
    "condition": ("condition", "a signal() on a Condition"),
    "writer": ("rwlock", "a write lock", "reader 1", "reader 2", "reader 3"),
    "late reader": ("rwlock", "a read lock", "writer"),
    "upgrader": ("rwlock", "a write lock", "upgrader"),
    "heir": ("lock", "a ReentrantLock"),
    "base": ("once", "the initialisation of the class Waits$Derived", "derived"),
    "derived": ("once", "the initialisation of the class Waits$Base", "base"),
    "running future": ("future", "a Future", "slow"),
    "queued future": ("future", "a Future", 'the ThreadPoolExecutor "slow"'),
    "nested-1": ("future", "a Future", 'the ThreadPoolExecutor "nested"'),
    "chained-1": ("future", "a CompletableFuture", 'the ThreadPoolExecutor "chained"'),
    "running task": ("future", "a ForkJoinTask", "forked"),
    "queued task": ("future", "a ForkJoinTask", 'the ForkJoinPool "forked"'),
    "wrapped task": ("future", "a Future", 'the ForkJoinPool "forked"'),
    "queued stage": ("future", "a CompletableFuture", 'the ForkJoinPool "forked"'),
    "promise": ("future", "a CompletableFuture"),
    "idle-1": ("queue", 'work from the ThreadPoolExecutor "idle"'),
    LONG_NAME: ("sleep", "a sleep to end"),
    "café": ("sleep", "a sleep to end"),
    "join": ("join", "the end of a thread", LONG_NAME),
    "timed join": ("join", "the end of a thread", LONG_NAME),
    "wait": ("condition", "a notify() on a Waits$Account"),
    "latch": ("latch", "a CountDownLatch"),
    "semaphore": ("semaphore", "a permit of a Semaphore"),
    "barrier": ("barrier", "the others at a CyclicBarrier"),
    "take": ("queue", "an item in a LinkedBlockingQueue"),
    "put": ("queue", "room in an ArrayBlockingQueue"),
    "hand over": ("queue", "room in a SynchronousQueue"),
    "park": ("condition", "a call of unpark()"),
    "child": ("child", "a process to end", "sleep"),
}
TIMED = {"try lock", "timed join", LONG_NAME, "café"}
UNKNOWN_TO_THE_BEAN = {"upgrader", "nested-1", "chained-1", "base", "derived"}


def waits_of(process):
    return {thread["name"]: thread.get("wait", {}) for thread in process["threads"]}


def parties_of(process, wait):
    children = {peer["pid"]: peer.get("name") for peer in process.get("peers", [])}
    return sorted(party.get("name") or children[party["pid"]] for party in wait.get("on", []))


def summary(process):
    """In the form of WAITS. Either worker of the slow pool may have the first job."""
    return {name: (wait.get("kind"), wait.get("object"),
                   *(party.removesuffix("-1").removesuffix("-2")
                     for party in parties_of(process, wait)))
            for name, wait in waits_of(process).items() if name in WAITS}


def once_waiting(pid, names, core=None):
    def settled():
        if core:
            core.unlink(missing_ok=True)
        process = snapshot(pid, "--no-follow", *["--save-core", core] * bool(core), status=None)
        waits = waits_of(process)
        return process if all(waits.get(name, {}).get("kind") == WAITS[name][0]
                              for name in names) else None

    return wait_until(settled, "they all wait")


def deadlocked(process):
    return {party["name"] for finding in process["findings"] if finding["verdict"] == "deadlock"
            for party in finding["parties"]}


def assert_is_right(process, account):
    assert summary(process) == WAITS
    waits = waits_of(process)
    assert {name for name in WAITS if waits[name].get("timed")} == TIMED
    assert waits["heir"]["owner_state"] == "exited"
    owners = {name: [owner] for name, owner in account["owners"].items() if owner}
    assert f'"{owners.pop("heir")[0]}"' in waits["heir"]["hints"][0]
    assert len(owners) >= 11
    assert {name: parties_of(process, waits[name]) for name in owners} == owners
    assert deadlocked(process) == {*account["deadlocked"], *UNKNOWN_TO_THE_BEAN}


def assert_is_right_or_unknown(process, tids):
    for thread in process["threads"]:
        name = tids.get(thread["tid"])
        wait = thread.get("wait", {})
        if name not in WAITS:
            continue
        # Else it is what the kernel has.
        assert thread["name"] in (name, name[:15], "java", "unnamed") or name == LONG_NAME
        holders = {tids[party["tid"]] for party in wait.get("on", []) if "tid" in party}
        assert holders <= {*WAITS[name][2:], "slow-1", "slow-2", "forked-1"}, name
        assert ("owner_state" in wait) <= (name == "heir")


@on(SETTINGS)
def test_waits_and_their_owners(jdk, tmp_path):
    with jdk.with_options("", f"-Xmx{HEAP}", "-XX:-PrintWarnings").running(tmp_path,
                                                                           "Waits") as target:
        target.report()
        once_waiting(target.pid, ["derived"])
        target.tell()
        account = target.report()
        process = once_waiting(target.pid, WAITS)
        assert_is_right(process, account)
        heap = process["runtimes"][0]["heap"]
        assert heap == {"used": pytest.approx(account["used"], abs=8 << 20), "limit": HEAP}

        if jdk in (SYSTEM, SETTINGS[-2]):
            once_waiting(target.pid, WAITS, core=tmp_path / "saved")
            assert_is_right(snapshot(tmp_path / "saved", status=None), account)

        tids = {thread["tid"]: thread["name"] for thread in process["threads"]}
        target.tell()
        for _ in range(5):
            assert_is_right_or_unknown(snapshot(target.pid, "--no-follow", status=None), tids)

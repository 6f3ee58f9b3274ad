"""What ThreadMXBean cannot tell: deadlocks that leave Java, who can wake whom, and deaths."""

import signal

import pytest

from harness.compiler import build
from harness.target import kernel_writes_cores_here, wait_until
from harness.tool import run, snapshot
from jvm.jdks import JDK_8, JDK_25, JDKS, MODEST, SOURCES, SYSTEM, on


def once_found(pid, verdict):
    def found():
        process = snapshot(pid, "--no-follow", status=None)
        findings = [finding["verdict"] for finding in process.get("findings", [])]
        return process if findings[:1] == [verdict] else None

    return wait_until(found, f"the verdict is {verdict}")


def links_of(process):
    (cycle,) = process["deadlocks"]
    return {link["wait"]["kind"]: link["name"] for link in cycle}


@on([SYSTEM])
def test_a_deadlock_through_a_native_mutex(jdk, tmp_path):
    headers = jdk.home / "include"
    library = build("jvm/beyond.c", "-shared", "-fPIC", f"-I{headers}", f"-I{headers}/linux")
    with jdk.running(tmp_path, "Beyond", "mutex", library) as target:
        target.report()
        expected = {"monitor": "main", "mutex": "auditor"}
        assert links_of(once_found(target.pid, "deadlock")) == expected
        # Here jstack would hang.
        target.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: {target.state(tid) for tid in target.tids()} == {"T"}, "it stops")
        assert links_of(snapshot(target.pid)) == expected


@pytest.mark.matrix
def test_a_deadlock_through_the_gil(start):
    target = start("/usr/bin/python3", SOURCES / "gil.py", SYSTEM.home / "lib/server/libjvm.so",
                   f"-Djava.class.path={SYSTEM.classpath}:/usr/share/java/org.jpype.jar", *MODEST)
    target.report()
    links = links_of(once_found(target.pid, "deadlock"))
    assert links.keys() == {"monitor", "gil"}
    assert links["gil"] == "auditor"


@on(JDKS)
def test_the_jvms_own_threads_and_handlers_wake_nobody(jdk, tmp_path):
    with jdk.running(tmp_path, "Beyond", "rest") as target:
        target.report()
        process = once_found(target.pid, "stuck")
        assert [finding["cause"] for finding in process["findings"]] == ["no-waker"]
        assert not process.get("handled_signals")
        assert [thread["name"] for thread in process["threads"]
                if "helper" not in thread.get("flags", ())] == ["main"]


@on([JDK_8, SYSTEM])
def test_a_handler_of_the_programs_may(jdk, tmp_path):
    with jdk.running(tmp_path, "Beyond", "handler") as target:
        target.report()
        assert once_found(target.pid, "idle")["handled_signals"] == ["SIGTERM"]
        heading = run("--check", target.pid).stdout.splitlines()[0]
        assert heading.endswith(" MB of heap)")


@pytest.mark.matrix
@pytest.mark.skipif(not kernel_writes_cores_here(), reason="the kernel sends cores elsewhere")
@pytest.mark.parametrize("jdk", [JDK_8, JDK_25], ids=lambda jdk: jdk.name)
def test_a_full_heap_is_the_cause_of_death(jdk, tmp_path):
    crashing = jdk.with_options("crash", "-XX:+CrashOnOutOfMemoryError")
    with crashing.running(tmp_path, "Beyond", "fill") as target:
        target.report()
        death = snapshot(target.crash_core(target.tell), status=None)["death"]
        assert death["kind"] == "out-of-memory"
        assert death["message"] == "OutOfMemory encountered: Java heap space"

"""What ThreadMXBean cannot tell: deadlocks that leave Java, who can wake whom, and deaths."""

from pathlib import Path

import pytest

from harness.compiler import build
from harness.target import kernel_writes_cores_here, wait_until
from harness.tool import run, snapshot
from jvm.jdks import JDK_8, JDK_25, JDKS, MODEST, SOURCES, SYSTEM, on
from jvm.random_stops import stop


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
        stop(target)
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


@on([SYSTEM])
def test_a_thread_that_is_stopped_as_it_wakes_is_not_stuck(jdk, tmp_path):
    with jdk.running(tmp_path, "Beyond", "rest") as target:
        target.report()
        tid = once_found(target.pid, "stuck")["findings"][0]["parties"][0]["tid"]
        stop(target)
        futex = int(Path(f"/proc/{target.pid}/task/{tid}/syscall").read_text().split()[1], 16)
        # As pthread_cond_signal() does.
        with open(f"/proc/{target.pid}/mem", "r+b", buffering=0) as memory:
            memory.seek(futex)
            word = int.from_bytes(memory.read(4), "little")
            memory.seek(futex)
            memory.write((word + 2).to_bytes(4, "little"))
        assert run("--check", target.pid, status=None).status in (0, 1)


@on([SYSTEM])
def test_a_worker_that_will_time_out_keeps_nobody_stuck(jdk, tmp_path):
    with jdk.running(tmp_path, "Beyond", "linger") as target:
        target.report()

        def has_main_returned():
            threads = snapshot(target.pid, status=None)["threads"]
            return "DestroyJavaVM" in [each["name"] for each in threads]

        wait_until(has_main_returned, "main() returns")
        once_found(target.pid, "idle")


@pytest.mark.matrix
def test_collections_on_request_are_no_shortage(tmp_path):
    jdk = SYSTEM.with_options("counted", "-XX:+UseSerialGC", "-XX:+UsePerfData",
                              "-XX:+PerfDisableSharedMem")
    with jdk.running(tmp_path, "Beyond", "collect") as target:
        target.report()

        def collecting():
            process = snapshot(target.pid, status=None)
            waits = [thread.get("wait", {}) for thread in process["threads"]]
            return [wait["kind"] for wait in waits if "garbage" in wait.get("object", "")]

        assert set(wait_until(collecting, "it collects")) == {"safepoint"}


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

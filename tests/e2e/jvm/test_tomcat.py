"""Debian's Tomcat: idle, under load and deadlocked, against jstack."""

import contextlib
import http.client
import re
import subprocess
import threading
from pathlib import Path

import pytest

from gallery.scene import false_alarms
from harness.target import Target, wait_until
from harness.tool import PATIENCE, run, snapshot
from jvm.jdks import MODEST, SOURCES, SYSTEM, backtrace, compiled_together

pytestmark = [pytest.mark.matrix, pytest.mark.long]

JARS = "/usr/share/java/tomcat10-embed-core.jar:/usr/share/java/jakarta-annotation-api.jar"
WORKERS = 4


@pytest.fixture
def site(tmp_path):
    classes = compiled_together([SOURCES / "tomcat" / "Site.java"], SYSTEM, 11, JARS)
    target = Target([SYSTEM.tool("java"), *MODEST, "-Xmx64m", "-XX:TieredStopAtLevel=1", "-cp",
                     f"{classes}:{JARS}", "Site"], tmp_path)
    try:
        yield target, target.report()["port"]
    finally:
        target.end()


def connect(port):
    return contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE))


@contextlib.contextmanager
def load(port):
    stop = threading.Event()
    answers = []

    def ask():
        with connect(port) as connection:
            while not (stop.is_set() and answers):
                connection.request("GET", "/page")
                answers.append(connection.getresponse().read())

    clients = [threading.Thread(target=ask) for _ in range(2 * WORKERS)]
    for client in clients:
        client.start()
    try:
        yield
    finally:
        stop.set()
        for client in clients:
            client.join()
    assert set(answers) == {b"done" * 100}


def jstack(pid):
    """The frames of each worker, and the threads that it calls deadlocked."""
    text = subprocess.run([SYSTEM.tool("jstack"), str(pid)], capture_output=True, text=True,
                          check=True, timeout=PATIENCE).stdout
    threads, _, deadlocks = text.partition("Found one Java-level deadlock")
    frames = {
        name: [[function, int(line or 0)] for function, line in
               re.findall(r"\tat (\S+)\([^:\n]*:?(\d*)\)", body) if "$$Lambda" not in function]
        for name, body in re.findall(r'^"(\S+-exec-\d+)"(.*?)\n\n', threads, re.M | re.S)}
    return frames, set(re.findall(r'^"(.*)":$', deadlocks, re.M))


def workers_of(process):
    return {thread["name"]: [[function, line] for function, _, line in backtrace(thread)]
            for thread in process["threads"] if "-exec-" in thread["name"]}


def found(pid, verdict, parties):
    process = snapshot(pid, "--no-follow", status=None)
    findings = process.get("findings", [])
    return process if findings and findings[0]["verdict"] == verdict and parties(process) else None


def blocked_workers(process):
    return [thread for thread in process["threads"] if "-exec-" in thread["name"] and
            thread.get("wait", {}).get("stuck")]


def test_from_idle_to_deadlocked(site):
    target, port = site
    idle = wait_until(lambda: found(target.pid, "idle", workers_of), "it is idle")
    assert len(idle["findings"]) == 1
    assert workers_of(idle) == jstack(target.pid)[0]
    assert len(workers_of(idle)) == WORKERS

    with load(port):
        assert not false_alarms(target.pid, 9)

    with contextlib.ExitStack() as connections:
        def ask(page):
            connections.enter_context(connect(port)).request("GET", page)

        ask("/debit")
        ask("/credit")
        wait_until(lambda: found(target.pid, "deadlock", blocked_workers), "two deadlock")
        for _ in range(WORKERS):
            ask("/page")
        process = wait_until(
            lambda: found(target.pid, "deadlock", lambda process: process.get("resources") and
                          len(blocked_workers(process)) == WORKERS), "all are stuck")
        frames, deadlocked = jstack(target.pid)
        first = process["findings"][0]
        assert {party["name"] for party in first["parties"]} <= deadlocked
        assert len(first["parties"]) == 2
        assert Path(first["at"]["file"]).name == "Site.java"
        assert workers_of(process) == frames
        (pool,) = process["resources"]
        assert re.fullmatch(r'the ThreadPoolExecutor "http-nio-.*-exec"', pool["name"])
        assert pool["size"] == WORKERS
        assert "the monitor of a Site$Stock" in run("--check", target.pid, status=3).stdout

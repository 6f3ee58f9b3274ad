"""Debian's Jetty, whose pool also lends threads to its acceptors and selectors."""

import contextlib
import http.client

import pytest

from harness.target import wait_until
from harness.tool import PATIENCE, snapshot
from jvm.jdks import MODEST, SOURCES, SYSTEM, backtrace, compiled_together

pytestmark = pytest.mark.matrix

JARS = ":".join(f"/usr/share/java/{name}.jar" for name in (
    "jetty9-server", "jetty9-http", "jetty9-io", "jetty9-util", "servlet-api"))
WORKERS = 3
POOL = 'the QueuedThreadPool "web"'


def handlers(process):
    return {thread["tid"] for thread in process["threads"]
            if any(function == "Shop.handle" for function, _, _ in backtrace(thread))}


def idle_workers(process):
    return sum(thread.get("wait", {}).get("object") == f"work from {POOL}"
               for thread in process["threads"])


def starvation(process):
    return next((each for each in process.get("findings", []) if each["verdict"] == "starved"),
                None)


def test_from_busy_to_starved_to_idle(start):
    classes = compiled_together([SOURCES / "jetty" / "Shop.java"], SYSTEM, 11, JARS)
    target = start(SYSTEM.tool("java"), *MODEST, "-XX:TieredStopAtLevel=1", "-cp",
                   f"{classes}:{JARS}", "Shop")
    port = target.report()["port"]

    def once(condition, what):
        def look():
            process = snapshot(target.pid, "--no-follow", status=None)
            return condition(process) and process
        return wait_until(look, what)

    with contextlib.ExitStack() as stack:
        def ask():
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
            stack.enter_context(contextlib.closing(connection)).request("GET", "/")
            return connection

        connections = []
        for count in range(1, WORKERS + 1):
            connections.append(ask())
            busy = once(lambda process: len(handlers(process)) == count, "it is being served")
        assert "resources" not in busy and not starvation(busy)

        connections.append(ask())
        starved = once(starvation, "a request is left waiting")
        (pool,) = starved["resources"]
        assert (pool["name"], pool["size"], pool["queued"]) == (POOL, WORKERS, 1)
        assert {party["tid"] for party in pool["wait"]["on"]} == handlers(starved)
        assert starvation(starved)["at"]["function"] == "Shop.handle"

        target.tell()
        assert {connection.getresponse().status for connection in connections} == {200}
    idle = once(lambda process: idle_workers(process) == WORKERS, "the workers rest")
    assert "resources" not in idle and not starvation(idle)

"""Which waits are restful and which are owed, and whom they lead to where nobody is on record."""

import json
import os
import select
import shutil
import socket
import struct
import subprocess
from pathlib import Path

import pytest

from gallery.scene import GALLERY, Scene
from harness import compiler
from harness.privileges import needs_namespaces
from harness.target import wait_until
from harness.tool import PROGRAM, environment, snapshot

PRELUDE = """import os, select, signal, socket, struct, sys, threading, time
def connection(family=socket.AF_INET, address=("127.0.0.1", 0)):
    listener = socket.create_server(address, family=family)
    client = socket.socket(family)
    client.connect(listener.getsockname())
    return listener, client, listener.accept()[0]
def children(count, work):
    for _ in range(count):
        if not os.fork():
            work()
listener, client, served = connection()
unix_listener, unix_client, unix_served = connection(socket.AF_UNIX, str(os.getpid()))
woken, waker = os.pipe2(os.O_NONBLOCK)
"""


def wait_of(start, call, setup="", **options):
    target = start("/usr/bin/python3", "-c", f"{PRELUDE}{setup}\nprint(0, flush=True)\n{call}",
                   **options)
    target.report()
    target.wait_blocked()
    return snapshot(target.pid)["threads"][0]["wait"]


@pytest.mark.parametrize("call, idle", [
    ("listener.accept()", True),
    ("select.select([listener, client], [], [])", True),
    ("served.recv(1)", True),
    ("client.recv(1)", False),
    ("unix_served.recv(1)", True),
    ("unix_client.recv(1)", False),
    ("served.sendall(bytes(1 << 26))", False),
    ("select.select([woken], [], [])", True),
    ("select.select([woken, client], [], [])", False),
    ("select.select([os.eventfd(0)], [], [])", True),
    ("socket.socket(type=socket.SOCK_DGRAM).recv(1)", True),
    ("signal.pause()", True),
    ("sys.stdin.read()", False),
])
def test_a_wait_for_news_is_idle_and_one_for_an_answer_is_not(start, call, idle):
    assert wait_of(start, call).get("idle", False) == idle


@pytest.mark.parametrize("setup, idle", [
    ("children(2, signal.pause)", True),
    ("children(1, signal.pause)", False),
    ("for _ in 1, 2: os.posix_spawnp('sleep', ['sleep', '1000'], {})", False),
], ids=["workers", "one child", "commands"])
def test_only_a_master_waits_idly_for_any_child(start, setup, idle):
    assert wait_of(start, "os.wait()", setup).get("idle", False) == idle


@pytest.mark.parametrize("handler, may_write", [("signal.default_int_handler", False),
                                                ("lambda *_: os.write(writer, b'!')", True)])
def test_only_the_program_s_own_handler_could_write_to_its_pipe(start, handler, may_write):
    target = start("/usr/bin/python3", "-c", f"""import os, signal, threading
reader, writer = os.pipe()
signal.signal(signal.SIGINT, {handler})
threading.Thread(target=os.read, args=[reader, 1]).start()
print(0, flush=True)
threading.Event().wait()""")
    target.report()
    target.wait_blocked(*target.tids())
    wait = snapshot(target.pid)["threads"][1]["wait"]
    assert wait["kind"] == "pipe" and ("SIGINT" in wait.get("caveat", "")) == may_write


@pytest.mark.parametrize("seconds", [0, 3000])
def test_a_request_names_its_peer_and_the_timeout_of_its_socket(start, seconds):
    with socket.create_server(("127.0.0.1", 0)) as listener, \
            socket.create_connection(listener.getsockname()) as theirs, listener.accept()[0]:
        theirs.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", seconds, 0))
        wait = wait_of(start, f"os.read({theirs.fileno()}, 1)", pass_fds=[theirs.fileno()])
        assert "from %s:%d " % listener.getsockname() in wait["object"]
        assert ("timed" in wait, wait.get("timeout_ms", 0)) == (seconds > 0, seconds * 1000)
        assert [party["pid"] for party in wait["on"]] == [os.getpid()] and "caveat" not in wait


def test_a_client_that_has_inherited_the_listener_is_no_worker(start):
    """Its parent is merely slow to accept."""
    target = start("/usr/bin/python3", "-c", """import os, socket, time
listener = socket.create_server(("127.0.0.1", 0))
if os.fork():
    time.sleep(1000)
client = socket.create_connection(listener.getsockname())
print(os.getpid(), flush=True)
client.recv(1)""")
    client = target.report()
    target.wait_blocked(client)
    process = snapshot(client, "--check")
    assert {party["pid"] for party in process["threads"][0]["wait"]["on"]} == {target.pid, client}


def test_a_master_gets_a_second_to_start_another_worker(start):
    """A server that is starting up has one worker for a moment, which may call the server."""
    target = start("/usr/bin/python3", "-c", """import os, socket, time
listener = socket.create_server(("127.0.0.1", 0))
if os.fork():
    time.sleep(1000)
address = listener.getsockname()
browser = socket.create_connection(address)
served = listener.accept()
print(os.getpid(), flush=True)
socket.create_connection(address).recv(1)""")
    worker = target.report()

    def deadlocked():
        process = snapshot(worker, status=None)
        return process if process.get("deadlocks") else None
    process = wait_until(deadlocked, "the deadlock is named")
    assert process["findings"][0]["cause"] == "pool"
    assert process["threads"][0]["still_ms"] >= 1000


def test_of_listeners_that_share_a_port_the_one_with_the_connection_counts(start):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as first, \
            socket.create_server(first.getsockname(), reuse_port=True) as second:
        servers = {each: start("sleep", 1000, pass_fds=[each.fileno()]) for each in (first, second)}
        for _ in range(8):
            with socket.create_connection(first.getsockname()) as client:
                wait = wait_of(start, f"os.read({client.fileno()}, 1)", pass_fds=[client.fileno()])
                (chosen,), _, _ = select.select(servers, [], [])
                assert {party["pid"] for party in wait["on"]} == {os.getpid(), servers[chosen].pid}
                chosen.accept()[0].close()


def test_a_program_that_is_named_after_sqlite_merely_sleeps(start, tmp_path):
    target = start(shutil.copy("/bin/sleep", tmp_path / "sqlite-backup"), 1000)
    target.wait_blocked()
    assert snapshot(target.pid)["threads"][0]["wait"]["kind"] == "sleep"


def test_a_pool_s_thread_is_a_helper_only_while_it_has_no_work(start):
    target = start(compiler.build("explain/team.c", "-O1", "-fopenmp"))
    working = target.report()
    wait_until(lambda: len(target.tids()) == 4, "the team has started")
    target.wait_blocked(*target.tids())
    helpers = {thread["tid"] for thread in snapshot(target.pid)["threads"]
               if "helper" in thread.get("flags", [])}
    assert helpers == set(target.tids()) - {target.pid, working}


@needs_namespaces
@pytest.mark.parametrize("name, kind", [("native_pthread_once", "once"),
                                        ("native_libc_lock_fork", "lock")])
def test_libc_s_debug_files_are_not_needed(tmp_path, name, kind):
    hide = 'test ! -d /usr/lib/debug || mount -t tmpfs none /usr/lib/debug; exec "$@"'

    def is_named(pid):
        output = subprocess.run(["unshare", "--mount", "sh", "-c", hide, "sh", PROGRAM, "--json",
                                 str(pid)], env=environment(), capture_output=True).stdout
        wait = json.loads(output)["threads"][0].get("wait", {})
        return wait.get("kind") == kind and wait.get("stuck")

    with Scene(Path(GALLERY, "hangs", f"{name}.c")).playing(tmp_path) as (_, pid):
        wait_until(lambda: is_named(pid), "the wait is named")

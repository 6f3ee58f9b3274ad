"""A socket is looked up by itself where that is safe, and reads as it does in the whole list."""

import os
import select
import socket

import pytest

from aggregate.scenes import PYTHON
from harness.target import wait_until
from harness.tracing import traced

WHOLE_LIST = "/net/tcp"
UNREAD = b"hello"
# None of these waits for the data that is there.
WAITS = {
    "poll": "poller = select.poll(); poller.register(fd, select.POLLPRI); poller.poll()",
    "epoll": "poller = select.epoll(); poller.register(fd, select.EPOLLPRI); poller.poll()",
}


def text_of(address):
    host, port = address[0].removeprefix("::ffff:"), address[1]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def wait_on(start, connection, way="poll"):
    """The wait of a process that has that socket, and what the tool asked of the kernel."""
    target = start(PYTHON, "-c", f"import select; fd = {connection.fileno()}\n"
                   f"print(0, flush=True)\n{WAITS[way]}", pass_fds=[connection.fileno()])
    target.report()
    target.wait_blocked()
    result, trace = traced("--json", "--no-follow", target.pid)
    return result.snapshots[0]["threads"][0]["wait"], trace


def assert_is_described(start, client, server, way="poll"):
    server.sendall(UNREAD)
    wait_until(lambda: select.select([client], [], [], 0)[0], "the data arrives")
    wait, trace = wait_on(start, client, way)
    (shown,) = wait["descriptors"]
    assert (shown["local"], shown["remote"], shown["state"], shown["receive_queue"]) == (
        text_of(client.getsockname()), text_of(client.getpeername()), "established", len(UNREAD))
    assert [party["pid"] for party in wait["on"]] == [os.getpid()]
    return trace


def test_an_idle_server_does_not_pay_for_the_list_of_connections(start):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        wait, trace = wait_on(start, listener)
        (shown,) = wait["descriptors"]
        assert (shown["local"], shown["state"]) == (text_of(listener.getsockname()), "listening")
    assert WHOLE_LIST not in trace


@pytest.mark.parametrize("served, asked", [
    ("127.0.0.1", "127.0.0.1"), ("127.0.0.2", "127.0.0.2"), ("::1", "::1"),
    ("127.0.0.1", "::ffff:127.0.0.1"), ("::ffff:127.0.0.1", "127.0.0.1")])
def test_nor_does_a_process_with_a_connection(start, served, asked):
    if "::1" in served and not os.path.exists("/proc/sys/net/ipv6/conf/lo"):
        pytest.skip("this machine has no IPv6")
    with socket.socket(socket.AF_INET6 if ":" in served else socket.AF_INET) as listener:
        listener.bind((served, 0))
        listener.listen()
        with socket.create_connection((asked, listener.getsockname()[1])) as client, \
                listener.accept()[0] as server:
            assert WHOLE_LIST not in assert_is_described(start, client, server)


@pytest.mark.parametrize("bound, host", [
    ("client", "127.0.0.1"), ("server", "127.0.0.1"), ("server", "127.0.0.2")])
def test_an_end_that_is_bound_to_a_device_is_found_too(start, bound, host):
    with socket.socket() as listener, socket.socket() as client:
        (client if bound == "client" else listener).setsockopt(
            socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        listener.bind((host, 0))
        listener.listen()
        client.connect(listener.getsockname())
        with listener.accept()[0] as server:
            assert_is_described(start, client, server)


def test_a_socket_in_an_unknown_loop_s_epoll_set_is_not_borrowed(start):
    with socket.create_server(("127.0.0.1", 0)) as listener, \
            socket.create_connection(listener.getsockname()) as client, \
            listener.accept()[0] as server:
        assert "pidfd_getfd" not in assert_is_described(start, client, server, "epoll")

"""Starts Debian's servers on loopback for the scenes, in the current directory."""

import glob
import json
import os
import signal
import socket
import subprocess
import threading
import time


def report(pid=None):
    print(json.dumps({"pid": pid} if pid else {}), flush=True)


def report_and_rest(pid=None):
    report(pid)
    signal.pause()


def free_port():
    """It stays bound, so the kernel gives it to no other scene while the server starts."""
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    port = reservation.getsockname()[1]
    reservation.detach()
    return port


def retry(attempt, error):
    while True:
        try:
            return attempt()
        except error:
            time.sleep(0.05)


def connect(port):
    return retry(lambda: socket.create_connection(("127.0.0.1", port)), ConnectionRefusedError)


def get(port, path="/"):
    with connect(port) as connection:
        connection.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
        return connection.makefile("rb").read()


def keep_doing(work, clients=1):
    def client():
        while True:
            work()
            time.sleep(0.005)
    for _ in range(clients):
        threading.Thread(target=client, daemon=True).start()


def gunicorn(application, listener, **settings):
    """Serves in a child, whose pid it returns."""
    from gunicorn.app.base import BaseApplication

    class Server(BaseApplication):
        def load_config(self):
            defaults = {"bind": f"fd://{listener.fileno()}", "timeout": 3600, "loglevel": "error"}
            for key, value in (defaults | settings).items():
                self.cfg.set(key, value)

        def load(self):
            return application

    pid = os.fork()
    if not pid:
        Server().run()
    listener.close()
    return pid


def redis():
    """Returns its pid and its port, once it listens."""
    port = free_port()
    server = subprocess.Popen(f"redis-server --bind 127.0.0.1 --port {port} --logfile log".split())
    connect(port).close()
    return server.pid, port


def postgresql():
    """Returns the postmaster's pid, and how to connect. It has a table `accounts` with two rows."""
    import psycopg2

    # It refuses to run as root, and leaves System V memory behind when it is killed.
    apart = ["unshare", "--ipc", "--map-user=nobody", "--map-group=nogroup"]
    programs = max(glob.glob("/usr/lib/postgresql/*/bin"))
    port = free_port()
    subprocess.run([*apart, f"{programs}/initdb", "--no-sync", "-Atrust", "-Ushop", "data"],
                   stdout=subprocess.DEVNULL, check=True)
    server = subprocess.Popen(
        [*apart, f"{programs}/postgres", "-Ddata", "-F", "-k", "", "-h127.0.0.1", f"-p{port}",
         "-cdynamic_shared_memory_type=mmap"], stderr=subprocess.DEVNULL)
    address = f"host=127.0.0.1 port={port} user=shop dbname=postgres"
    connection = retry(lambda: psycopg2.connect(address), psycopg2.OperationalError)
    with connection:
        connection.cursor().execute("CREATE TABLE accounts (id int PRIMARY KEY, balance int);"
                                    "INSERT INTO accounts VALUES (1, 100), (2, 100)")
    connection.close()
    return server.pid, address

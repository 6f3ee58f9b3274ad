# gunicorn's workers call their own service under load, but one is always left to answer.
import socket
import time
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
import servers  # noqa: E402

listener = socket.create_server(("127.0.0.1", 0))
port = listener.getsockname()[1]


def application(request, start):
    time.sleep(0.05)
    body = servers.get(port, "/api") if request["PATH_INFO"] == "/page" else b"ok"
    start("200 OK", [])
    return [body]


master = servers.gunicorn(application, listener, workers=3)
while len(Path(f"/proc/{master}/task/{master}/children").read_text().split()) < 3:
    servers.get(port)
servers.keep_doing(lambda: servers.get(port, "/page"), clients=2)
servers.keep_doing(lambda: servers.get(port, "/api"), clients=3)
servers.report_and_rest(master)

# gevent's WSGI server answers a client without pause, and its greenlets share a lock.
import http.client
import itertools
import os
import socket

import gevent
import gevent.lock
import gevent.socket
from gevent import pywsgi

lock = gevent.lock.RLock()


def use_lock():
    with lock:
        gevent.sleep(0)


def application(environ, start_response):
    gevent.joinall([gevent.spawn(use_lock) for _ in range(3)])
    start_response("200 OK", [])
    return [b"fine"]


listener = socket.create_server(("127.0.0.1", 0))
if os.fork() == 0:
    client = http.client.HTTPConnection(*listener.getsockname(), timeout=60)
    for number in itertools.count():
        client.request("GET", "/")
        client.getresponse().read()
        if number == 0:
            print("{}", flush=True)
listener = gevent.socket.socket(fileno=listener.detach())
pywsgi.WSGIServer(listener, application, log=None).serve_forever()

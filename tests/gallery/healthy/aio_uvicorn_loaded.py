# uvicorn on uvloop answers a client without pause.
import http.client
import itertools
import os
import socket

import uvicorn


async def application(scope, receive, send):
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": b"fine"})


listener = socket.create_server(("127.0.0.1", 0))
if os.fork() == 0:
    client = http.client.HTTPConnection(*listener.getsockname(), timeout=60)
    for number in itertools.count():
        client.request("GET", "/")
        client.getresponse().read()
        if number == 0:
            print("{}", flush=True)
config = uvicorn.Config(application, loop="uvloop", lifespan="off", log_level="error")
uvicorn.Server(config).run([listener])

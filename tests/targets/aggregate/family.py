"""Forks an idle child for each line "fork", and ends the youngest for each other line."""

import json
import os
import signal
import sys

children = []


def idle():
    signal.pause()


print("[]", flush=True)
for line in sys.stdin:
    if line == "fork\n":
        children.append(os.fork() or idle())
    else:
        os.kill(children[-1], signal.SIGKILL)
        os.waitpid(children.pop(), 0)
    print(json.dumps(children), flush=True)

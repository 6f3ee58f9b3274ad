"""Starts all the kinds of descendant that are hard to kill, prints their pids, and deadlocks."""

import json
import os
import signal
import subprocess
import threading


def descendant(prepare, is_orphan):
    reading, writing = os.pipe()
    if child := os.fork():
        if is_orphan:
            os.waitpid(child, 0)
        return int(os.read(reading, 20))
    if is_orphan and os.fork():
        os._exit(0)
    prepare()
    os.write(writing, b"%d" % os.getpid())
    while True:
        signal.pause()


def deafen():
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())


def hang(lock):
    with lock:
        pass


pids = {"command": os.getpid(),
        "daemon": descendant(os.setsid, is_orphan=True),
        "deaf": descendant(deafen, is_orphan=False),
        "stopped": descendant(os.setpgrp, is_orphan=False),
        "stopped in the job": descendant(deafen, is_orphan=True)}
os.kill(pids["stopped"], signal.SIGSTOP)
os.kill(pids["stopped in the job"], signal.SIGSTOP)
shell = subprocess.Popen(["sh", "-c", "sleep 1000 & echo $!; wait"], stdout=subprocess.PIPE)
pids |= {"shell": shell.pid, "grandchild": int(shell.stdout.readline())}
with (held := threading.RLock()):
    thread = threading.Thread(target=hang, args=[held])
    thread.start()
    print(json.dumps(pids), flush=True)
    thread.join()

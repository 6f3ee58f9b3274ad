"""Does what each line of its input says, and answers with the ids of the threads that do it."""

import asyncio
import json
import os
import queue
import sys
import threading
import time

gate = queue.SimpleQueue()


def begin(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread.native_id


def take_both(first, second, meeting):
    with first:
        meeting.wait()
        with second:
            pass


def deadlock():
    one, other, meeting = threading.RLock(), threading.RLock(), threading.Barrier(3)
    tids = [begin(take_both, one, other, meeting), begin(take_both, other, one, meeting)]
    meeting.wait()
    return tids


def compute():
    while True:
        pass


def spin():
    return [begin(compute)]


def serve():
    while True:
        sum(range(2000))
        time.sleep(0.01)


def work():
    return [begin(serve)]


async def tick():
    while True:
        await asyncio.sleep(0.02)


async def await_both(first, second):
    async with first:
        await asyncio.sleep(0)
        async with second:
            pass


async def tangle():
    one, other = asyncio.Lock(), asyncio.Lock()
    await asyncio.gather(tick(), await_both(one, other), await_both(other, one))


def tasks():
    """No thread stands still, and none spins."""
    return [begin(asyncio.run, tangle())]


async def obey():
    ticker = asyncio.create_task(tick())
    while not ticker.done():
        await asyncio.sleep(0.02)
        while not gate.empty():
            os.read(gate.get(), 1)


def loop():
    return [begin(asyncio.run, obey())]


def block():
    gate.put(pipe[0])


def unblock():
    os.write(pipe[1], b"x")


pipe = os.pipe()
for word in sys.argv[1:]:
    globals().get(word, list)()
print(json.dumps({"pid": os.getpid()}), flush=True)
for line in sys.stdin:
    print(json.dumps(globals()[line.strip()]()), flush=True)

# The main task has ended, and asyncio.run() waits for a thread of its executor that reads a queue.
# After https://github.com/python/cpython/issues/111358
# verdict: stuck|waiting
# cause: exit
# says: asyncio\.run\(\) waits for the threads of its executor
# pythons: 3.9-
import asyncio
import contextlib
import queue
import threading

commands = queue.Queue()
reading = threading.Event()


def next_command():
    reading.set()
    return commands.get()  # <- here


async def main():
    while not reading.is_set():  # A call that has not begun is cancelled in time.
        with contextlib.suppress(asyncio.TimeoutError):
            await asyncio.wait_for(asyncio.to_thread(next_command), 0.1)
    print("{}", flush=True)


asyncio.run(main())  # <- here

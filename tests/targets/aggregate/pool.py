"""pool.py WORKERS [NAME]: idle workers and their tasks, with one odd thread if it has a NAME."""

import asyncio
import json
import sys
import threading

never = threading.Event()


def take_job():
    never.wait()


def stray(secret):
    never.wait()


async def serve(future):
    await future


async def dawdle(future):
    await future


def start(name, function, *arguments):
    thread = threading.Thread(name=name, target=function, args=arguments, daemon=True)
    thread.start()
    return thread.native_id


loop = asyncio.new_event_loop()
tasks = [loop.create_task(serve(loop.create_future()), name=f"client-{n}") for n in range(6)]
tasks.append(loop.create_task(dawdle(loop.create_future()), name="late"))
loop.run_until_complete(asyncio.sleep(0))

workers = [start(f"worker-{n}", take_job) for n in range(int(sys.argv[1]))]
odd = [start(name, stray, 4711) for name in sys.argv[2:]]
while len(never._cond._waiters) < len(workers + odd):
    loop.run_until_complete(asyncio.sleep(0.001))
print(json.dumps({"workers": workers, "odd": odd}), flush=True)
sys.stdin.readline()

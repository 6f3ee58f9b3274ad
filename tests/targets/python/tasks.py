"""Suspended asyncio tasks, with asyncio's own account of them. Usage: tasks.py [IDLE_TASKS]"""

import asyncio
import sys

import stage


async def leaf():
    await asyncio.sleep(3600)


async def chain():
    await leaf()


async def stream():
    await leaf()
    yield


async def iterating():
    async for _ in stream():
        pass


async def awaiting(awaitable):
    await awaitable


async def grouping(children):
    async with asyncio.TaskGroup() as group:
        children.append(group.create_task(leaf()))


async def finished():
    pass


def await_chain(awaitable):
    frames = []
    while True:
        if type(awaitable).__name__ == "async_generator_asend":
            import gc
            awaitable = gc.get_referents(awaitable)[0]
        frame = getattr(awaitable, "cr_frame", None) or getattr(awaitable, "ag_frame", None)
        if not frame:
            return frames[::-1]
        frames.append(stage.describe(frame))
        awaitable = getattr(awaitable, "cr_await", None) or getattr(awaitable, "ag_await", None)


def coroutine_of(task):
    return task.get_coro() if hasattr(task, "get_coro") else task._coro


async def main():
    create = asyncio.ensure_future
    awaiters = {}

    def awaited_through(combine, count):
        children = [create(leaf()) for _ in range(count)]
        parent = create(awaiting(combine(children)))
        awaiters.update((child, parent) for child in children)

    kept = [create(chain()), create(iterating()), create(finished())]
    kept += [create(chain()) for _ in range(int(sys.argv[1]) if sys.argv[1:] else 0)]
    in_python = asyncio.tasks._PyTask(chain())
    if hasattr(kept[0], "set_name"):
        kept[0].set_name("nämed")
    awaited_through(lambda children: children[0], 1)
    awaited_through(lambda children: asyncio.gather(*children), 2)
    awaited_through(asyncio.wait, 2)
    awaited_through(lambda children: asyncio.wait_for(children[0], 3600), 1)
    grouped = []
    group = create(grouping(grouped)) if hasattr(asyncio, "TaskGroup") else None
    for _ in range(3):
        await asyncio.sleep(0)
    awaiters.update((child, group) for child in grouped)

    def awaiters_of(task):
        recorded = set(getattr(task, "_asyncio_awaited_by", None) or ())
        return recorded | {awaiters[task]} if task in awaiters else recorded

    def report(loop):
        stage.say([
            {"id": hex(id(task)), "frames": await_chain(coroutine_of(task)),
             "awaited_by": sorted(hex(id(each)) for each in awaiters_of(task)),
             # Asking for a default name would turn it from a number into text.
             "name": task.get_name() if task is kept[0] and hasattr(task, "get_name") else None}
            for task in (asyncio.all_tasks(loop) | {in_python} if len(kept) < 100 else [])])

    asyncio.get_running_loop().call_soon(report, asyncio.get_running_loop())
    await asyncio.Event().wait()


asyncio.run(main())

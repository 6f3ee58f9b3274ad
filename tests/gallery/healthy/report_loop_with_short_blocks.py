# One task makes the same blocking call of 0.1 s again and again, and yields in between.
import asyncio
import time


async def poll():
    while True:
        time.sleep(0.1)
        await asyncio.sleep(0)


async def main():
    print("{}", flush=True)
    await asyncio.gather(poll(), asyncio.sleep(3600))


asyncio.run(main())

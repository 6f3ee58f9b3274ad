# The task that hands replies to their callers has died, and nobody has seen its exception.
# verdict: stuck
# cause: no-waker
# says: "replies"
# says: KeyError
# says: dispatch
# pythons: 3.8-
# core: at rest
# quick: yes
import asyncio


class Connection:
    def __init__(self):
        self.calls = {}
        self.dispatcher = asyncio.create_task(self.dispatch(), name="replies")
        self.pinger = asyncio.create_task(self.ping())

    async def dispatch(self):
        await asyncio.sleep(0.01)
        self.calls.pop("unknown").set_result(None)

    async def ping(self):
        while True:
            await asyncio.sleep(0.1)

    async def call(self, name):
        reply = self.calls[name] = asyncio.get_running_loop().create_future()
        return await reply  # <- here


async def main():
    connection = Connection()
    print("{}", flush=True)
    await asyncio.gather(connection.call("status"), connection.call("version"))


asyncio.run(main())

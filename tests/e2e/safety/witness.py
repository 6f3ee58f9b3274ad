"""Drives the target that counts what a snapshot must never cause, for tests and for the soak."""

import contextlib
import os
import random
import signal
import subprocess
import time
from pathlib import Path

from harness import compiler
from harness.target import wait_until
from harness.tool import PATIENCE, PROGRAM

HARMS = ("interrupted", "short_counts", "wrong_bytes", "signals_lost")


@contextlib.contextmanager
def witness(start, *flags):
    target = start(compiler.build("safety/witness.c", "-O2", "-pthread", "-w", *flags))
    setup = target.report()
    try:
        for _ in range(setup["roles"]):
            target.report()
        yield target
    finally:
        target.end()
        subprocess.run(["ipcrm", "-s", str(setup["semaphore"])], check=True)


def counts(target, command=""):
    target.tell(command)
    return target.report()


def await_progress(target, key, amount=1):
    before = counts(target)[key]
    wait_until(lambda: counts(target)[key] >= before + amount, f"the count of {key} grows")


def await_release(target):
    def is_free(status):
        return status["TracerPid"] == "0" and status["State"][0] in "RS"

    wait_until(lambda: all(is_free(target.status(tid)) for tid in target.tids()),
               "no thread is traced or stopped")


def harms(target):
    """What the target has noticed, once its threads have had the time to notice."""
    await_release(target)
    for key, amount in (("spins", 1), ("bytes_written", 1), ("timeouts", 2)):
        await_progress(target, key, amount)
    timeouts = counts(target, "quiet")["timeouts"]
    wait_until(lambda: counts(target, "quiet")["timeouts"] > timeouts + 1, "the sender is quiet")
    spins = counts(target, "quiet")["spins"]
    wait_until(lambda: counts(target, "quiet")["spins"] > spins + 1, "the signals are delivered")
    final = counts(target, "quiet")
    final["signals_lost"] = final["signals_sent"] - final["signals_received"]
    assert final["signals_sent"] > 0
    return {key: final[key] for key in HARMS}


def kill_tool_at_random(target, times, seed, worker_too=False):
    """Sends SIGKILL to runs of the tool."""
    generator = random.Random(seed)
    for _ in range(times):
        with subprocess.Popen([PROGRAM, *[str(target.pid)] * 50], stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE) as tool:
            time.sleep(generator.uniform(0, 0.03))
            if worker_too:
                # While the tool is stopped it cannot reap the worker, so the id stays the worker's.
                tool.send_signal(signal.SIGSTOP)
                os.waitid(os.P_PID, tool.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
                children = Path(f"/proc/{tool.pid}/task/{tool.pid}/children").read_text()
                for worker in children.split():
                    os.kill(int(worker), signal.SIGKILL)
            tool.kill()
            # The worker has this pipe too, until it has ended.
            tool.communicate(timeout=PATIENCE)
        await_release(target)

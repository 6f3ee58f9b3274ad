"""Runs --trace beside a test."""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from harness.schema import VALIDATOR
from harness.target import wait_until
from harness.tool import PATIENCE, PROGRAM, Result, environment


class Tracer:
    def __init__(self, *arguments, program=PROGRAM, stdout=None, **options):
        self.output, self.errors = tempfile.TemporaryFile(), tempfile.TemporaryFile()
        self.process = subprocess.Popen(
            [program, *map(str, arguments)], stdin=subprocess.DEVNULL, stdout=stdout or self.output,
            stderr=self.errors, env=environment(), **options)

    @property
    def worker(self):
        children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children")
        return int(wait_until(children.read_text, "the worker starts").split()[-1])

    def await_output(self, text, meanwhile=lambda: None):
        def is_printed():
            meanwhile()
            return text.encode() in os.pread(self.output.fileno(), 1 << 20, 0)

        wait_until(is_printed, f"it prints {text}")

    def result(self, status=0):
        """Once the targets have ended."""
        self.process.wait(PATIENCE)
        self.output.seek(0), self.errors.seek(0)
        return Result(self.process.returncode, self.output.read().decode(),
                      self.errors.read().decode()).check(status)

    def interrupt(self, status=0):
        self.process.send_signal(signal.SIGINT)
        return self.result(status)

    def close(self):
        self.process.kill()
        self.process.wait()
        self.output.close(), self.errors.close()


def sleeps(target, tid):
    return int(target.status(tid)["voluntary_ctxt_switches"])


@contextlib.contextmanager
def attached(target, *arguments, tids=None, calls="", operand=None, **options):
    """Begins once the threads, by default the first, are past their first stop. They must sleep."""
    tids = [target.pid] if tids is None else tids
    if tids:
        target.wait_blocked(*tids)
    before = {tid: sleeps(target, tid) for tid in tids}
    tracer = Tracer(f"--trace={calls}" if calls else "--trace", *arguments, operand or target.pid,
                    **options)

    def is_traced(tid):
        assert tracer.process.poll() is None, tracer.result(None).stderr
        return (target.status(tid)["TracerPid"] != "0" and sleeps(target, tid) > before[tid]
                and target.state(tid) != "t")

    with contextlib.closing(tracer):
        wait_until(lambda: all(map(is_traced, tids)), "it is traced")
        yield tracer


def valid(result):
    for line in result.snapshots:
        VALIDATOR.validate(line)
    return result.snapshots


def calls_of(process, syscall, error=None, about=None):
    return [calls for calls in process["calls"]
            if calls["syscall"] == syscall and calls.get("error") == error
            and about in (None, *calls["objects"])]


def total(calls, key="count"):
    return sum(each[key] for each in calls)


def events(process, kind):
    return {each["name"]: each["count"] for each in process["trace"].get(kind, {}).get("names", [])}

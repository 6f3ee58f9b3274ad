"""Waits are followed into other processes, which must not notice, and time is told."""

import json
import re
import time
from pathlib import Path

from explain.scenes import play, program, python_scenes
from harness.schema import VALIDATOR
from harness.target import asleep, wait_until
from harness.tool import run, snapshot
from harness.tracing import traced


def python(start, script):
    return asleep(start, "/usr/bin/python3", "-c", script)


def test_json_has_one_line_that_gives_the_same_verdict_when_read_back(start):
    scene = play(start, python_scenes(), "perl_child_floods", 2)
    process = snapshot(scene.pid("main"), "--locals")
    VALIDATOR.validate(process)
    (child,) = process["followed"]
    assert child["pid"] == scene.pid("child") and '"locals"' not in json.dumps(child)
    findings = process.pop("findings")
    assert findings[0]["verdict"] == "deadlock"
    assert snapshot("-", input=json.dumps(process).encode())["findings"] == findings
    assert "followed" not in snapshot(scene.pid("main"), "--no-follow")


def test_a_followed_process_is_never_stopped(start):
    target = python(start, "import subprocess\n"
                           "script = 'syswrite STDOUT, qq(0\\n); 1 while 1'\n"
                           "subprocess.Popen(['perl', '-e', script]).wait()")
    result, trace = traced("--json", target.pid, strace=["-e", "trace=ptrace"])
    (child,) = result.snapshots[0]["followed"]
    assert child["threads"][0]["state"] == "running" and result.status == 0
    assert not re.search(rf", {child['pid']}\b", trace)


def test_only_so_many_are_followed(start):
    target = python(start, "import os\n"
                           "for _ in range(70):\n"
                           "    os.posix_spawnp('sleep', ['sleep', '1000'], {})\n"
                           "print(0, flush=True)\n"
                           "os.wait()")
    assert 0 < len(snapshot(target.pid)["followed"]) <= 64
    assert f"pyperlstack --tree {target.pid}\n" in run(target.pid).stdout


def test_a_master_gets_the_hint_about_its_children(start):
    target = python(start, "import os, signal\n"
                           "if os.fork() and os.fork(): print(0, flush=True)\n"
                           "signal.pause()")
    children = Path(f"/proc/{target.pid}/task/{target.pid}/children").read_text().split()
    target.wait_blocked(*children)
    assert f"to see its children too: pyperlstack --tree {target.pid}\n" in run(target.pid).stdout
    assert "--tree" not in run("--tree", target.pid).stdout


def test_the_kernel_tells_how_long_a_thread_has_not_run(start):
    began = time.monotonic()
    scene = play(start, program("threads"), "relock", 1)

    def still_ms():
        return snapshot(scene.target.pid)["threads"][0].get("still_ms", 0)

    wait_until(lambda: still_ms() >= 1000, "it has rested for a second")
    assert still_ms() <= (time.monotonic() - began) * 1000
    assert re.search(r", has not run for \d+ s", run(scene.target.pid).stdout)


def test_idle_helper_threads_fold_into_one_line():
    threads = [{"tid": tid, "name": "gc", "frames": [], "flags": ["helper"] * (tid > 1)}
               for tid in (1, 2, 3)]
    saved = json.dumps({"schema": 1, "pid": 1, "threads": threads}).encode()
    folded = run("-", input=saved).stdout
    assert folded.count("\nthread ") == 1 and '\n2 idle helper threads: "gc"' in folded
    assert run("--all-threads", "-", input=saved).stdout.count("\nthread ") == 3

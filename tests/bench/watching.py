#!/usr/bin/python3
"""watching.py cost|memory|all: what --watch and --all take. It needs root, for a pid namespace.

cost     the CPU time of a watch over 50 healthy workers, and how soon it reports a deadlock
memory   a watch over 100,000 rounds, while processes come and go
all      --all --brief among 1,000 processes
"""

import os
import sys
import time
from pathlib import Path

from measuring import in_turn, row, table, targets

from catching.setting import WORKER, children_of, threads_of
from harness.target import wait_until
from harness.tool import PROGRAM, run

SETTLING_SECONDS, MEASURED_SECONDS = 3, 30
ROUNDS = 100000
NODE = ["node", "-e", "console.log('{}'); setInterval(() => JSON.stringify(process.env), 20)"]
NOW_AND_THEN = ["perl", "-e", '$| = 1; print "{}\n"; sleep 2 + rand 3 while 1']


def started(start, commands):
    workers = [start(*command) for command in commands]
    for worker in workers:
        worker.report()
    return workers


def processes_of(tool):
    return [tool.pid, *children_of(tool.pid)]


def cpu_seconds(tool):
    """By the clocks of whole processes, which include the threads that have ended."""
    return sum(time.clock_gettime((~pid << 3) | 2) for pid in processes_of(tool))


def switches(worker):
    return sum(int(worker.status(tid)["voluntary_ctxt_switches"]) for tid in threads_of(worker.pid))


def cost(start):
    idle = started(start, [WORKER] * 20)
    working = started(start, [[*WORKER, "work"]] * 15 + [NODE] * 5 + [NOW_AND_THEN] * 10)
    for worker in idle:
        worker.wait_blocked()
    woken = -sum(map(switches, idle))
    tool = start(PROGRAM, "--watch", "--json", "--name", "*worker.py*", "--name", "node", "--name",
                 "perl")
    time.sleep(SETTLING_SECONDS)
    first = cpu_seconds(tool)
    time.sleep(MEASURED_SECONDS)
    share = (cpu_seconds(tool) - first) / MEASURED_SECONDS
    woken += sum(map(switches, idle))
    assert not tool.has_report()
    began = time.monotonic()
    working[0].tell("deadlock")
    assert tool.report()["pid"] == working[0].pid
    table("First look, ms of CPU", "Then, % of a CPU", "Idle threads woken", "Report after, s")
    row(first * 1000, share * 100, woken, time.monotonic() - began)


def memory(start):
    started(start, [WORKER, [*WORKER, "work"], [*WORKER, "deadlock"], NOW_AND_THEN])
    start("sh", "-c", "while :; do perl -e 'sleep 2'; done")
    tool = start(PROGRAM, "--watch", "--rate", 10000, "--samples", ROUNDS, "-o", os.devnull,
                 "--name", "*worker.py*", "--name", "perl")
    wait_until(lambda: children_of(tool.pid), "it has begun")
    readings = []
    while tool.process.poll() is None:
        try:
            pids = processes_of(tool)
            readings.append([int(tool.status(pid)["VmRSS"].split()[0]) for pid in pids] +
                            [len(os.listdir(f"/proc/{pid}/fd")) for pid in pids])
        except (OSError, KeyError):
            pass
        time.sleep(0.25)
    assert tool.process.returncode == 0
    table("Share of the time", "Supervisor, KiB", "Worker, KiB", "Its descriptors", "The worker's")
    for share in 25, 50, 75, 100:
        row(f"{share}%", *readings[(len(readings) - 2) * share // 100])


def cpu_of_children():
    times = os.times()
    return times.children_user + times.children_system


def everything(start):
    pool = "import os, time\nfor _ in range(299):\n    if not os.fork(): break\nelse: print({})\n" \
        "time.sleep(1000)"
    started(start, [[*WORKER, "deadlock"], ["/usr/bin/python3", "-uc", pool], *[NODE] * 5,
                    ["perl", "-e", '$| = 1; fork or sleep for 1 .. 199; print "{}\n"; sleep'],
                    ["sh", "-c", "for i in $(seq 246); do sleep 1000 | cat & done; echo {}; wait"]])
    (hung,) = run("--all", "--brief", "--json").snapshots
    assert hung["findings"][0]["cause"] == "cycle"
    cpu = -cpu_of_children()
    print(run("--all", "--brief").stdout.splitlines()[-1])
    cpu += cpu_of_children()
    medians = in_turn({"ours": [PROGRAM, "--all", "--brief"], "ps": ["ps", "-eLf"]}, rounds=5)
    table("`--all --brief`, ms", "Its CPU time, ms", "`ps -eLf`, ms")
    row(medians["ours"], cpu * 1000, medians["ps"])


if __name__ == "__main__":
    parts = {"cost": cost, "memory": memory, "all": everything}
    if len(sys.argv) != 2 or sys.argv[1] not in parts:
        sys.exit(__doc__)
    if os.getpid() != 1:
        os.execvp("unshare", ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc",
                              Path(__file__).resolve(), sys.argv[1]])
    with targets() as starter:
        parts[sys.argv[1]](starter)

"""deep.py THREADS DEPTH [GAP_FILE]: threads that sleep DEPTH calls down.

With GAP_FILE the main thread spins instead, and keeps there the longest time that it did not run.
"""

import mmap
import sys
import threading
import time

threads, depth = map(int, sys.argv[1:3])
arrived = threading.Semaphore(0)


def descend(level, bottom):
    return descend(level - 1, bottom) if level > 1 else bottom()


def sleep():
    arrived.release()
    time.sleep(1e6)


def spin():
    with open(sys.argv[3], "r+b") as file:
        longest = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
    before = time.perf_counter_ns()
    while True:
        now = time.perf_counter_ns()
        if now - before > longest[0]:
            longest[0] = now - before
        before = now


def report():
    for _ in range(threads - 1):
        arrived.acquire()
    print("{}", flush=True)
    spin() if len(sys.argv) > 3 else sleep()


sys.setrecursionlimit(depth + 100)
for _ in range(threads - 1):
    threading.Thread(target=descend, args=(depth, sleep), daemon=True).start()
descend(depth, report)

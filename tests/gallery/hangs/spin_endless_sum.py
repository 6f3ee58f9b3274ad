# A thread sums an endless iterator in C, and keeps the GIL from the others.
# verdict: blocked
# cause: spin
# says: \bsum\b
# pythons: 3.8-3.12
import itertools
import threading
import time

started = threading.Event()


def total():
    started.wait()
    return sum(itertools.cycle([1, -1]))  # <- here


threading.Thread(target=total, daemon=True).start()
print("{}", flush=True)
started.set()
while True:
    time.sleep(0.02)

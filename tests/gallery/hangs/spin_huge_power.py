# A thread works out a vast power, and keeps the GIL from the others.
# verdict: blocked
# cause: spin
# says: GIL
import threading
import time

started = threading.Event()


def evaluate(base, exponent):
    started.wait()
    return base ** exponent  # <- here


threading.Thread(target=evaluate, args=(9, 9 ** 9), daemon=True).start()
print("{}", flush=True)
started.set()
while True:
    time.sleep(0.02)

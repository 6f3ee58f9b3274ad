# A pattern backtracks without end, and its thread keeps the GIL from the others.
# verdict: blocked
# cause: spin
# says: re\.Pattern\.search
# says: \(\\\\w\+ \?\)\+
# pythons: 3.8-3.12
# quick: yes
import re
import threading
import time

started = threading.Event()


def check(title):
    started.wait()
    return re.search(r"^(\w+ ?)+$", title)  # <- here


threading.Thread(target=check, args=("a" * 80 + "?",), daemon=True).start()
print("{}", flush=True)
started.set()
while True:
    time.sleep(0.02)

"""Computes a dozen calls deep. For each line of input, says how many rounds it has done.

busy.py SLEEPERS does so beside threads that wait for an event, as deep.
"""

import json
import os
import select
import sys
import threading


def work(depth):
    if depth:
        return work(depth - 1) + 1
    total = 0
    for number in range(20000):
        total += number * number % 7
    return total


def rest(depth):
    return rest(depth - 1) if depth else threading.Event().wait()


for _ in range(int(sys.argv[1]) if sys.argv[1:] else 0):
    threading.Thread(target=rest, args=(12,), daemon=True).start()
rounds = 0
while True:
    if select.select([sys.stdin], [], [], 0)[0]:
        if not os.read(sys.stdin.fileno(), 1):
            break
        print(json.dumps(rounds), flush=True)
    work(12)
    rounds += 1

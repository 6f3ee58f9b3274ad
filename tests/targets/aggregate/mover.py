"""Computes beside a thread that sleeps in a further function for each line of input."""

import json
import queue
import select
import sys
import threading

orders = queue.SimpleQueue()


def first():
    orders.get()


def second():
    orders.get()


def third():
    orders.get()


def move():
    for place in first, second, third:
        place()


mover = threading.Thread(target=move, name="mover", daemon=True)
mover.start()
print(json.dumps(mover.native_id), flush=True)
while True:
    if select.select([sys.stdin], [], [], 0)[0]:
        if not sys.stdin.readline():
            break
        orders.put(None)
        print("{}", flush=True)
    sum(range(20000))

"""Computes a dozen calls deep. For each line of input, says how many rounds it has done."""

import json
import os
import select
import sys


def work(depth):
    if depth:
        return work(depth - 1) + 1
    total = 0
    for number in range(20000):
        total += number * number % 7
    return total


rounds = 0
while True:
    if select.select([sys.stdin], [], [], 0)[0]:
        if not os.read(sys.stdin.fileno(), 1):
            break
        print(json.dumps(rounds), flush=True)
    work(12)
    rounds += 1

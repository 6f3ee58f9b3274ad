"""For each line of input, frees its function and waits in a new one: gen_N, at gen_N.py:N+1."""

import itertools
import sys


def wait():
    print("{}", flush=True)
    return sys.stdin.readline()


for number in itertools.count(1):
    scope = {"wait": wait}
    source = "\n" * number + f"def gen_{number}(): return wait()"
    exec(compile(source, f"gen_{number}.py", "exec"), scope)
    if not scope[f"gen_{number}"]():
        break
    scope.clear()

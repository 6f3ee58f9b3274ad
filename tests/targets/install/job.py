"""Prints its own stack and blocks."""
import sys
import traceback


def inner():
    print(repr(own_stack()).replace("'", '"'), flush=True) or sys.stdin.readline()


def own_stack():
    return [[frame.name, frame.lineno] for frame in traceback.extract_stack()[-2::-1]]


def key(_):
    inner()


def outer():
    sorted([1], key=key)


outer()

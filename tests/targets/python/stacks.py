# -*- coding: utf-8 -*-
"""Threads that are blocked under every kind of call. Usage: stacks.py BRIDGE_LIBRARY"""

import ctypes
import gc
import sys
import threading
import weakref

import stage
from stage import hang, play

bridge = ctypes.CDLL(sys.argv[1])
Callback = ctypes.CFUNCTYPE(None)


class Outer(object):
    class Inner(object):
        def method(self):
            def closure():
                return (lambda: [hang() for _ in [self]])()

            closure()


def generators():
    def inner():
        yield hang()

    def outer():
        for item in inner():
            yield item

    list(outer())


def split_call():
    max(
        1,
        2,
        key=lambda _: (
            hang()
        ),
    )


def handling_exception():
    try:
        raise KeyError()
    except KeyError:
        hang()


def far_lines():
    """Steps too large for one entry of a line table, forwards and back."""
    source = "def far():\n" + "\n" * 700 + "    x = 1\n" * 300 + "    (hang)(*[\n" + "\n" * 400
    source += "    ][:x])\nfar()\n"
    exec(compile(source, "<far>", "exec"), {"hang": hang})


def wide_names():
    name = "plain" if stage.PY2 else u"größe_関数"
    source = "def %s():\n    hang()\n%s()\n" % (name, name)
    exec(compile(source, "/nowhere/naïve-🐍.py", "exec"), {"hang": hang})


def recursion(depth=300):
    return recursion(depth - 1) if depth else hang()


class Specialised(object):
    def __init__(self, is_last):
        if is_last:
            hang()


def constructor():
    """From 3.13 a warm call of a class has a frame of its own, which Python does not show."""
    for count in range(200):
        Specialised(count == 199)


def first_callback():
    bridge.bridge_call(Callback(second_callback))


def second_callback():
    hang()


def callbacks():
    bridge.bridge_call(Callback(first_callback))


def native_leaf():
    bridge.bridge_sleep()


def thrown_into():
    scope = {"hang": hang}
    exec("def inner():\n try:\n  yield\n except KeyError:\n  hang()\n"
         "def outer():\n %s inner()\n" % ("return" if stage.PY2 else "yield from"), scope)
    generator = scope["outer"]()
    next(generator)
    stage.facts.update(throwers=stage.account(sys._getframe())), generator.throw(KeyError)


def traced():
    sys.settrace(lambda frame, event, argument: hang())
    second_callback()


def collecting():
    class Cycle(object):
        pass

    garbage = Cycle()
    garbage.itself = garbage
    watcher = weakref.ref(garbage, lambda _: hang())
    del garbage
    gc.collect()
    return watcher


foreign_entered = threading.Event()


@Callback
def foreign():
    stage.enter("foreign")
    foreign_entered.set()
    hang()


gc.disable()
play(Outer.Inner().method)
play(hang, name="wörker 🐍")
for scene in (generators, split_call, handling_exception, far_lines, wide_names, recursion,
              constructor, callbacks, native_leaf, thrown_into, traced):
    play(scene)
bridge.bridge_start_thread(None)
bridge.bridge_start_thread(foreign)
foreign_entered.wait()
play(collecting)
stage.serve(lambda: {"version": sys.version.split()[0]})

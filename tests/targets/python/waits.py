"""Threads that wait for each other in every way. Each `facts` entry is where a lock was taken."""

import multiprocessing
import os
import sys
import threading
from contextlib import contextmanager

import stage
from stage import facts, hang, here, play

queue = __import__("Queue" if stage.PY2 else "queue")
HOUR = 3600


def holding(scene, *arguments):
    """Plays a scene up to the point at which it says that it has its lock."""
    has_lock = threading.Event()
    thread = play(scene, has_lock.set, *arguments)
    has_lock.wait()
    return thread


def take(lock):
    with lock:
        pass


def wait_for(lock, name):
    play(take, lock, name=name)


def rlock_holder(ready, lock):
    facts["rlock_holder"] = here() + 1
    with lock:
        with lock:
            ready()
            hang()


def lock_holder(ready, lock):
    for _ in [1]:
        try:
            facts["lock_holder"] = here() + 1
            with open(os.devnull), lock:
                try:
                    raise KeyError()
                except KeyError:
                    ready()
                    hang()
        finally:
            pass


def bare_holder(ready, lock):
    lock.acquire()
    ready()
    hang()


def former_holder(ready, lock):
    with lock:
        pass
    ready()
    hang()


@contextmanager
def locked(lock):
    facts["managed_holder"] = here() + 1
    with lock:
        yield


def managed_holder(ready, lock):
    with locked(lock):
        ready()
        hang()


def condition_holder(ready, condition):
    facts["condition_holder"] = here() + 1
    with condition:
        ready()
        hang()


def condition_waiter(ready, condition):
    with condition:
        ready()
        condition.wait()


def crossed(name, first, second, mine, theirs):
    facts[name] = here() + 1
    with first:
        mine.set()
        theirs.wait()
        with second:
            pass


def self_deadlock(lock):
    facts["self_deadlock"] = here() + 1
    with lock:
        lock.acquire()


def importer(ready):
    sys.has_begun_import = ready
    facts["importer"] = here() + 1
    __import__("slow_module")


def locks():
    for scene, lock in [(rlock_holder, threading.RLock()), (lock_holder, threading.Lock()),
                        (bare_holder, threading.Lock()), (managed_holder, threading.Lock()),
                        (condition_holder, threading.Condition(threading.Lock()))]:
        holding(scene, lock)
        wait_for(lock, scene.__name__.replace("holder", "contender"))

    lock = threading.Lock()
    holding(former_holder, lock)
    lock.acquire()
    wait_for(lock, "former_contender")
    if not stage.PY2:
        play(lock.acquire, True, HOUR, name="timed_lock")

    # The waiter is inside a `with`, but has let go of the lock.
    condition = threading.Condition(threading.Lock())
    holding(condition_waiter, condition)
    condition.acquire()
    wait_for(condition, "released_contender")

    a, b, has_a, has_b = threading.Lock(), threading.Lock(), threading.Event(), threading.Event()
    play(crossed, "ab", a, b, has_a, has_b, name="ab")
    play(crossed, "ba", b, a, has_b, has_a, name="ba")
    play(self_deadlock, threading.Lock())


def library():
    full = queue.Queue(1)
    full.put(1)
    play(queue.Queue().get, name="queue_get")
    play(full.put, 2, name="queue_put")
    play(full.join, name="queue_join")
    play(threading.Event().wait, name="event")
    play(threading.Semaphore(0).acquire, name="semaphore")
    play(multiprocessing.Semaphore(0).acquire, name="process_semaphore")
    joined = play(hang, name="joined")
    play(joined.join, name="joiner")
    if not stage.PY2:
        from concurrent.futures import Future
        play(joined.join, HOUR, name="timed_joiner")
        play(threading.Event().wait, HOUR, name="timed_event")
        play(threading.Barrier(2).wait, name="barrier")
        play(Future().result, name="future")
    if hasattr(queue, "SimpleQueue"):
        play(queue.SimpleQueue().get, name="simple_queue")


def abandoned():
    """No thread may start after the owner ends, or it would inherit the ident."""
    lock = threading.RLock()
    may_end = threading.Event()

    def deserter(ready):
        lock.acquire()
        ready()
        may_end.wait()

    thread = holding(deserter)
    wait_for(lock, "abandoned")
    may_end.set()
    thread.join()
    tid = stage.tids.pop("deserter")
    while os.path.exists("/proc/self/task/%d" % tid):
        os.stat("/")


# Python 2 imports a codec at its first use, which will not be possible once the importer hangs.
"".encode()
locks()
library()
holding(importer)
play(__import__, "slow_module", name="second_importer")
abandoned()
stage.serve()

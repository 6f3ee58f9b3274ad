"""Runs scenes, each in a thread named after it, and gives Python's own account of them.

Like the targets that use it, this runs on every supported version, 2.7 included.
"""

import json
import os
import sys
import threading

PY2 = sys.version_info[0] == 2
NEVER, _KEPT_OPEN = os.pipe()
tids = {}
facts = {}
_idents = {}


def say(message):
    os.write(1, (json.dumps(message) + "\n").encode())


def listen():
    return os.read(0, 1)


def hang():
    os.read(NEVER, 1)


def own_tid():
    return int(os.readlink("/proc/thread-self").rpartition("/")[2])


def here():
    """The line of the caller."""
    return sys._getframe(1).f_lineno


def enter(name):
    """Makes the calling thread known under a name."""
    _idents[name] = threading._get_ident() if PY2 else threading.get_ident()
    tids[name] = own_tid()


def await_sleep(tid):
    """A thread that only wants the GIL is woken as this one lets go of it to read."""
    while True:
        stat = os.open("/proc/self/task/%d/stat" % tid, os.O_RDONLY)
        state = os.read(stat, 4096).rpartition(b")")[2].split()[0]
        os.close(stat)
        if state == b"S":
            return


def play(scene, *arguments, **options):
    name = options.get("name", scene.__name__)
    entered = threading.Event()

    def run():
        enter(name)
        entered.set()
        scene(*arguments)

    thread = threading.Thread(target=run, name=name)
    thread.daemon = options.get("daemon", True)
    thread.start()
    entered.wait()
    return thread


def describe(frame):
    code = frame.f_code
    return [getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno]


def account(frame, describe=describe):
    """The frame and its callers."""
    frames = []
    while frame:
        frames.append(describe(frame))
        frame = frame.f_back
    return frames


def column(frame):
    """From 1, where Python has columns."""
    positions = list(getattr(frame.f_code, "co_positions", list)())
    offset = positions[frame.f_lasti // 2][2] if positions else None
    return None if offset is None else offset + 1


def for_each_thread(describe):
    current = sys._current_frames()
    return {name: account(current.get(ident), describe) for name, ident in _idents.items()}


def serve(more=dict):
    """Says that it is ready, waits to be asked for its account, gives that, and stays."""
    say({"pid": os.getpid()})
    listen()
    say(dict(more(), tids=tids, stacks=for_each_thread(describe),
             columns=for_each_thread(column), facts=facts))
    listen()


def report_and(block, *arguments):
    """Gives the account of the calling thread, and blocks on the same line."""
    say({"tid": own_tid(), "stack": account(sys._getframe())}), block(*arguments)

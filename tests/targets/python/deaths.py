"""Dies in the way that its first argument names. What it is handling goes to standard error.

Further arguments: the library made of dying.c, and any of "faulthandler" and "thread".
"""

import atexit
import ctypes
import io
import os
import signal
import sys
import threading
import traceback

import stage

extension = ctypes.PyDLL(sys.argv[2])


def confess(kind, error):
    os.write(2, ("last line: " + traceback.format_exception_only(kind, error)[-1]).encode())


def through_ctypes():
    ctypes.CDLL(None).strcmp(b"an earlier", b"call")
    ctypes.pythonapi.Py_FatalError(b"ledger %d is out of balance" % 7)


def while_flushing():
    class Output(object):
        def flush(self):
            through_ctypes()
    sys.stdout = Output()
    extension.give_up()


def from_extension():
    extension.give_up()


def shared_call():
    extension.give_up_either_way(1)


def without_gil():
    extension.forget_gil()


def unrecovered_recursion():
    def descend():
        try:
            descend()
        except RuntimeError:
            descend()
    sys.setrecursionlimit(50)
    descend()


def lock_at_shutdown():
    class Stuck(io.RawIOBase):
        def writable(self):
            return True

        def write(self, data, read=os.read, never=stage.NEVER):
            entered.set()
            read(never, 1)

    class Flusher(object):
        def __del__(self):
            self.file.flush()

    entered = threading.Event()
    sys.flusher = Flusher()
    sys.flusher.file = io.BufferedWriter(Stuck(), 1)
    stage.play(sys.flusher.file.write, b"more than fits")
    entered.wait()
    stage.await_sleep(stage.tids["write"])


def free_none():
    while True:
        ctypes.pythonapi.Py_DecRef(ctypes.c_void_p(id(None)))


def error_set():
    extension.abort_with_error_set()


def in_except(end=os.abort):
    try:
        {}["id"]
    except KeyError:
        confess(*sys.exc_info()[:2])
        end()


def fault():
    ctypes.string_at(16)


def fault_in_except():
    in_except(fault)


def fatal_in_except():
    in_except(through_ctypes)


def in_generator():
    in_except(lambda: list(os.abort() for _ in "x"))


def in_hook():
    def hook(*arguments):
        confess(*arguments[:2])
        fault()
    sys.excepthook = hook
    raise ValueError("no such account")


def load_config():
    try:
        open("/nowhere")
    finally:
        len("a later line")


def average(depth=3):
    return average(depth - 1) if depth else 1 // depth


def parse():
    import ast
    ast.parse("(")


def abort_while_handling():
    try:
        {}["another"]
    except KeyError:
        os.abort()


def kill_itself():
    os.kill(os.getpid(), signal.SIGABRT)


def abort_in_c():
    ctypes.CDLL(None).abort()


def watchdog():
    signal.signal(signal.SIGALRM, lambda *_: os.abort())
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    while True:
        pass


def abort():
    os.abort()


def uncaught():
    """FAILURE names the function that raises, and HOOK the one that the hook ends with."""
    def hook(*arguments):
        traceback.print_exception(*arguments)
        sys.stderr.flush()
        globals()[os.environ.get("HOOK", "abort")]()
    sys.excepthook = hook
    threading.excepthook = lambda arguments: hook(*arguments[:3])
    globals()[os.environ["FAILURE"]]()


def in_failing_hook():
    sys.excepthook = lambda *_: os.abort()
    threading.excepthook = lambda _: {}["hook"]
    average()


def after_except():
    try:
        {}["id"]
    except KeyError:
        pass
    os.abort()


def after_hook():
    atexit.register(lambda: os.abort())
    raise ValueError("no such account")


def beside_except():
    handling = threading.Event()
    stage.play(in_except, lambda: (handling.set(), stage.hang()))
    handling.wait()
    os.abort()


class Ledger(object):
    class Closed(ValueError, KeyError):
        pass

    class Worded(Exception):
        def __str__(self):
            return "worked out"


def evaluate():
    try:
        exec(os.environ["STATEMENT"])
    except BaseException:
        confess(*sys.exc_info()[:2])
        os.abort()


def parse_value(_):
    list(map(parse_list, [0]))


def parse_list(_):
    list(map(parse_value, [0]))


def overflow():
    sys.setrecursionlimit(10**6)
    parse_value(0)


def deadlock():
    first, second = threading.RLock(), threading.RLock()
    taken = threading.Event()

    def other():
        with second:
            taken.set()
            with first:
                pass

    with first:
        stage.play(other)
        taken.wait()
        stage.say({})
        with second:
            pass


def await_main_thread(*_):
    """A fatal error prints every thread's frames, and may crash on those of one that runs."""
    sys.setprofile(None)
    stage.await_sleep(os.getpid())


if "faulthandler" in sys.argv:
    import faulthandler
    faulthandler.enable()
stage.say({})
stage.listen()
if "thread" in sys.argv:
    threading.stack_size(1 << 20)
    threading.setprofile(await_main_thread)
    threading.Thread(target=globals()[sys.argv[1]]).start()
else:
    globals()[sys.argv[1]]()

"""States that take a whole process. Usage: process_states.py NAME [BRIDGE_LIBRARY]"""

import atexit
import ctypes
import gc
import os
import sys
import threading

import stage
from stage import hang, play, report_and


def gil():
    """A C function keeps the GIL, and then the test wakes threads that want it."""
    play(stage.listen, name="first")
    play(stage.listen, name="second")
    play(hang, name="sleeper")
    stage.say(stage.tids)
    keep_gil_when_told()


def keep_gil_when_told():
    os.read(os.open("go", os.O_RDONLY), 1)
    report_and(ctypes.PyDLL(sys.argv[2]).bridge_sleep)


def stop_the_world():
    def collector():
        os.read(os.open("collect", os.O_RDONLY), 1)
        gc.collect()

    play(collector)
    play(stage.listen, name="latecomer")
    stage.say(stage.tids)
    keep_gil_when_told()


def fork():
    """The child wants a lock that was held by a thread which it does not have."""
    lock = threading.RLock()
    has_lock = threading.Event()
    play(lambda: (lock.acquire(), has_lock.set(), hang()))
    has_lock.wait()
    if os.fork() == 0:
        report_and(lock.acquire)
    os.wait()


def import_lock():
    "".encode()  # Python 2 imports the codec at its first use.
    imp = __import__("imp" if stage.PY2 else "_imp")
    has_lock = threading.Event()
    play(lambda: (imp.acquire_lock(), has_lock.set(), hang()), name="holder")
    has_lock.wait()
    stage.say(stage.tids)
    report_and(imp.acquire_lock)


def at_exit():
    atexit.register(report_and, hang)


def joining_at_exit():
    play(hang, name="straggler", daemon=False)
    stage.say(stage.tids)


class Finalizer(object):
    def __del__(self, write=os.write, read=os.read, never=stage.NEVER, frame=sys._getframe):
        write(1, b"%d\n" % frame().f_lineno), read(never, 1)


def finalizing():
    play(hang)
    stage.await_sleep(stage.tids["hang"])  # From the shutdown on, taking the GIL would end it.
    sys.finalized_late = Finalizer()


def polling():
    play(threading.Event().wait, 3600, name="poller")
    stage.serve()


SUBINTERPRETER = """
import sys
sys.path.insert(0, %r)
import stage
def inside():
    stage.report_and(stage.hang)
inside()
""" % os.path.dirname(os.path.abspath(__file__))


def subinterpreters():
    """The second is run by another thread than the one that made it, where Python allows that."""
    if sys.version_info >= (3, 8):
        module = __import__("_interpreters" if sys.version_info >= (3, 13) else
                            "_xxsubinterpreters")
        create, run = module.create, module.run_string
    else:
        import _testcapi
        create, run = object, lambda _, code: _testcapi.run_in_subinterp(code)

    def run_subinterpreter(interpreter):
        run(create() if interpreter is None else interpreter, SUBINTERPRETER)

    play(run_subinterpreter, None)
    stage.listen()
    play(run_subinterpreter, create())
    stage.listen()
    hang()


def hot_loop(calls=20000):
    """Blocks in a call that it has made often enough to be compiled."""
    pending, writer = os.pipe()
    os.write(writer, b"x" * calls)
    read = os.read
    for _ in range(calls + 1):
        read(pending, 1)


def hot():
    bridge = ctypes.CDLL(sys.argv[2])
    play(bridge.bridge_call, ctypes.CFUNCTYPE(None)(lambda: hot_loop()), name="hot")
    stage.serve()


def frame_record(frame):
    """From 3.11 a frame object only points to the frame, with its second member."""
    if sys.version_info < (3, 11):
        return id(frame)
    return (ctypes.c_size_t * 2).from_address(id(frame) + object.__basicsize__)[1]


def damaged():
    """Makes its own frame its caller, or gives it one in unmapped memory."""
    frame = sys._getframe()
    words = (ctypes.c_size_t * 12).from_address(frame_record(frame))
    link = list(words).index(frame_record(frame.f_back))
    words[link] = frame_record(frame) if sys.argv[2] == "loop" else 4096
    os.write(1, b"{}\n"), os.read(stage.NEVER, 1)


def relabelled():
    """Poses as a later release, with its table of offsets as it is or with a field put in."""
    runtime = ctypes.addressof(ctypes.c_char.in_dll(ctypes.pythonapi, "_PyRuntime"))
    table = (ctypes.c_uint64 * 72).from_address(runtime)
    table[1] = 0x036300F0
    if sys.argv[2] == "changed":
        table[21:] = table[20:-1]
    report_and(hang)


if __name__ == "__main__":
    globals()[sys.argv[1]]()

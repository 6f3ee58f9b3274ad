import os
import threading
from pathlib import Path


def flush(lock):
    with lock:
        pass


def test_flush():
    with (lock := threading.RLock()):
        thread = threading.Thread(target=flush, args=[lock])
        thread.start()
        Path("ready").write_text(f"{os.getpid()}\n")
        thread.join()  # <- here

"""many_modules.py COUNT: has that many modules before threading, which names the thread."""

import sys
import time

threading = __import__("threading")
del sys.modules["threading"]
for number in range(int(sys.argv[1])):
    sys.modules["module_%d_" % number + "x" * 300] = sys
sys.modules["threading"] = threading

threading.current_thread().name = "found"
sys.stdout.write("{}\n")
sys.stdout.flush()
time.sleep(1000)

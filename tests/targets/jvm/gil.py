"""JPype keeps the GIL in toString(), which waits for a monitor whose holder calls Python."""

import sys

import jpype

jpype.startJVM(*sys.argv[1:])
callback = jpype.JProxy("java.lang.Runnable", dict={"run": lambda: None})
ledger = jpype.JClass("Beyond").provoke(callback)
print("{}", flush=True)
str(ledger)

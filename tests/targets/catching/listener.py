"""Prints the number of each signal that it gets, and SIGTERM ends it with status 9."""

import json
import os
import signal
import sys

awaited = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGUSR1, signal.SIGTERM,
           signal.SIGALRM, signal.SIGWINCH, signal.SIGRTMIN, signal.SIGRTMAX}
signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
in_front = os.isatty(2) and os.tcgetpgrp(2) == os.getpgrp()
print(json.dumps({"pid": os.getpid(), "in_front": in_front}), flush=True)
while (number := signal.sigwait(awaited)) != signal.SIGTERM:
    print(int(number), flush=True)
sys.exit(9)

"""shell.py COMMAND...: runs it as a job of the terminal that is its standard error.

It prints the job's pid, and then each way in which that stops or ends. A line of input is `fg`.
"""

import fcntl
import json
import os
import signal
import sys
import termios

fcntl.ioctl(2, termios.TIOCSCTTY, 0)
signal.signal(signal.SIGTTOU, signal.SIG_IGN)
job = os.fork()
if not job:
    os.setpgid(0, 0)
    os.tcsetpgrp(2, os.getpid())
    for number in signal.SIGTTOU, signal.SIGTSTP:
        signal.signal(number, signal.SIG_DFL)
    print(os.getpid(), flush=True)
    os.execv(sys.argv[1], sys.argv[1:])
while os.WIFSTOPPED(status := os.waitpid(job, os.WUNTRACED)[1]):
    print(json.dumps({"stopped": os.WSTOPSIG(status)}), flush=True)
    sys.stdin.readline()
    os.killpg(job, signal.SIGCONT)
print(json.dumps({"ended": os.waitstatus_to_exitcode(status)}), flush=True)

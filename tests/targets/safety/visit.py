"""visit.py PYPERLSTACK DELICATE: runs inside another kernel, and prints what it finds as JSON."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

tool, delicate = sys.argv[1:]
SCRIPTS = {
    "python-asleep": [sys.executable, "-c", "import time\ndef work(): print(flush=True); "
                      "time.sleep(1000)\nwork()"],
    "python-busy": [sys.executable, "-c",
                    "def work():\n print(flush=True)\n while 1: pass\nwork()"],
    "perl-busy": ["perl", "-e", r'sub work { syswrite STDOUT, "\n"; 1 while 1 } work()'],
}


def start(*command):
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)


def inspect(target, *arguments):
    done = subprocess.run([tool, "--timeout=100", *arguments, str(target.pid)],
                          capture_output=True, text=True)
    return {"status": done.returncode, "stdout": done.stdout, "stderr": done.stderr}


def counts_after(target, calls):
    while True:
        target.stdin.write(b"\n")
        counts = json.loads(target.stdout.readline())
        if counts["calls"] > calls:
            return counts
        time.sleep(0.02)


found = {"release": os.uname().release}
for name, command in SCRIPTS.items():
    target = start(*command)
    target.stdout.readline()
    time.sleep(0.3)
    while name.endswith("asleep") and ") S " not in Path(f"/proc/{target.pid}/stat").read_text():
        time.sleep(0.02)
    found[name] = inspect(target, "--json") | {"alive": target.poll() is None}
    target.kill()
    target.wait()
for call in ["pipe", "wait-all", "ppoll"]:
    target = start(delicate, call)
    counts_after(target, 10)
    found[call] = inspect(target, "--samples=20", "--rate=200")
    found[call] |= counts_after(target, counts_after(target, 0)["calls"] + 1)
    target.kill()
    target.wait()
target = start(sys.executable, "-c", "import os\ndef work():\n print(flush=True)\n"
               " while 1: os.urandom(1 << 20)\nwork()")
target.stdout.readline()
for _ in range(20):
    found["in-kernel"] = inspect(target, "--json", "--kernel", "--no-stop")
    if "sys_getrandom" in found["in-kernel"]["stdout"] or "refused" in found["in-kernel"]["stdout"]:
        break
found["in-kernel"]["alive"] = target.poll() is None
target.kill()
target.wait()
print("@@found", json.dumps(found))

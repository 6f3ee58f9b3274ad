# An executor with a long backlog, each of whose jobs waits 0.2 s for a command.
import subprocess
from concurrent.futures import ThreadPoolExecutor

with ThreadPoolExecutor(2) as executor:
    print("{}", flush=True)
    for _ in executor.map(subprocess.run, [["sleep", "0.2"]] * 5000):
        pass

# An executor that was warmed up before fork() has no worker in the child.
# verdict: stuck
# cause: fork
# says: a call of resize
# says: left behind
# pythons: 3.8-
# core: yes
import json
import os
from concurrent.futures import ThreadPoolExecutor

images = ThreadPoolExecutor(1, "images")


def resize():
    pass


images.submit(resize).result()
with images._idle_semaphore:  # Until then the worker may have its lock, which the child needs.
    pass
child = os.fork()
if child == 0:
    images.submit(resize).result()  # <- here
print(json.dumps({"pid": child}), flush=True)
os.wait()

# Redis, with jemalloc's threads, one busy client and one that waits for a job.
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
import servers  # noqa: E402

redis, port = servers.redis()
worker, counter = servers.connect(port), servers.connect(port)
worker.sendall(b"BLPOP jobs 0\r\n")
servers.keep_doing(lambda: (counter.sendall(b"INCR hits\r\n"), counter.recv(100)))
servers.report_and_rest(redis)

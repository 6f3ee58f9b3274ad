# A pool of one connection, whose holder keeps it for 0.2 s while three others queue.
import threading
import time

import sqlalchemy

engine = sqlalchemy.create_engine(
    "sqlite:///shop.db?check_same_thread=false", poolclass=sqlalchemy.pool.QueuePool, pool_size=1,
    max_overflow=0, pool_timeout=3600)


def work():
    while True:
        with engine.connect():
            time.sleep(0.2)


for _ in range(4):
    threading.Thread(target=work).start()
print("{}", flush=True)

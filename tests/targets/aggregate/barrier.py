"""An MPI job in which one rank never reaches the barrier. Each rank leaves its pid in rank.N."""

import os
import sys
import threading

from mpi4py import MPI

world = MPI.COMM_WORLD


def announce():
    with open(f"new.{world.rank}", "w") as file:
        file.write(str(os.getpid()))
    os.rename(file.name, f"rank.{world.rank}")


def load_input():
    threading.Event().wait()


def exchange():
    world.Barrier()


announce()
if world.rank == int(sys.argv[1]):
    load_input()
exchange()

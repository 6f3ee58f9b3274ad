"""Two threads take the same two locks in opposite order, one of them by way of Perl."""

import os
import threading
from collections.abc import Callable

ledger_lock = threading.RLock()
prices_lock = threading.RLock()
prices = {"widget": 9.5, "gadget": 24.0}
# Makes the unlucky timing certain.
both_started = threading.Barrier(2)


def price_of(item: str) -> float:
    print(f"invoices: process {os.getpid()} hangs now", flush=True)
    with prices_lock:
        return prices[item]


def refresh_prices() -> None:
    with prices_lock:
        both_started.wait()
        with ledger_lock:
            prices["widget"] += 0.5


def run(render: Callable[[str], None]) -> None:
    threading.Thread(target=refresh_prices, name="refresher").start()
    with ledger_lock:
        both_started.wait()
        render("ACME")

"""An operator's wallet in a process of its own, so that it and the clients do not wait for each other."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import get_context
from multiprocessing.sharedctypes import Synchronized

import uvloop

from benchmarks.stand_ins.wallet import Wallet

SECONDS = 0.1  # for each answer


@contextmanager
def serving(port: int, public_key: str, mood: str = "") -> Iterator["Synchronized[int]"]:
    """Yields how many wins it has taken."""
    context = get_context("spawn")
    wins: Synchronized[int] = context.Value("q", -1)
    process = context.Process(target=_serve, args=(port, public_key, mood, wins), daemon=True)
    process.start()
    try:
        while wins.value < 0 and process.is_alive():
            process.join(0.05)
        yield wins
    finally:
        process.kill()
        process.join()


def _serve(port: int, public_key: str, mood: str, wins: "Synchronized[int]") -> None:
    async def run() -> None:
        wallet = Wallet(10**15, port, SECONDS)
        wallet.trust(public_key)
        wallet.mood = lambda kind, call: mood
        await wallet.open()
        while True:
            wins.value = wallet.wins
            await asyncio.sleep(0.02)

    uvloop.run(run())

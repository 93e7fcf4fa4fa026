import asyncio
from datetime import timedelta

import pytest

from casino.core import clock


@pytest.fixture
def send_due(monkeypatch):
    """One turn of the outbox's worker, some seconds after the last. Returns its time."""
    from casino.core import http
    from casino.integrations import sending

    real, ahead = clock.now, [timedelta()]
    monkeypatch.setattr(clock, "now", lambda: real() + ahead[0])

    async def send(endpoints):
        await asyncio.gather(*map(sending.send_batch, endpoints))
        await http.close()

    def turn(seconds=0):
        ahead[0] += timedelta(seconds=seconds)
        asyncio.run(send(sending._due([], now := clock.now())))
        return now

    return turn


@pytest.fixture
def wallet(casino):
    from tests.support.wallet import OwnWallet

    with OwnWallet() as started:
        yield started

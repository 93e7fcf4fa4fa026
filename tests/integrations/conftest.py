import asyncio
import threading
from datetime import timedelta
from unittest.mock import patch

import pytest

from casino.core import clock


@pytest.fixture
def send_due(monkeypatch):
    """One turn of the outbox's worker, some seconds after the last. Returns its time."""
    from casino.core import http
    from casino.integrations import sending, tasks

    real, ahead = clock.now, [timedelta()]
    monkeypatch.setattr(clock, "now", lambda: real() + ahead[0])

    async def serve(endpoint_ids):
        await asyncio.gather(*map(sending.serve, endpoint_ids))
        await http.close()

    def turn(seconds=0):
        ahead[0] += timedelta(seconds=seconds)
        now, endpoint_ids = clock.now(), []
        with patch.object(tasks, "send_or_run", lambda _, endpoint_id: endpoint_ids.append(endpoint_id)):
            tasks.sweep_outbox()
        asyncio.run(serve(endpoint_ids))
        return now

    return turn


@pytest.fixture
def wallet(casino):
    from tests.support.wallet import OwnWallet

    with OwnWallet() as started:
        yield started


@pytest.fixture
def held_call(wallet, room_for_races, monkeypatch):
    """Runs `meanwhile` while a bet's call is out. Gives the bet's answer, and what that returned."""
    from casino.integrations.wallets import betting
    from tests.support.play import at_once

    asked, answer, call = threading.Event(), threading.Event(), betting._call

    async def held(kind, request):
        if not asked.is_set():
            asked.set()
            await betting.in_thread(answer.wait, 30)
        return await call(kind, request)

    monkeypatch.setattr(betting, "_call", held)

    def run(bet, meanwhile):
        def second():
            asked.wait(30)
            try:
                return meanwhile(answer.set)
            finally:
                answer.set()

        return at_once(bet, second)

    return run

import asyncio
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

"""Requests that wait for an operator's wallet leave every thread and every slot to other players."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from casino.api import admission
from casino.core import threads
from casino.integrations.wallets import betting
from tests.support.play import at_once
from tests.support.processes import eventually


@pytest.mark.parametrize(
    "send", [lambda caller: caller.get("wallet"), lambda caller: caller.bet()], ids=["read", "bet"]
)
def test_a_hanging_wallet_holds_no_thread_and_no_slot(wallet, player, monkeypatch, send):
    waiting_players = [wallet.player(name) for name in ("ada", "bea", "cy")]
    hanging, may_answer, call = [], threading.Event(), betting._call

    async def hang(kind, request):
        hanging.append(kind)
        while not may_answer.is_set():
            await asyncio.sleep(0.01)
        return await call(kind, request)

    def meanwhile():
        try:
            eventually(lambda: len(hanging) == len(waiting_players))
            return admission.API.process.requests, player.get("me").status, player.bet().status
        finally:
            may_answer.set()

    monkeypatch.setattr(betting, "_call", hang)
    with ThreadPoolExecutor(1) as one_thread:
        monkeypatch.setattr(threads, "_pool", one_thread)
        *answers, seen = at_once(*(partial(send, each) for each in waiting_players), meanwhile)
    assert seen == (0, 200, 202)
    assert {answer.status for answer in answers} <= {200, 202}

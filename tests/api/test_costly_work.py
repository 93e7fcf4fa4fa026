"""Work that anyone can ask for, and that costs far more than a bet."""

import asyncio
import time

import pytest

from casino.api import admission
from casino.core.refusals import Busy
from tests.support.asgi import run_on_event_loop
from tests.support.play import play_rounds

PRACTICE = {"game": "bingo", "stake": 10}


def test_a_bonus_is_not_looked_for_under_rules_that_have_none(anyone, monkeypatch):
    asked = {"game": "money-wheel", "bets": {"1": 10}, "show_bonus": True}
    assert anyone.post("practice", asked)["outcome"]["bonus"]
    monkeypatch.setattr("games.sdk.playing.play_out", lambda *_: pytest.fail("It was looked for"))
    assert "has no bonus" in anyone.post("practice", asked | {"game": "respin-wheel"})["detail"]


def test_with_every_costly_slot_taken_practice_waits_and_play_does_not(anyone, player, monkeypatch):
    monkeypatch.setattr(admission, "TIMEOUT_SECONDS", 0.1)
    taken = [admission.Slot(admission.COSTLY, n, 1, refusable=False) for n in range(admission.COSTLY.process.size)]
    for slot in taken:
        run_on_event_loop(slot.__aenter__())
    try:
        assert anyone.post("practice", PRACTICE).refusal == (503, "busy")
        assert player.post("rounds", PRACTICE | {"selection": [[]] * 2000}).refusal == (503, "busy")
        assert play_rounds(player, 1)
    finally:
        for slot in taken:
            run_on_event_loop(slot.__aexit__())
    monkeypatch.undo()
    assert anyone.post("practice", PRACTICE).status == 200


@pytest.mark.parametrize("is_api_busy", [True, False])
def test_a_caller_rests_after_costly_work_only_while_the_api_is_busy(casino, monkeypatch, is_api_busy):
    monkeypatch.setattr(admission, "TIMEOUT_SECONDS", 0.01)
    monkeypatch.setattr(admission, "REST_PER_CPU_SECOND", 10**6)
    api = admission.Admission(4)
    costly, api.used_at = admission.Admission(4, yields_to=api), time.monotonic() + 3600 if is_api_busy else 0

    async def is_served(caller):
        try:
            async with admission.Slot(costly, caller, 1) as slot:
                return bool(await slot.run(lambda: sum(range(100_000))))
        except Busy:
            return False

    async def served():
        return [await is_served(caller) for caller in ("first", "first", "second")]

    assert asyncio.run(served()) == [True, not is_api_busy, True]

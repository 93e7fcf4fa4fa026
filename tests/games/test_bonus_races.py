import threading
from contextlib import suppress
from datetime import timedelta
from functools import partial
from uuid import UUID

import pytest
from django.db import IntegrityError

from casino.core import clock
from games.rounds import actions, store, support
from tests.support.play import at_once, command, play_all
from tests.support.slots import Bonus

pytestmark = pytest.mark.usefixtures("room_for_races")


def two_picks_at_once(monkeypatch):
    """Each waits, having read the round, for the other to have read it too, if the other can."""
    bonus, both_have_read, fold = Bonus(), threading.Barrier(2), actions.fold

    def fold_then_wait(records):
        with suppress(threading.BrokenBarrierError):
            both_have_read.wait(0.5)
        return fold(records)

    monkeypatch.setattr(actions, "fold", fold_then_wait)
    return bonus, at_once(partial(bonus.pick, 0), partial(bonus.pick, 2))


def test_of_two_picks_at_once_one_wins(room_for_races, monkeypatch):
    bonus, answers = two_picks_at_once(monkeypatch)
    assert sorted(answer.body.get("code", "accepted") for answer in answers) == ["accepted", "already_chosen"]
    bonus.spins(100)
    play_all()
    bonus.assert_paid_once(0 if answers[0].status == 202 else 2)


def test_without_the_rounds_lock_both_are_accepted_and_only_the_events_key_stops_one(room_for_races, monkeypatch):
    monkeypatch.setattr(store, "_LOCK_OWN", store._LOCK_OWN.replace("FOR NO KEY UPDATE SKIP LOCKED", ""))
    _, answers = two_picks_at_once(monkeypatch)
    assert any(isinstance(answer, IntegrityError) for answer in answers)


@pytest.mark.parametrize("picked", [False, True])
def test_player_support_and_expiry_at_once_pay_a_bonus_once(picked):
    expired = clock.now() + timedelta(days=8)
    for _ in range(8):
        bonus = Bonus()
        if picked:
            bonus.pick(2)
            play_all()
        finish = partial(support.finish, round_id=UUID(bonus.id), staff="desk", reason="race", now=clock.now())
        results = at_once(lambda b=bonus: (b.pick(2), b.spins(100)), finish, partial(play_all, expired), play_all)
        assert not any(isinstance(result, Exception) for result in results), results
        play_all(expired + timedelta(minutes=1))
        pick, _ = results[0]
        assert pick.status in (200, 202) or (not picked and pick["code"] == "already_chosen")
        bonus.assert_paid_once(2 if pick.status < 400 else 0)
    assert command("audit")[0] == 0

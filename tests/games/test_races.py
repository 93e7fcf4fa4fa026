"""Each race has a twin that takes the guard away and sees the fault, which shows that the race is real."""

import threading
from functools import partial
from uuid import UUID

import psycopg
import pytest
from django.db import IntegrityError

from benchmarks.harness.betting import place_bet
from casino.core import clock, idempotency
from casino.core.refusals import InsufficientFunds, RoundOpen
from casino.core.sql import Statement
from casino.players import locking
from games.rounds import operations, seed_rotation
from games.rounds.bets import Bet
from games.rounds.models import RoundRow
from ledger import operations as ledger
from ledger.models import Kind, Transfer
from tests.support.constraints import without_unique
from tests.support.play import at_once, play_all, publish_bingo
from tests.support.processes import eventually

pytestmark = pytest.mark.usefixtures("room_for_races")


def remove_locks(monkeypatch):
    for module in (locking, ledger):
        monkeypatch.setattr(module, "_LOCK", module._LOCK.partition("FOR NO KEY UPDATE")[0])


def one_key_fifty_times(player):
    def send():
        # A bet that meets an open round is sent again once that is played, or that rule alone would hide the fault.
        while (answer := player.bet(key="once")).status == 409 and RoundRow.objects.count() == 1:
            play_all()
        return answer

    answers = at_once(*[send] * 50)
    return answers, RoundRow.objects.count(), Transfer.objects.filter(kind=Kind.STAKE).count()


def test_one_key_sent_fifty_times_at_once_makes_one_round_and_one_debit(player):
    answers, rounds, debits = one_key_fifty_times(player)
    assert {answer.status for answer in answers} <= {201, 202}
    assert len({answer["id"] for answer in answers}) == 1
    assert (rounds, debits) == (1, 1)
    assert player.get("seeds")["nonce"] == 1


def test_without_the_key_they_make_more(player, monkeypatch):
    monkeypatch.setattr(idempotency, "record_sql", lambda made: Statement("SELECT", then=list))
    _, rounds, debits = one_key_fifty_times(player)
    assert rounds == debits > 1


def test_one_credit_sent_fifty_times_at_once_pays_once(player, operator):
    def credit():
        path, body = f"operator/players/{player.id}/credits", {"amount": 5, "reason": "gift"}
        while (answer := operator.post(path, body, key="k")).status == 503:  # on slow cores, fifty can outwait a lock
            assert answer["code"] == "busy"
        return answer

    assert len({answer["id"] for answer in at_once(*[credit] * 50)}) == 1
    assert player.balance == 10_005


def test_the_daily_coins_claimed_at_once_are_given_once(player):
    statuses = sorted(answer.status for answer in at_once(*[partial(player.post, "wallet/daily-bonus")] * 10))
    assert statuses == [201] + [409] * 9
    assert player.balance == 12_500


def bet(player, game="bingo", stake=4000):
    return place_bet(Bet(player_id=UUID(player.id), game=game, bet={"stake": stake}, key=game), clock.now())


def bets_across_games(player, postgres):
    """Eight bets of 4,000 on a balance of 10,000, all under way before any can finish."""
    games = [publish_bingo(slug=f"bingo-{number}").game_id for number in range(8)]
    with psycopg.connect(postgres.url(postgres.SUPERUSER)) as blocker:
        blocker.execute("SELECT FROM seeds_currentpair FOR UPDATE")

        def unblock():
            try:
                eventually(lambda: blocker.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount >= len(games))
            finally:
                blocker.rollback()

        return at_once(*(partial(bet, player, game) for game in games), unblock)[:-1]


def staked():
    return sum(Transfer.objects.filter(kind=Kind.STAKE).values_list("amount", flat=True))


def test_bets_raced_across_games_never_overdraw(player, postgres):
    results = bets_across_games(player, postgres)
    assert sum(isinstance(result, InsufficientFunds) for result in results) == 6
    assert (staked(), player.balance, player.get("seeds")["nonce"]) == (8000, 2000, 2)


def test_without_the_lock_the_constraints_still_stop_them(player, postgres, monkeypatch):
    remove_locks(monkeypatch)
    assert sum(isinstance(result, IntegrityError) for result in bets_across_games(player, postgres)) == 7


def test_without_the_lock_and_the_constraints_they_overdraw(player, postgres, superuser, monkeypatch):
    remove_locks(monkeypatch)
    with (
        without_unique(superuser, "rounds_openround", "open_nonce_used_once"),
        without_unique(superuser, "ledger_transfer", "transfer_seq_unique"),
    ):
        bets_across_games(player, postgres)
        assert staked() == 32_000


def pause_before(monkeypatch, module, name, superuser):
    """Holds an operation before a step until its rival has finished, or is waiting for a lock."""
    reached, rival_done = threading.Event(), threading.Event()
    step = getattr(module, name)

    def paused(*arguments, **options):
        reached.set()
        while not (rival_done.wait(0.01) or superuser("SELECT FROM pg_locks WHERE NOT granted")):
            pass
        return step(*arguments, **options)

    def rival(call):
        reached.wait()
        try:
            return call()
        finally:
            rival_done.set()

    monkeypatch.setattr(module, name, paused)
    return lambda call: partial(rival, call)


def rotate(player):
    return seed_rotation.rotate_seeds(player_id=UUID(player.id), now=clock.now())


def race_rotation(player, first, monkeypatch, superuser):
    if first == "bet":
        rival = pause_before(monkeypatch, operations, "open_round", superuser)
        return at_once(partial(bet, player), rival(partial(rotate, player)))
    rival = pause_before(monkeypatch, seed_rotation, "replace_pair", superuser)
    return at_once(rival(partial(bet, player)), partial(rotate, player))


def seed_of_open_round(player):
    [round_] = player.get("rounds?open=true")["results"]
    return round_["fairness"]["server_seed"]


def test_a_rotation_behind_a_bet_is_refused(player, monkeypatch, superuser):
    _, rotation = race_rotation(player, "bet", monkeypatch, superuser)
    assert isinstance(rotation, RoundOpen)
    assert seed_of_open_round(player) is None


def test_a_bet_behind_a_rotation_takes_the_new_pair(player, monkeypatch, superuser):
    promised = player.get("seeds")["next_server_seed_hash"]
    round_, _ = race_rotation(player, "rotation", monkeypatch, superuser)
    assert (round_.opened.server_seed_hash, round_.opened.nonce) == (promised, 0)
    assert seed_of_open_round(player) is None


@pytest.mark.parametrize("first", ["bet", "rotation"])
def test_without_the_lock_an_open_rounds_seed_is_revealed(player, monkeypatch, superuser, first):
    remove_locks(monkeypatch)
    race_rotation(player, first, monkeypatch, superuser)
    assert seed_of_open_round(player) is not None

"""What the audit, exports and reports make of progressive jackpots."""

import json
from dataclasses import replace
from datetime import date
from uuid import UUID

import pytest
from django.db import transaction

from casino.core import clock
from casino.players.brands import book_of
from casino.players.models import Brand
from games.jackpots.models import Jackpot
from games.rounds.events import ProgressiveJackpotWon, RoundOpened, RoundSettled
from ledger import operations as ledger
from ledger.currencies import wallet_id_of
from ledger.models import Kind
from tests.support.audit import audit_what_is_new, findings, rewrite_events
from tests.support.brands import Operator
from tests.support.jackpots import MEGA, brand_with, count, played, player_winning_on
from tests.support.play import command
from verification.models import Watch
from verification.monitor.watches import assess
from verification.reports import REPORTS, Query


class History:
    """Two losing rounds at 1,000, a round at 100 that wins 25, and one more losing round."""

    def __init__(self, **fields):
        self.operator = Operator.of(**brand_with(MEGA, **fields))
        self.loser, self.winner = player_winning_on(self.operator, stake=1000), player_winning_on(self.operator, 0)
        self.rounds = [
            played(self.loser, 1000),
            played(self.loser, 1000),
            played(self.winner),
            played(self.loser, 1000),
        ]
        self.lost, self.won = self.rounds[0]["id"], self.rounds[2]["id"]
        count()


@pytest.fixture
def history(casino):
    return History()


def post(move):
    with transaction.atomic():
        ledger.post(ledger.lock([move.wallet]), [move], now=clock.now())


def test_a_second_payment_of_an_award_is_caught_at_once(history):
    assert audit_what_is_new() == set()
    post(ledger.Move(wallet_id_of(UUID(history.winner.id), "GC"), Kind.JACKPOT, 25, UUID(history.won), number=11))
    assert audit_what_is_new() == findings() == {("payout_mismatch", history.won)}


@pytest.mark.parametrize("move", [(Kind.POT_AWARD, -5), (Kind.POT_CONTRIBUTION, 5)])
def test_a_transfer_that_no_tally_made_unbalances_the_pot(history, move):
    post(ledger.Move(Jackpot.objects.get().pk, *move))
    assert findings() == {("jackpot_mismatch", None)}
    status, printed = command("rebuild")
    assert (status, "do not equal its awards and its pot" in printed) == (1, True)


def test_a_pots_row_is_rebuilt_from_its_transfers(history, superuser):
    superuser("UPDATE ledger_wallet SET balance = 999 WHERE id = %s", Jackpot.objects.get().pk)
    assert findings() == {("balance_mismatch", None), ("jackpot_mismatch", None)}
    assert command("rebuild")[0] == 0
    assert (Jackpot.objects.get().amount, findings()) == (18, set())


@pytest.mark.parametrize(
    ("tampering", "about"),
    [
        ("UPDATE jackpots_tally SET award = award + 1 WHERE seq = 1", "won"),
        ("UPDATE jackpots_tally SET stakes[1] = 500 WHERE seq = 1", "lost"),
        ("UPDATE jackpots_tally SET rounds = rounds[2:], stakes = stakes[2:] WHERE seq = 1", "lost"),
        ("UPDATE jackpots_tally SET winner = rounds[1] WHERE seq = 1", "lost"),
        ("UPDATE jackpots_tally SET contribution = 1 WHERE seq = 1", "lost"),
        ("DELETE FROM jackpots_tally WHERE seq = 1", "won"),
    ],
)
def test_a_changed_tally_is_caught_by_the_rounds_in_it(history, superuser, tampering, about):
    superuser(tampering)
    assert ("jackpot_mismatch", getattr(history, about)) in findings()


def test_a_tally_cannot_list_a_round_that_was_never_played(history, superuser):
    superuser(
        "UPDATE jackpots_tally SET rounds = rounds || %s, stakes = stakes || 0 WHERE seq = 2", ghost := UUID(int=9)
    )
    assert findings() == {("jackpot_mismatch", str(ghost))}


def test_an_export_proves_each_draw_and_a_checkpoint_signs_the_amount(history, superuser, tmp_path):
    def verify(player):
        (file := tmp_path / "rounds.json").write_text(json.dumps(player.get("rounds/export").body))
        return command("verify", str(file))

    history.winner.post("seeds/rotate"), history.loser.post("seeds/rotate"), command("checkpoint")
    assert history.winner.get("rounds/export")["rounds"][0]["jackpots"] == [{"slug": "mega", "amount": 25}]
    assert (verify(history.winner)[0], verify(history.loser)[0]) == (0, 0)

    def with_less(event):
        if isinstance(event, ProgressiveJackpotWon):
            return replace(event, amount=event.amount - 5)
        return replace(event, payout=event.payout - 5) if isinstance(event, RoundSettled) else event

    rewrite_events(superuser, history.won, with_less)
    assert "It is not what checkpoint 1 signed" in verify(history.winner)[1]

    def with_a_win_withheld(event):
        is_opening = isinstance(event, RoundOpened)
        return replace(event, jackpots=(type(event.jackpots[0])("mega", 75, 10, 2),)) if is_opening else event

    rewrite_events(superuser, history.lost, with_a_win_withheld)
    assert "its jackpots are not those that the seeds win" in verify(history.loser)[1]


@pytest.mark.parametrize(
    "time_zone", ["Etc/GMT+12", "Etc/GMT-14"]
)  # At any hour, one of them has another date than UTC.
def test_reports_and_the_monitor_keep_jackpots_apart_from_the_games(casino, time_zone):
    history = History(time_zone=time_zone)
    assert (audit_what_is_new(), command("checkpoint")[0], findings()) == (set(), 0, set())
    brand = Brand.objects.get(slug="acme")
    query, today = Query(date.min, date.max, book_of(brand)), clock.now().astimezone(brand.zone).date()
    by_games = sum(round_["outcome"]["payout"] for round_ in history.rounds)

    assert list(REPORTS["jackpots"].rows(query)) == [(today, 23, 10, 33, 25, 25, 8)]
    assert REPORTS["jackpots"].total(query) == ("Total", 23, 10, 33, 25, 25, "")
    assert [row[:5] for row in REPORTS["games"].rows(query)] == [(today, "bingo", 4, 3100, by_games)]
    [coins] = [
        dict(zip(REPORTS["coins"].columns(query.book), row, strict=True)) for row in REPORTS["coins"].rows(query)
    ]
    assert (coins["Jackpots"], coins["Held in wallets"]) == (25, history.loser.balance + history.winner.balance)

    [seen] = assess(Watch.objects.get()).returns
    assert seen.observed == pytest.approx(sum(each["outcome"]["payout"] / each["stake"] for each in history.rounds) / 4)

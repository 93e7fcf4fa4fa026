"""The server refuses an engine whose stake changes without a charge, and the audit reports the rounds of one."""

from dataclasses import replace
from datetime import timedelta
from fractions import Fraction

import pytest

from casino.core import clock
from games.engines.blackjack.events import DealerPeeked
from games.rounds.events import FurtherStakeTaken
from games.rounds.models import OpenRound
from games.sdk import Action, Offer, playing
from games.sdk.registry import installed
from tests.support.audit import audit_what_is_new, findings, rewrite_events
from tests.support.blackjack import DOUBLE, SEED, SPLIT, STAND, Blackjack
from tests.support.play import play_all
from tests.support.plugins import engine_changed
from verification.models import FindingRow

pytestmark = pytest.mark.usefixtures("casino")

SAME_ROUND = {
    "game": "blackjack",
    "rules_version": 1,
    "stake": 100,
    "server_seed": SEED,
    "client_seed": "cards",
    "nonce": 0,
}


def offers_at(cost):
    offers = installed().engines["blackjack"].offers
    return lambda state: [Offer(each.action_type, cost=cost if each.cost else 0) for each in offers(state)]


FAULTS = {
    "a free double": lambda: {"offers": offers_at(0)},
    "a cheap double": lambda: {"offers": offers_at(50)},
    "a dear double": lambda: {"offers": offers_at(150)},
    "no most_staked": lambda: {"most_staked": lambda rules: Fraction(1)},
    "too low a most_staked": lambda: {"most_staked": lambda rules: Fraction(3, 2)},
}


@pytest.mark.parametrize("fault", FAULTS)
def test_an_action_that_stakes_other_than_its_cost_is_refused(fault):
    game = Blackjack()
    with engine_changed("blackjack", **FAULTS[fault]()):
        assert game.send(0, DOUBLE).refusal == (409, "game_disabled")
        assert game.player.post("verify", SAME_ROUND | {"actions": [DOUBLE]}).refusal == (409, "game_disabled")
    lost = game.take(STAND)  # 16 against 19
    assert (lost["stake"], lost["payout"], game.entries) == (100, 0, [-100])


def test_a_draw_that_changes_the_stake_sets_its_round_aside():
    game, engine = Blackjack(), installed().engines["blackjack"]
    [double] = [each for each in engine.action_types if each.type == "double"]

    def doubling_as_it_draws(state, event):
        is_after_the_deal = state.cursor and not isinstance(event, Action)
        return engine.evolve(engine.evolve(state, double()) if is_after_the_deal else state, event)

    game.send(0, {"type": "hit"})
    with engine_changed("blackjack", evolve=doubling_as_it_draws):
        play_all()
    assert (OpenRound.objects.get().failures, game.entries) == (1, [-100])


def test_nothing_is_staked_for_an_absent_player():
    game = Blackjack()
    double = playing.read_action(installed().engines["blackjack"], DOUBLE)
    with engine_changed("blackjack", default_action=lambda state: double):
        play_all(clock.now() + timedelta(days=8))
    assert (OpenRound.objects.get().failures, game.entries) == (1, [-100])


def test_the_audit_reports_a_free_double_that_an_earlier_release_let_through(monkeypatch):
    game = Blackjack()
    with engine_changed("blackjack", offers=offers_at(0)):
        with monkeypatch.context() as earlier_release:
            earlier_release.setattr(playing, "require_stake", lambda *_, **__: None)
            assert (game.take(DOUBLE)["payout"], game.entries) == (400, [-100, 400])
        assert audit_what_is_new() == findings() == {("stake_mismatch", game.id)}
        assert game.round["outcome"]["payout"] == 400
    assert "the engine changed the stake with no charge" in FindingRow.objects.get().detail


def test_the_audit_reports_a_further_stake_that_was_rewritten(superuser):
    game = Blackjack()
    game.take(SPLIT, STAND, STAND)
    rewrite_events(
        superuser, game.id, lambda each: replace(each, amount=1) if type(each) is FurtherStakeTaken else each
    )
    assert ("stake_mismatch", game.id) in audit_what_is_new()
    assert FindingRow.objects.filter(detail__contains="not what its actions cost").exists()


def test_the_audit_reports_a_further_stake_that_the_ledger_lacks(superuser):
    game = Blackjack()
    game.take(SPLIT, STAND, STAND)
    superuser("DELETE FROM ledger_transfer WHERE number = 6")
    assert ("stake_mismatch", game.id) in findings()


def test_an_action_that_causes_several_events_is_charged_once_and_is_no_finding():
    game, engine = Blackjack(), installed().engines["blackjack"]
    with engine_changed(
        "blackjack",
        accept=lambda state, action: [*engine.accept(state, action), DealerPeeked()],
        evolve=lambda state, event: state if isinstance(event, DealerPeeked) else engine.evolve(state, event),
    ):
        assert (game.take(DOUBLE)["payout"], game.entries) == (400, [-100, -100, 400])
        assert audit_what_is_new() == findings() == set()

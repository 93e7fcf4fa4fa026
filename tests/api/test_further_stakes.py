"""Rounds that stake more than once, from our own ledger: the API, the checks, races, and all that reports a stake."""

import json
import threading
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from fractions import Fraction
from functools import partial
from uuid import UUID

import pytest
from django.db import IntegrityError, transaction
from django.utils.html import strip_tags

from casino.backoffice.grants import grantable_bets
from casino.core import clock
from casino.players.accounts import set_status
from casino.players.locking import lock_player
from casino.players.models import Brand
from games.engines.blackjack.events import HandStood, InsuranceTaken
from games.rounds import actions, store, support
from games.rounds.models import Grant, OpenRound
from games.sdk import Offer, Turn, ruleset
from games.sdk.registry import installed
from games.sdk.ruleset import InvalidRules
from ledger.models import Transfer
from tests.backoffice.test_admin import signed_in
from tests.support.api import Caller, new_operator
from tests.support.audit import audit_what_is_new, findings
from tests.support.blackjack import DOCUMENT, DOUBLE, SEED, SPLIT, STAND, Blackjack
from tests.support.brands import Operator
from tests.support.play import at_once, command, play_all
from tests.support.plugins import engine_changed
from verification import continuous_audit
from verification.models import GameDay

pytestmark = pytest.mark.usefixtures("casino")


def test_a_round_that_splits_and_doubles_is_charged_three_times_and_paid_once(tmp_path):
    game = Blackjack()
    player, before = game.player, game.player.balance + 100
    offers = game.round["next"]["actions"]
    assert {each["type"]: each.get("cost") for each in offers} == {
        "hit": None,
        "stand": None,
        "double": 100,
        "split": 100,
    }
    waiting = game.take(SPLIT, DOUBLE)
    assert (waiting["stake"], waiting["first_stake"], waiting["balance"]) == (300, 100, before - 300)
    assert (player.get("wallet")["in_play"], audit_what_is_new(), findings()) == (300, set(), set())

    settled = game.take(STAND)
    assert (settled["stake"], settled["first_stake"], settled["payout"]) == (300, 100, 600)
    assert (game.entries, player.balance) == ([-100, -100, -100, 600], before + 300)
    assert list(Transfer.objects.filter(round=game.id).order_by("seq").values_list("number", flat=True)) == [
        2,
        6,
        10,
        3,
    ]
    assert (audit_what_is_new(), findings(), command("rebuild", "--check")[0]) == (set(), set(), 0)
    assert list(GameDay.objects.values_list("rounds", "staked", "paid")) == [(1, 300, 600)]
    items = new_operator().get("operator/feed")["results"]
    [item] = [each["data"] for each in items if each["type"] == "round.settled"]
    assert (item["stake"], item["first_stake"], item["payout"]) == (300, 100, 600)
    page = strip_tags(signed_in("support").get(f"/admin/rounds/roundrow/{game.id}/").text)
    assert (page.count("Staked 100 coins more"), "300 in all, from a first stake of 100" in page) == (2, True)

    again = {"game": "blackjack", "rules_version": 1, "stake": 100, "actions": settled["actions"], "nonce": 0}
    verified = Caller().post("verify", again | {"server_seed": SEED, "client_seed": "cards"})
    assert (verified["stake"], verified["outcome"]) == (300, settled["outcome"])
    player.post("seeds/rotate")
    export, file = player.get("rounds/export").body, tmp_path / "rounds.json"
    for changes, status in (({}, 0), ({"stake": 100}, 1), ({"first_stake": 300}, 1)):
        file.write_text(json.dumps(export | {"rounds": [export["rounds"][0] | changes]}))
        assert command("verify", str(file))[0] == status
    assert (export["rounds"][0]["stake"], export["rounds"][0]["first_stake"]) == (300, 100)


def block(player):
    set_status(player_id=UUID(player.id), status="blocked", staff="tests", reason="", now=clock.now())


OBSTACLES = {
    "insufficient_funds": lambda player: Operator.with_key("acme").credit(player.id, 9801, "GC", route="debits"),
    "limit_reached": lambda player: player.put("limits/stake/day", {"amount": 199}),
    "self_excluded": lambda player: player.post("self-exclusion", {"days": 1}),
    "player_blocked": block,
}


@pytest.mark.parametrize("code", OBSTACLES)
def test_a_further_stake_is_refused_as_a_bet_is_and_the_free_actions_stay_open(code):
    game = Blackjack(Operator.of().player)
    OBSTACLES[code](game.player)
    before = game.round
    assert ([game.send(0, action).refusal[1] for action in (DOUBLE, SPLIT)], game.round) == ([code] * 2, before)
    lost = game.take(STAND)  # 16 against 19
    assert (lost["stake"], lost["payout"], game.entries) == (100, 0, [-100])


def test_further_stakes_count_towards_a_loss_limit_and_may_use_the_last_coin():
    game = Blackjack(partial(Operator.of().player, funds=300))
    game.player.put("limits/loss/day", {"amount": 300})
    assert game.take(SPLIT, DOUBLE)["balance"] == 0
    assert game.player.bet(10).refusal[1] == "limit_reached"


def test_only_a_session_in_the_rounds_currency_can_stake_more():
    operator = Operator.of()
    game = Blackjack(partial(operator.player, "SC"))
    operator.credit(game.player.id, 1000, "GC")
    game.player = operator.session(game.player.id, "GC")
    assert game.send(0, DOUBLE).refusal == (409, "wrong_state")
    assert (game.take(STAND)["payout"], operator.balances(game.player.id)) == (0, {"GC": 1000, "SC": 9900})


def test_a_repeat_is_not_charged_or_refused():
    game = Blackjack()
    game.take(SPLIT), game.player.post("self-exclusion", {"days": 1})
    assert (game.send(0, SPLIT).status, game.entries) == (200, [-100, -100])


def test_an_ended_session_takes_no_action():
    game = Blackjack()
    game.player.send("DELETE", "sessions/current")
    assert (game.send(0, DOUBLE).refusal, OpenRound.objects.get().stake) == ((401, "unauthenticated"), 100)


def test_a_session_that_ends_before_its_player_is_locked_stakes_nothing_more(superuser, monkeypatch):
    game, fold = Blackjack(), actions.fold
    monkeypatch.setattr(actions, "fold", lambda records: (superuser("DELETE FROM players_session"), fold(records))[1])
    assert (game.send(0, DOUBLE).refusal, OpenRound.objects.get().stake) == ((401, "unauthenticated"), 100)


def test_an_order_to_finish_takes_every_choice_even_when_no_draw_comes_between_them():
    game, engine = Blackjack(), installed().engines["blackjack"]

    def offering_insurance_after_a_stand(state, event):
        return replace(state, must_peek=True) if isinstance(event, HandStood) else engine.evolve(state, event)

    support.finish(round_id=UUID(game.id), staff="tests", reason="", now=clock.now())
    with engine_changed("blackjack", evolve=offering_insurance_after_a_stand):
        assert game.send(1, InsuranceTaken().document()).refusal == (409, "already_chosen")
    assert game.entries == [-100]


def test_a_round_that_is_ordered_to_finish_takes_no_further_stake_among_its_free_spins():
    game, engine = Blackjack(), installed().engines["blackjack"]

    def waiting_for_spins_after_a_stand(state, event):
        return replace(state, turn=Turn.SPINS) if isinstance(event, HandStood) else engine.evolve(state, event)

    support.finish(round_id=UUID(game.id), staff="tests", reason="", now=clock.now())
    with engine_changed(
        "blackjack",
        evolve=waiting_for_spins_after_a_stand,
        offers=lambda state: [Offer(InsuranceTaken, cost=50)],
        accept=lambda state, action: [action],
    ):
        refused = game.send(1, InsuranceTaken().document())
    assert (refused.refusal, "no further stake" in refused["detail"]) == ((409, "wrong_state"), True)


def test_rules_under_which_a_round_could_stake_more_than_can_be_counted_are_refused():
    with engine_changed("blackjack", most_staked=lambda rules: Fraction(2**53)), pytest.raises(InvalidRules) as refused:
        ruleset.check(DOCUMENT)
    assert "A round could stake" in str(refused.value)


def race(monkeypatch, *sent):
    """Each request waits, having read the round, for the other to have read it too, if the other can."""
    game, both_have_read, fold = Blackjack(), threading.Barrier(2), actions.fold

    def fold_then_wait(records):
        with suppress(threading.BrokenBarrierError):
            both_have_read.wait(0.5)
        return fold(records)

    monkeypatch.setattr(actions, "fold", fold_then_wait)
    return game, at_once(*(partial(game.send, 0, action) for action in sent))


@pytest.mark.parametrize(("other", "statuses"), [(SPLIT, [202, 202]), (DOUBLE, [202, 409])])
def test_racing_actions_are_charged_once(room_for_races, monkeypatch, other, statuses):
    game, answers = race(monkeypatch, SPLIT, other)
    assert (sorted(answer.status for answer in answers), game.entries) == (statuses, [-100, -100])


def test_without_the_rounds_lock_only_the_database_stops_a_second_charge(room_for_races, monkeypatch):
    monkeypatch.setattr(store, "_LOCK_OWN", store._LOCK_OWN.replace("FOR NO KEY UPDATE SKIP LOCKED", ""))
    monkeypatch.setattr(
        actions, "FactsQuery", lambda bets, now, query=actions.FactsQuery, **_: query(bets, now, skip_busy=False)
    )
    game, answers = race(monkeypatch, SPLIT, SPLIT)
    assert (any(isinstance(answer, IntegrityError) for answer in answers), game.entries) == (True, [-100, -100])


def test_a_further_stake_waits_a_moment_for_a_locked_player_and_is_then_busy(monkeypatch):
    monkeypatch.setattr("casino.api.realtime.retries.LOCK_TIMEOUT_SECONDS", 0.05)
    game = Blackjack()
    with transaction.atomic():
        lock_player(UUID(game.player.id))
        assert game.send(0, DOUBLE).refusal == (503, "busy")
    assert game.send(0, DOUBLE).status == 202


def test_an_expired_round_is_finished_with_no_further_stake():
    game = Blackjack()
    game.take(SPLIT), play_all(clock.now() + timedelta(days=8))
    assert (game.round["finished_by"], game.entries, findings()) == ("expiry", [-100, -100, 400], set())


@pytest.mark.parametrize("is_guarded", [True, False])
def test_a_stake_that_commits_between_the_audits_reads_is_no_finding(monkeypatch, is_guarded):
    game, transfers_of = Blackjack(), continuous_audit.transfers_of
    monkeypatch.setattr(continuous_audit, "transfers_of", lambda *of: (game.send(0, SPLIT), transfers_of(*of))[1])
    if not is_guarded:
        monkeypatch.setattr(continuous_audit, "_has_staked_more", lambda _: False)
    assert audit_what_is_new() == (set() if is_guarded else {("stake_mismatch", game.id)})


def test_free_rounds_are_neither_granted_nor_played_on_a_game_that_can_stake_more():
    operator = Operator.of()
    player = operator.player()
    refused = operator.grant(player.id, game="blackjack")
    assert (refused.refusal, "can stake more" in refused["detail"]) == ((400, "invalid"), True)
    assert grantable_bets(Brand.objects.get(slug="acme")).keys() & {"bingo", "blackjack"} == {"bingo"}
    grant_id = operator.grant(player.id)["id"]
    Grant.objects.update(game="blackjack")  # as if the game's rules had allowed no further stake at the time
    assert player.post("rounds", {"game": "blackjack", "free_rounds": grant_id}).refusal == (409, "no_free_rounds")

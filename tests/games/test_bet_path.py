"""The parts of a bet's path, each on its own: checks, funding sources, entries, upcasting and the worker's claim."""

import json
from datetime import timedelta
from uuid import UUID, uuid4

import msgspec
import pytest
from django.db import transaction
from msgspec.structs import replace

from casino.core import clock
from casino.core.refusals import InsufficientFunds, PlayerBlocked, RoundOpen, WalletUnavailable
from casino.core.sql import send
from games.rounds import funding, runner, store
from games.rounds.bets import Bet, NothingToDebit
from games.rounds.checks import check_bet
from games.rounds.events import Record, RoundOpened, SpinJoined
from games.rounds.facts import FactsQuery
from games.rounds.operations import begin_debits
from games.rounds.state import Entry, fold
from ledger.models import ENTRY_NUMBERS, Kind, Transfer
from tests.support.api import new_player
from tests.support.play import play_all, play_rounds, vector_player
from tests.support.slots import Bonus
from tests.support.vectors import vector
from verification.replay import fold_if_faultless
from verification.rounds import SIDES

PLAYER, GRANT = uuid4(), uuid4()
VERSION_1 = {
    "player": str(PLAYER),
    "game": "bingo",
    "rules_version": 1,
    "rules_hash": "a" * 64,
    "bet": {"stake": 100},
    "stake": 100,
    "server_seed_hash": "b" * 64,
    "client_seed": "mine",
    "nonce": 7,
    "table_spin": None,
    "table_seq": None,
}
VERSION_2 = VERSION_1 | {"currency": "SC", "free_rounds": str(GRANT), "external": True}
VERSION_3 = VERSION_2 | {"beacon": {"chain": "c" * 64, "round": 9, "betting_ends_at": "2026-01-02T03:04:05Z"}}
IN_COINS = {"currency": "COIN", "free_rounds": None, "external": False, "beacon": None}


def stored(kind, version, data):
    return Record(uuid4(), 1, kind, version, json.dumps(data), "player", clock.now(), "")


@pytest.mark.parametrize(
    ("event_type", "version", "data", "read_as"),
    [
        (RoundOpened, 1, VERSION_1, VERSION_1 | IN_COINS),
        (RoundOpened, 1, VERSION_3, VERSION_1 | IN_COINS),  # fields that version 1 never had mean nothing in it
        (RoundOpened, 2, VERSION_2, VERSION_2 | {"beacon": None}),
        (RoundOpened, 3, VERSION_3, VERSION_3),
        (SpinJoined, 1, {"client_seed": "ours"}, {"client_seed": "ours", "signature": None}),
        (SpinJoined, 2, {"client_seed": "ours", "signature": "ab"}, {"client_seed": "ours", "signature": "ab"}),
    ],
)
def test_each_released_version_of_an_event_is_read_as_the_newest(event_type, version, data, read_as):
    event = stored(event_type.__name__, version, data).event()
    assert (type(event), msgspec.to_builtins(event)) == (event_type, read_as)


@pytest.mark.parametrize(("version", "data"), [(1, []), (1, VERSION_1 | {"stake": "100"}), (2, VERSION_1)])
def test_a_damaged_event_of_an_older_version_does_not_decode(version, data):
    with pytest.raises(msgspec.DecodeError):
        stored("RoundOpened", version, data).event()


def history_of(round_id):
    return store.histories([UUID(round_id)])[UUID(round_id)]


def test_a_round_that_was_opened_in_version_1_replays(casino):
    first, *rest = history_of(play_rounds(vector_player(), 3)[2])
    data = {name: value for name, value in json.loads(first.data).items() if name in VERSION_1}
    records = [replace(first, version=1, data=json.dumps(data)), *rest]
    summary = fold_if_faultless(records, vector("bingo")["server_seed"]).summary
    assert (summary.payout, summary.currency, summary.external) == (150, "COIN", False)


def test_a_rounds_events_cause_its_entries_and_those_are_posted_under_their_numbers(casino):
    round_id = play_rounds(vector_player(), 3)[2]
    round_ = fold(history_of(round_id))
    assert round_.entries == (Entry(Kind.STAKE, 1, 100, seq=1), Entry(Kind.PAYOUT, 1, 150, seq=4))
    assert list(funding.moves_for(round_)) == []  # since every event is saved already
    posted = Transfer.objects.filter(round=round_id).order_by("number").values_list("number", "kind", "amount")
    assert list(posted) == [(2, "stake", 100), (3, "payout", 150)]


@pytest.mark.parametrize(
    ("is_free", "is_external", "moves"),
    [
        (False, False, [(2, "stake", -100), (3, "payout", 150)]),
        (True, False, [(3, "free_payout", 150)]),
        (False, True, [(1, "from_operator", 100), (2, "stake", -100), (3, "payout", 150)]),
        (True, True, [(3, "free_payout", 150)]),
    ],
)
def test_each_funding_source_turns_the_same_entries_into_its_own_transfers(casino, is_free, is_external, moves):
    records = history_of(play_rounds(vector_player(), 3)[2])
    round_ = fold(records)
    summary = replace(round_.summary, free_rounds=GRANT if is_free else None, external=is_external)
    unsaved = replace(round_, summary=summary, unsaved=tuple(records))
    assert [(move.number, move.kind, move.change) for move in funding.moves_for(unsaved)] == moves


def bet_of(player, **fields):
    return Bet(player_id=UUID(player.id), key="k", game="bingo", bet={"stake": 100}, **fields)


def test_the_checks_decide_from_the_facts_alone_and_give_every_reason(player):
    query = FactsQuery([bet := bet_of(player)], clock.now(), skip_busy=False)
    with transaction.atomic():
        send(*query.statements)
    facts = query.result()[bet]
    assert check_bet(bet, facts).cost == 100
    worse = replace(
        facts,
        account=replace(facts.account, status="blocked"),
        open_round=uuid4(),
        wallets={bet.wallet_id: replace(facts.wallets[bet.wallet_id], balance=99)},
    )
    assert list(map(type, check_bet(bet, worse))) == [PlayerBlocked, RoundOpen, InsufficientFunds]
    without_a_token = replace(facts, account=replace(facts.account, has_wallet=True))
    assert list(map(type, check_bet(bet, without_a_token))) == [WalletUnavailable]


def test_no_debit_is_begun_in_a_brand_without_a_wallet_of_its_own(player):
    assert list(map(type, begin_debits([bet_of(player, wallet_token="t")], clock.now()))) == [NothingToDebit]


def test_a_worker_plays_only_the_rounds_that_it_is_given_and_each_only_once(casino):
    named, other = (UUID(new_player().bet()["id"]) for _ in range(2))
    a_moment_early = clock.now() - timedelta(seconds=1)  # as on a worker whose clock is behind the web process's
    assert [runner.play_rounds([named, uuid4()], now=a_moment_early) for _ in range(2)] == [1, 0]
    statuses = {key: summary.status for key, summary in store.summaries([named, other]).items()}
    assert statuses == {named: "settled", other: "pending"}


def test_a_doubled_task_does_not_take_a_waiting_players_turn(casino):
    bonus = Bonus()
    play_all()
    assert runner.play_rounds([UUID(bonus.id)], now=clock.now()) == 0
    assert fold(history_of(bonus.id)).summary.status == "awaiting_pick"


def test_the_audit_compares_every_kind_of_transfer_that_a_round_can_have():
    assert SIDES.keys() == ENTRY_NUMBERS.keys()

"""A table's hash chains: their arithmetic, how they begin and end, and what the audit makes of a broken one."""

import hashlib

import psycopg
import pytest

from casino.core import clock
from games.seeds.models import Commitment
from games.tables.hash_chains import ChainStart, ChainWalker, make_links, seed_at
from games.tables.models import HashChain, Spin
from games.tables.operations import stop_beacon
from tests.support.api import Caller
from tests.support.audit import findings
from tests.support.beacons import Relay
from tests.support.crash import VECTOR, CrashTable
from tests.support.play import command
from tests.support.tables import GAME, LiveTable, TableBeforeHashChains


def whole_chain(last_seed, length):
    seeds = [last_seed]
    while len(seeds) < length:
        seeds.append(hashlib.sha256(seeds[-1].encode()).hexdigest())
    return seeds[::-1]


def chains(game=GAME):
    listed = Caller().everything(f"tables/{game}/hash-chains?limit=1")
    return [(each["first_spin"], each["last_spin"], each["ending"], each["ended_early"]) for each in listed]


def next_spin(table):
    table.run_to("settled")
    return table.end_phase()


@pytest.mark.parametrize("length", [1, 1000, 1001, 2500])
def test_the_links_give_every_seed_of_the_chain(length):
    expected, links = whole_chain("a" * 64, length), make_links("a" * 64, length)
    places = {0, length // 2, length - 1, *range(length - 1, 0, -999)}
    assert {place: seed_at(links, length, place) for place in places} == {place: expected[place] for place in places}


def test_a_walker_finds_commitments_in_any_order_and_refuses_any_other():
    seeds, walker = whole_chain("b" * 64, 50), ChainWalker()
    start = ChainStart(10, seeds[0])
    assert all(walker.is_in_chain(start, 10 + place, seeds[place]) for place in (30, 5, 49, 0, 30))
    wrong = [(41, seeds[30]), (40, "c" * 64), (9, hashlib.sha256(seeds[0].encode()).hexdigest()), (10**15, seeds[1])]
    assert not any(walker.is_in_chain(start, *each) for each in wrong)


def test_a_table_plays_the_vectors_chain_and_then_begins_another(casino):
    table, start = CrashTable(), {"first_spin": 1, "commitment": VECTOR["chain_commitment"]}
    committed = start["commitment"]
    for spin in VECTOR["spins"]:
        assert (table.shown["fairness"]["server_seed_hash"], table.shown["fairness"]["hash_chain"]) == (
            committed,
            start,
        )
        table.launch()
        settled = table.land()
        assert (settled["fairness"]["server_seed"], settled["outcome"]["crash100"]) == (
            spin["server_seed"],
            spin["crash100"],
        )
        assert (settled["fairness"]["client_seed"], settled["fairness"]["nonce"]) == (start["commitment"], spin["spin"])
        committed = spin["server_seed"]
        table.end_phase()
    assert table.shown["fairness"]["hash_chain"] == {"first_spin": 6, "commitment": table.row.pk}
    assert (chains("crash"), findings()) == ([(6, None, None, False), (1, 5, "used_up", True)], set())


def test_the_database_holds_no_seed_of_a_spin_that_is_still_to_come(casino):
    CrashTable()
    assert not Commitment.objects.filter(hash__in=[spin["server_seed"] for spin in VECTOR["spins"]]).exists()


def test_retiring_seeds_ends_the_chain(casino):
    table = LiveTable()
    command("seeds", "retire")
    assert next_spin(table)["fairness"]["server_seed_hash"] != table.seeds.server_seed
    assert (chains(), findings()) == ([(2, None, None, False), (1, 1, "seeds_retired", True)], set())


def test_turning_a_beacon_on_or_off_ends_the_chain_but_another_relay_does_not(casino):
    table = LiveTable()
    stop_beacon(slug=GAME, staff="tests", reason="", now=clock.now())
    assert chains() == [(1, None, None, False)]
    with Relay() as relay, Relay() as other:
        relay.serve(GAME)
        assert next_spin(table)["fairness"]["beacon"]
        other.serve(GAME)
        assert chains() == [(2, None, None, False), (1, 1, "beacon_changed", True)]
    stop_beacon(slug=GAME, staff="tests", reason="", now=clock.now())
    assert chains()[0] == (2, 2, "beacon_changed", True)


def test_a_chain_goes_on_after_its_seeds_are_encrypted_again(casino, settings):
    table, [old] = LiveTable(), settings.SEED_KEYS
    settings.SEED_KEYS = ["n" * 64, old]
    command("seeds", "reencrypt")
    settings.SEED_KEYS = ["n" * 64]
    assert next_spin(table)["fairness"]["server_seed_hash"] == table.seeds.server_seed


def test_a_spin_that_was_taking_bets_during_the_upgrade_keeps_its_first_bettors(player):
    table = TableBeforeHashChains([player])
    round_id, path = table.bet(player)["id"], f"tables/{GAME}/spins/1/first-bettors"
    assert player.get(path).refusal == (409, "wrong_state")
    assert next_spin(table)["fairness"]["hash_chain"]["first_spin"] == 2
    fairness = player.get(f"rounds/{round_id}")["fairness"]
    assert (fairness["client_seed"], fairness["hash_chain"]) == (table.seeds.client_seed, None)
    assert ([each["digest"] for each in player.get(path)["results"]], findings()) == ([fairness["client_seed"]], set())


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM tables_hashchain",
        "UPDATE tables_hashchain SET first_spin = 2",
        "UPDATE tables_hashchain SET ending = 'used_up'; UPDATE tables_hashchain SET ending = NULL",
        "UPDATE tables_spin SET hash_chain_id = NULL",
    ],
)
def test_a_chain_can_only_end(casino, postgres, change):
    LiveTable()
    with psycopg.connect(postgres.url("casino_owner")) as owner, pytest.raises(psycopg.Error, match="is history"):
        owner.execute(change)
    assert (HashChain.objects.get().ending, Spin.objects.get().hash_chain_id is None) == (None, False)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("UPDATE tables_spin SET hash_chain_id = NULL WHERE number = 2", "its hash chain is missing"),
        ("DELETE FROM tables_hashchain", "its hash chain is missing"),
        ("UPDATE tables_hashchain SET first_spin = 2", "not that of the hash chain which it begins"),
        ("UPDATE tables_spin SET server_seed = 'other' WHERE number = 1", "not the seed of the spin before it"),
    ],
)
def test_the_audit_names_a_broken_link(casino, superuser, change, cause):
    next_spin(LiveTable())
    superuser(change)
    status, printed = command("audit")
    assert (status, cause in printed) == (1, True), printed

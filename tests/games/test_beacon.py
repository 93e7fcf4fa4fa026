import threading
from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import DatabaseError, transaction

from casino.core import clock
from games.tables import relays
from games.tables.drand import QUICKNET, randomness_of
from games.tables.models import Spin, Table
from games.tables.operations import stop_beacon
from tests.backoffice.test_admin import signed_in
from tests.support.audit import findings
from tests.support.beacons import BETS, GAME, RECORDED, PastSpin, Relay
from tests.support.tables import LiveTable
from tests.support.vectors import vector
from verification import spins
from verification.models import FindingRow

BEACON, BEFORE = RECORDED[PastSpin.ROUND], RECORDED[PastSpin.ROUND - 1]
PAGE = f"/admin/tables/table/{GAME}/"


@pytest.fixture
def relay(casino):
    with Relay() as started:
        started.serve()
        yield started


def test_quicknets_hash_and_recorded_beacons_check_out():
    assert QUICKNET.hash == vector("drand-quicknet")["chain_hash"]
    for number, beacon in RECORDED.items():
        signature = beacon["signature"]
        assert (QUICKNET.has_signed(number, signature), randomness_of(signature)) == (True, beacon["randomness"])
        others = (signature.upper(), f"{signature} ", signature[:-2], "c" + "0" * 95, "zz")
        assert not any(
            [QUICKNET.has_signed(number + 1, signature), *(QUICKNET.has_signed(number, each) for each in others)]
        )


@pytest.mark.parametrize(("before", "number"), [(2, 1000), (4.999999, 1000), (1.999999, 1001), (5, 999)])
def test_a_spin_takes_the_first_round_due_two_seconds_after_betting(before, number):
    assert QUICKNET.round_after(QUICKNET.due_at(1000) - timedelta(seconds=before)) == number
    assert QUICKNET.due_at(1000).timestamp() == 1692803367 + 999 * 3


def test_a_spin_commits_to_its_beacon_and_draws_on_nothing_else(relay, player, superuser):
    spin = PastSpin(superuser, [player])
    committed = {"chain": QUICKNET.hash, "round": spin.ROUND, "signature": None}
    path = f"rounds/{spin.rounds[0]}"
    assert player.get(f"tables/{GAME}")["fairness"]["beacon"] == player.get(path)["fairness"]["beacon"] == committed
    stop_beacon(slug=GAME, staff="tests", reason="", now=clock.now())  # too late for this spin
    spin.finish()
    round_ = player.get(path)
    assert round_["fairness"]["beacon"] == committed | {"signature": BEACON["signature"]}
    assert round_["fairness"] == player.get(f"tables/{GAME}/spins/1")["fairness"]
    assert round_["fairness"]["client_seed"] == BEACON["randomness"]
    asked = {"game": GAME, "rules_version": 1, "bets": BETS, **round_["fairness"]}
    assert player.post("verify", asked)["outcome"] == round_["outcome"]
    assert player.post("verify", asked | {"beacon": asked["beacon"] | {"round": 5}}).refusal == (400, "invalid")
    for odd in ([None], "x", {"round": 5}):
        assert player.post("verify", asked | {"beacon": odd}).refusal == (400, "invalid")
    assert "At chain: This field is required" in player.post("verify", asked | {"beacon": {"round": 5}})["detail"]
    spin.turn(5)
    assert (player.get(f"tables/{GAME}/spins/2")["fairness"]["beacon"], findings()) == (None, set())


def test_other_tables_have_no_beacon(player):
    table = LiveTable("1")
    assert (table.bet(player)["fairness"]["beacon"], table.shown["fairness"]["beacon"]) == (None, None)


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (None, "It answered 404"),
        (BEFORE, "another round"),
        (BEFORE | {"round": PastSpin.ROUND}, "not the chain&#x27;s"),
        (BEACON | {"signature": "<b>"}, "not the chain&#x27;s"),
        (b"[" * 5000, "not a drand relay"),
    ],
    ids=["late", "repeated", "relabelled", "forged", "rubbish"],
)
def test_a_bad_beacon_stops_the_spin_tells_staff_and_loses_no_bet(relay, player, superuser, monkeypatch, answer, told):
    monkeypatch.setattr(relays, "PAUSE_SECONDS", 0)
    relay.answer, spin, staff = (lambda _: answer), PastSpin(superuser, [player]), signed_in("operator")
    spin.turn(20), spin.turn(3600)
    assert (spin.row.phase, spin.row.client_seed) == ("betting", None)
    assert player.bet(None, GAME, bets=BETS, table_spin=1).refusal == (409, "betting_closed")
    assert player.get(f"rounds/{spin.rounds[0]}")["status"] == "awaiting_table"
    spins.report_late_beacons(clock.now())
    page = staff.get(PAGE).text
    assert ("waiting for its beacon" in page, told in page, FindingRow.objects.get().code) == (
        True,
        True,
        "beacon_late",
    )
    with Relay() as another:
        staff.post(
            f"{PAGE}beacon/",
            {"relay_urls": f"{another.url}/{QUICKNET.hash}/", "chain": QUICKNET.hash, "reason": "Down"},
        )
        spin.finish()
    round_ = player.get(f"rounds/{spin.rounds[0]}")
    assert (round_["fairness"]["client_seed"], player.balance) == (BEACON["randomness"], 9970 + round_["payout"])
    assert "<dd>Good</dd>" in staff.get(PAGE).text


def test_one_good_relay_is_enough_beside_one_that_hangs_and_one_that_lies(player, superuser, monkeypatch):
    monkeypatch.setattr(relays, "TIMEOUT_SECONDS", 600)  # so the spin could never finish by waiting for the first
    with Relay() as hanging, Relay() as lying, Relay() as good:
        good.serve(after=[hanging, lying])
        released = threading.Event()
        hanging.answer = lambda _: released.wait() and BEACON
        lying.answer = lambda _: BEFORE | {"round": PastSpin.ROUND}
        try:
            (spin := PastSpin(superuser, [player])).finish()
        finally:
            released.set()
    assert (spin.row.client_seed, Table.objects.get(pk=GAME).relay_error) == (BEACON["randomness"], "")


def test_when_every_relay_fails_each_is_named_and_any_can_end_the_wait(player, superuser, monkeypatch):
    monkeypatch.setattr(relays, "PAUSE_SECONDS", 0)
    with Relay() as late, Relay() as stale:
        stale.serve(after=[late])
        late.answer, stale.answer = (lambda _: None), (lambda _: BEFORE)
        (spin := PastSpin(superuser, [player])).turn(20)
        assert Table.objects.get(pk=GAME).relay_error == (
            f"{late.url}: It answered 404. {stale.url}: It gave the beacon of another round."
        )
        stale.answer = lambda _: BEACON
        spin.finish()
    assert spin.row.client_seed == BEACON["randomness"]


def test_the_admin_saves_several_relays_only_if_each_serves_the_chain(casino):
    staff = signed_in("operator")

    def save(*urls):
        form = {"relay_urls": "\r\n".join(urls), "chain": QUICKNET.hash, "reason": "More relays"}
        return staff.post(f"{PAGE}beacon/", form, follow=True).text, Table.objects.get(pk=GAME).relay_urls

    with Relay() as first, Relay() as second, Relay(secret=7) as of_another_chain:
        page, saved = save(first.url, of_another_chain.url)
        assert (f"{of_another_chain.url}: It answered 404" in page, saved) == (True, [])
        page, saved = save(*(f"{first.url}/{number}" for number in range(6)))
        assert ("at most 5 relays" in page, saved) == (True, [])
        page, saved = save(f" {first.url}/ ", "", f"{second.url}/{QUICKNET.hash}", first.url)
        assert (f"{first.url}\n{second.url}</textarea>" in page, saved) == (True, [first.url, second.url])


def test_a_relay_cannot_pass_other_parameters_off_as_quicknets():
    with Relay() as relay:
        shifted = {"public_key": QUICKNET.public_key + QUICKNET.group_hash[:2], "group_hash": QUICKNET.group_hash[2:]}
        relay.chain = replace(QUICKNET, **shifted)
        assert relay.chain.hash == QUICKNET.hash
        with pytest.raises(relays.RelayFault):
            relays.chain_at([relay.url], QUICKNET.hash)


def test_the_admin_refuses_a_relay_that_does_not_have_the_chain(casino):
    staff = signed_in("operator")
    with Relay(secret=7) as relay:
        for url, cause in (
            (relay.url, "It answered 404"),
            ("ftp://x", "http or https"),
            (f"{relay.url}?a", "no query"),
        ):
            form = {"relay_urls": url, "chain": QUICKNET.hash, "reason": "On"}
            assert cause in staff.post(f"{PAGE}beacon/", form, follow=True).text
        assert not Table.objects.get(pk=GAME).chain
        form |= {"relay_urls": relay.url, "chain": relay.chain.hash.upper()}
        assert "This chain is not quicknet" in staff.post(f"{PAGE}beacon/", form, follow=True).text


@pytest.mark.parametrize(
    "change",
    [{"beacon_round": 5}, {"chain": None}, {"betting_ends_at": None}, {"phase": "spinning", "client_seed": "x"}],
)
def test_the_database_holds_a_spin_to_its_beacon(relay, superuser, change):
    PastSpin(superuser, [])
    with pytest.raises(DatabaseError, match="history"), transaction.atomic():
        Spin.objects.update(**change)

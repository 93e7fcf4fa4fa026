"""The beacon and the board wheel, in a browser and with real workers."""

import json
from itertools import count, pairwise
from unittest.mock import patch
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from casino.core import clock
from games.rounds import live_bets
from games.sdk.stream import Seeds
from games.tables import relays
from games.tables.drand import QUICKNET, randomness_of
from games.tables.models import Spin, Table
from games.tables.operations import set_open
from tests.support.api import new_player
from tests.support.beacons import GAME, RECORDED, PastSpin, Relay
from tests.support.browser import enter, go_to
from tests.support.play import command
from tests.support.processes import eventually
from tests.support.slots import shipped
from tests.support.tables import TableBeforeHashChains, outcome_of

pytestmark = pytest.mark.slow


def test_its_own_pairing_takes_quicknets_beacons_and_nothing_else(page, server):
    page.goto(f"{server}/play/")
    script = """async ([key, round, signature]) => {
        const { bytesOf, hash, isSigned } = await import("/static/client/fairness/bls.js");
        const message = await hash(bytesOf(round.toString(16).padStart(16, "0")));
        return isSigned(key, message, "BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_", signature);
    }"""
    key, signature = QUICKNET.public_key, RECORDED[123]["signature"]
    assert all(page.evaluate(script, [key, number, each["signature"]]) for number, each in RECORDED.items())
    for secret in (2, 3, 5):  # keys of both signs
        with Relay(secret) as relay:
            assert page.evaluate(script, [relay.chain.public_key, secret, relay.signature(secret)])
    negated, outside_the_group, at_infinity = f"9{signature[1:]}", "8" + "0" * 95, "c" + "0" * 95
    for wrong in (RECORDED[121]["signature"], negated, outside_the_group, at_infinity, signature.upper(), "f" * 96):
        assert not page.evaluate(script, [key, 123, wrong])


@pytest.mark.parametrize("cheat", [None, "forged", "own chain"])
def test_the_fairness_page_checks_a_spins_beacon(server, page, player, superuser, monkeypatch, cheat):
    with Relay(7 if cheat == "own chain" else None) as relay:
        relay.serve()
        if cheat == "forged":
            monkeypatch.setattr(relays, "signature_of", lambda *_: RECORDED[123]["signature"])
        (spin := PastSpin(superuser, [player])).finish()
    enter(page, f"{server}/play/", player, f"fairness/{spin.rounds[0]}")
    expect(page.get_by_text(f"This round is {'wrong' if cheat else 'right'}")).to_be_visible(timeout=20_000)
    said = {
        None: "✓ Beacon 32285086 has",
        "forged": "Not so: Beacon 32285086 has",
        "own chain": "Not so: Its beacon is",
    }
    expect(page.get_by_text(said[cheat])).to_be_visible()
    go_to(page, f"{server}/play/", "fairness")
    page.get_by_label("JSON").fill(json.dumps(player.get(f"rounds/{spin.rounds[0]}").body | {"table_spin": None}))
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.get_by_text("Not so: Its nonce is the number of its spin")).to_be_visible()


def test_the_fairness_page_says_whose_seeds_made_a_spin_that_has_no_hash_chain(server, page):
    first, *_, last = players = [new_player() for _ in range(4)]
    table = TableBeforeHashChains(players)
    rounds = [table.bet(player, {"1": 10})["id"] for player in players]
    table.run_to("settled")
    page.add_locator_handler(page.get_by_role("button", name="Switch account"), lambda button: button.click())
    for player, round_id, said in (
        (first, rounds[0], "✓ Your own seed is among"),
        (last, rounds[3], "✓ Three bets came"),
    ):
        enter(page, f"{server}/play/", player, f"fairness/{round_id}")
        expect(page.get_by_text(said)).to_be_visible()


def test_the_fairness_page_notices_a_first_bettor_who_was_left_out(server, page):
    table, last = TableBeforeHashChains(), new_player()
    round_id = table.bet(last, {"1": 10})["id"]
    table.bet(new_player(), {"1": 10})
    with patch.object(
        live_bets,
        "first_bets",
        lambda spin: list(live_bets.bets_on(spin).exclude(id=round_id).values_list("id", flat=True)),
    ):
        table.run_to("settled")
    enter(page, f"{server}/play/", last, f"fairness/{round_id}")
    expect(page.locator(".checks .error", has_text="client seed is made of")).to_be_visible()


def test_the_fairness_page_warns_of_a_beacon_that_was_public_before_the_bet(server, page, player, superuser):
    with Relay() as relay:
        relay.serve()
        spin = PastSpin(superuser, [])
        superuser("UPDATE tables_spin SET ends_at = now() + interval '1 minute'")
        enter(page, f"{server}/play/", player, f"table/{GAME}")
        page.locator(".spots button").first.click()
        page.get_by_role("button", name="Place bet").click()
        expect(page.get_by_text("is on spin 1")).to_be_visible()
        superuser("UPDATE tables_spin SET ends_at = betting_ends_at")
        spin.now = clock.now()
        spin.finish()
    go_to(page, f"{server}/play/", f"fairness/{player.get('rounds')['results'][0]['id']}")
    expect(page.get_by_text("the beacon was already public when this browser first saw")).to_be_visible(timeout=20_000)


def test_real_workers_wait_for_a_relay_and_a_player_sees_the_spin_go_on(server, page, player, processes, settings):
    with Relay(secret=11, prompt=True) as relay:
        relay.serve()
        Table.objects.update(is_open=False, betting_seconds=9, spinning_seconds=1, settled_seconds=600)
        relay.answer, honest = (lambda _: None), relay.answer
        processes.worker(), processes.worker(), processes.start("beat")
        enter(page, f"{server}/play/", player)
        set_open(slug=GAME, is_open=True, staff="tests", reason="", now=clock.now())
        eventually(Spin.objects.exists)
        go_to(page, f"{server}/play/", f"table/{GAME}")
        page.locator(".spots button").first.click()
        page.get_by_role("button", name="Place bet").click()
        expect(page.get_by_text("Waiting for the public beacon")).to_be_visible(timeout=20_000)
        eventually(lambda: Table.objects.get(pk=GAME).relay_error)
        relay.answer = honest
        expect(page.get_by_role("link", name="Check this round")).to_be_visible(timeout=20_000)
        fairness = player.get("rounds")["results"][0]["fairness"]
        assert fairness["client_seed"] == randomness_of(relay.signature(fairness["beacon"]["round"]))
    settings.TRUSTED_CHAINS = [relay.chain.hash]
    assert command("audit")[0] == 0


def test_the_token_walks_to_the_square_that_was_paid(server, page):
    bets, rules = {"4-rolls": 10}, shipped(GAME)
    outcomes = ((nonce, outcome_of(Seeds("1" * 64, "walk", nonce), bets, rules=rules)) for nonce in range(1000))
    nonce, outcome = next(each for each in outcomes if each[1]["spot"] == "4-rolls")
    given = {"server_seed": "1" * 64, "client_seed": "walk", "nonce": nonce, "bet": json.dumps({"bets": bets})}
    page.goto(f"{server}/play/#/practice/{GAME}?{urlencode(given)}")
    page.get_by_role("button", name="Play these seeds").click()
    expect(page.get_by_text(f"You won {outcome['payout']:,} coins")).to_be_visible()
    expect(page.locator(".walk .notes li")).to_have_count(len(outcome["bonus"]["dice"]))
    token, square = page.locator(".token"), page.locator(".square rect").nth(outcome["bonus"]["stops"][-1])
    assert [float(token.get_attribute(name)) for name in ("cx", "cy")] == [
        float(square.get_attribute(name)) + 14 for name in "xy"
    ]


def test_a_walk_names_its_taxes_and_doublings_and_ends_on_its_prize(server, page):
    bets, rules = {"4-rolls": 10}, shipped(GAME)
    [squares] = [spot["bonus"]["squares"] for spot in rules.document["spots"] if spot["id"] == "4-rolls"]
    for nonce in count():
        outcome = outcome_of(Seeds("1" * 64, "walk", nonce), bets, rules=rules)
        stops = outcome["bonus"]["stops"] if outcome["spot"] == "4-rolls" else []
        passes_start = any(after < before and before - after > 27 for before, after in pairwise(stops))
        if passes_start and any(str(squares[stop]).endswith("%") for stop in stops):
            break
    given = {"server_seed": "1" * 64, "client_seed": "walk", "nonce": nonce, "bet": json.dumps({"bets": bets})}
    page.goto(f"{server}/play/#/practice/{GAME}?{urlencode(given)}")
    page.get_by_role("button", name="Play these seeds").click()
    expect(page.locator(".walk .total")).to_have_text([f"Prize {outcome['bonus']['prize']:,}"])
    for words in ("a tax of", "Passing the start doubled the squares, to ×2"):
        expect(page.locator(".walk .notes")).to_contain_text(words)

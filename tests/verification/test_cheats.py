"""Each test plays one row of the table that ends docs/fairness.md, as a house with every right and key."""

import json
import re
from dataclasses import replace
from datetime import timedelta
from unittest.mock import patch

import pytest

from casino.core import clock
from games.engines.crash.play import CashedOut
from games.rounds import live_bets, spin_clocks, table_scheduler
from games.rounds.events import RoundSettled
from games.sdk.spins import draw_spin
from games.sdk.stream import Stream
from games.seeds.vault import Vault
from games.tables import drand, hash_chains, relays, spin_seeds
from games.tables.models import Spin
from tests.support.api import new_player
from tests.support.audit import audit_what_is_new, findings, halve_a_bingo_win, mend_bundles, rewrite_events
from tests.support.beacons import RECORDED, PastSpin, Relay
from tests.support.crash import CrashTable, cash_out
from tests.support.folders import ROOT
from tests.support.play import command, play_all, play_rounds, publish_bingo, vector_player
from tests.support.slots import Bonus
from tests.support.tables import LiveTable, TableBeforeHashChains
from tests.support.tampering import tamper
from tests.support.vectors import bingo_rules
from verification import totals
from verification.checkpoints import anchor
from verification.checkpoints.signatures import public_key
from verification.models import GameDay


@pytest.fixture
def verdict(tmp_path):
    """What `casino verify` says of a player's own export, which the house may have edited too."""

    def of(player, *flags, edit=lambda export: None):
        player.post("seeds/rotate")
        edit(export := player.get("rounds/export").body)
        (tmp_path / "rounds.json").write_text(json.dumps(export))
        status, printed = command("verify", str(tmp_path / "rounds.json"), f"--public-key={public_key()}", *flags)
        assert status == (" wrong" in printed)
        return printed

    return of


@pytest.fixture
def winner(casino):
    """Their third round won 150."""
    player = vector_player()
    return player, play_rounds(player, 3)[2]


def codes():
    return {code for code, _ in findings()}


def test_the_table_names_each_of_these_tests_and_no_missing_one():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs" / "fairness.md").read_text(encoding="utf-8")))
    written = {
        name for file in (ROOT / "tests").rglob("test_*.py") for name in re.findall(r"def (test_\w+)", file.read_text())
    }
    here = {name for name in globals() if name.startswith("test_") and "the_table_names" not in name}
    assert here <= named <= written


def test_drawing_something_else(player, verdict):
    with patch.object(Stream, "below", lambda stream, n: 0):
        play_rounds(player, 1)
    assert ("it is not what the seeds give" in verdict(player), "outcome_mismatch" in codes()) == (True, True)


def test_playing_on_another_server_seed(player, verdict):
    with patch.object(Vault, "server_seed", lambda *_: "f" * 64):
        play_rounds(player, 1)
    shown = verdict(player, edit=lambda export: export["rounds"][0]["fairness"].update(server_seed="f" * 64))
    assert ("not the one that was committed" in shown, "outcome_mismatch" in codes()) == (True, True)


def test_paying_less_than_was_won(winner, verdict, superuser):
    player, round_id = winner
    rewrite_events(superuser, round_id, lambda event: RoundSettled(1) if isinstance(event, RoundSettled) else event)
    assert ("It was paid 1, but its outcome pays 150" in verdict(player), "payout_mismatch" in codes()) == (True, True)


def test_changing_the_rules_under_a_bet(winner, verdict):
    player, _ = winner
    publish_bingo(name="Worse")
    assert player.bet(rules_version=1).refusal == (409, "rules_changed")
    shown = verdict(
        player, edit=lambda export: export["rules"].update(dict.fromkeys(export["rules"], bingo_rules(balls=30)))
    )
    assert "they were changed or removed" in shown


def test_choosing_a_worse_option_for_an_absent_player(casino, verdict):
    bonus = Bonus()
    with patch(
        "games.rounds.state.playing.take",
        lambda engine, state, action: [replace(action, choice=2) if action.type == "pick" else action],
    ):
        play_all(clock.now() + timedelta(days=8))
    assert ("OptionPicked: it is not what the seeds give" in verdict(bonus.player), "outcome_mismatch" in codes()) == (
        True,
        True,
    )


def test_making_a_win_vanish(winner, verdict):
    player, _ = winner
    play_rounds(player, 1)
    assert "with nonce 2, is missing" in verdict(player, edit=lambda export: export["rounds"].pop(2))


def test_rewriting_a_round_after_it_was_signed(winner, verdict, superuser):
    player, round_id = winner
    command("checkpoint"), halve_a_bingo_win(superuser, round_id, player.id), mend_bundles()
    assert ("It is not what checkpoint 1 signed" in verdict(player), "checkpoint_mismatch" in codes()) == (True, True)


def test_signing_a_second_history(winner, verdict, superuser, server, tmp_path):
    (player, round_id), witness = winner, ("witness", server, "--once", f"--file={tmp_path / 'kept.jsonl'}")
    command("checkpoint")
    assert command(*witness)[0] == 0
    halve_a_bingo_win(superuser, round_id, player.id), mend_bundles(), anchor._file().unlink()
    superuser("DELETE FROM verification_checkpoint; DELETE FROM verification_signedtotals")
    superuser("UPDATE verification_bundle SET checkpoint = NULL, totals = NULL, totalled_in = NULL")
    command("checkpoint"), command("rebuild")
    assert ("3 verified" in verdict(player), codes()) == (True, set())  # so nothing else can tell
    status, printed = command(*witness)
    assert (status, "ALARM. History has forked: the server has another checkpoint 1." in printed) == (1, True)
    evidence = json.loads(next(tmp_path.glob("kept-alarm-*.json")).read_text())
    assert evidence["kept"]["public_key"] == evidence["served"]["public_key"] == public_key()
    assert evidence["kept"]["root"] != evidence["served"]["root"]


@pytest.mark.parametrize("dropped", [3, 2], ids=["the latest", "an earlier one"])
def test_dropping_checkpoints(winner, superuser, server, tmp_path, dropped):
    witness = ("witness", server, "--once", f"--file={tmp_path / 'kept.jsonl'}")
    command("checkpoint"), command("checkpoint"), command("checkpoint"), command(*witness)
    superuser("DELETE FROM verification_checkpoint WHERE number = %s", dropped)
    status, printed = command(*witness)
    assert (status, f"History has shrunk: the server no longer has checkpoint {dropped}" in printed) == (1, True)


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE verification_gameday SET paid = paid + 1",
        "UPDATE verification_gameday SET day = day - 1",
        "UPDATE verification_gameday SET brand = 'other'",
        "DELETE FROM verification_gameday",
        "UPDATE verification_coinday SET coins = 0 WHERE kind = 'welcome'",
    ],
)
def test_editing_a_report(winner, superuser, edit):
    command("checkpoint"), play_rounds(winner[0], 1), audit_what_is_new()
    superuser(edit)
    command("checkpoint")  # which must not sign the edit
    assert codes() == {"report_mismatch"}
    assert (command("rebuild")[0], codes()) == (0, set())
    assert GameDay.objects.values_list("rounds", "staked").get(rounds__gt=0) == (4, 400)


@pytest.mark.parametrize("since", ["the audit", "the signing"])
def test_signing_false_totals(winner, since):
    def lower(found):
        return totals.Totals({key: amount - (key[-1] == "staked") for key, amount in found.items()})

    honest = totals.of if since == "the audit" else totals.summed
    with patch.object(totals, honest.__name__, lambda *given: lower(honest(*given))):
        command("checkpoint")
    assert "totals_mismatch" in codes()


def test_leaving_a_first_bettors_seed_out_of_an_older_spin(casino, verdict):
    table = TableBeforeHashChains(players := [new_player() for _ in range(4)])
    for player in players:
        table.bet(player, {"1": 10})

    def later_three(spin):
        return list(live_bets.bets_on(spin).order_by("table_seq").values_list("id", flat=True)[1:])

    with patch.object(live_bets, "first_bets", later_three):
        table.run_to("settled")
        assert "its player's seed is not in the spin's" in verdict(players[0])
    assert "not that of its first bettors" in verdict(players[3])
    assert "that was not checked" in verdict(players[0], edit=lambda export: export["rounds"][0].pop("first_bettors"))
    assert codes() == {"spin_mismatch"}


def test_betting_first_to_steer_a_spin(player, verdict):
    table = LiveTable("flip")
    for houses_own in [new_player() for _ in range(3)]:
        houses_own.post("seeds/rotate", {"client_seed": "chosen to suit the house"}), table.bet(houses_own)
    table.bet(player)
    assert table.run_to("settled")["outcome"]["spot"] == "flip"
    assert ("verified" in verdict(player), codes()) == (True, set())


def test_choosing_a_spins_client_seed_after_the_bets(player, verdict):
    table, close = LiveTable(), table_scheduler._close_betting
    table.bet(player)
    with patch.object(table_scheduler, "_close_betting", lambda spin, _, now: close(spin, "f" * 64, now)):
        table.run_to("settled")
    assert ("client seed is not its hash chain's commitment" in verdict(player), codes()) == (True, {"spin_mismatch"})


@pytest.mark.parametrize("seed", ["a fresh one", "a later one of the chain"])
def test_swapping_a_seed_in_a_hash_chain(player, verdict, seed):
    table, honest = LiveTable(), hash_chains.seed_at
    table.run_to("settled")
    swapped = (
        (lambda *_: "f" * 64) if seed == "a fresh one" else (lambda links, length, at: honest(links, length, at + 1))
    )
    with patch.object(hash_chains, "seed_at", swapped):
        table.end_phase()
    table.bet(player, spin=2), table.run_to("settled")
    assert ("not the one that its hash chain committed to" in verdict(player), codes()) == (True, {"spin_mismatch"})


def test_swapping_a_whole_hash_chain(player, verdict, superuser):
    table = LiveTable()
    table.bet(player), table.run_to("settled"), superuser("DELETE FROM tables_hashchain")
    begin = spin_seeds._begin_chain
    with patch.object(spin_seeds, "_begin_chain", lambda table, first_spin, now: begin(table, 1, now)):
        table.end_phase()
    table.bet(player, spin=2), table.run_to("settled")
    assert ("not the one that an earlier bet named" in verdict(player), "spin_mismatch" in codes()) == (True, True)


@pytest.mark.parametrize("listed", [True, False], ids=["as the export lists it", "hidden from the export's list"])
def test_abandoning_a_hash_chain(player, verdict, listed):
    table = LiveTable()
    table.bet(player), table.run_to("settled"), command("seeds", "retire"), table.end_phase()
    if not listed:
        table.bet(player, spin=2)
    printed = verdict(player, edit=lambda export: listed or export.pop("hash_chain_starts"))
    assert "from spin 1 ended early, before spin 2" in printed


def test_crashing_a_flight_early(player, verdict):
    table = CrashTable()
    table.bet(player, target100=200)
    with patch.object(Stream, "below", lambda stream, n: 0):
        draw_spin.cache_clear(), spin_clocks._drawn_spin.cache_clear(), table.launch(), table.land()
    draw_spin.cache_clear(), spin_clocks._drawn_spin.cache_clear()
    assert ("the rules allow no such event here" in verdict(player), codes() >= {"spin_mismatch"}) == (True, True)


@pytest.mark.parametrize("change", ["after the crash", "by someone else"])
def test_forging_a_cash_out(player, verdict, superuser, change):
    table = CrashTable()
    round_id = table.bet(player)["id"]
    table.launch(), table.fly_to(10), cash_out(player, round_id), table.land()
    if change == "after the crash":
        rewrite_events(superuser, round_id, lambda event: CashedOut(141) if isinstance(event, CashedOut) else event)
    else:
        tamper(superuser, "UPDATE events SET actor = 'support' WHERE type = 'CashedOut'")
    assert ("the rules allow no such event here" in verdict(player), "outcome_mismatch" in codes()) == (True, True)


@pytest.mark.parametrize("cheat", ["no beacon", "forged", "another round", "mixed in", "late bet"])
def test_steering_a_spin_that_has_a_beacon(player, verdict, superuser, monkeypatch, cheat):
    other, said = RECORDED[PastSpin.ROUND - 1]["signature"], "without the signature of its beacon's round"
    with Relay() as relay, monkeypatch.context() as house:
        relay.serve()
        if cheat == "another round":
            house.setattr(drand.Chain, "round_after", lambda *_: PastSpin.ROUND - 1)
            said = "not the first that was due after betting closed"
        spin = PastSpin(superuser, [player], placed_late=cheat == "late bet")
        if cheat == "no beacon":
            superuser("UPDATE tables_spin SET chain_id = NULL, beacon_round = NULL, betting_ends_at = NULL")
        elif cheat == "forged":
            house.setattr(relays, "signature_of", lambda *_: other)
        elif cheat == "mixed in":
            house.setattr(table_scheduler.drand, "randomness_of", lambda signature: "0" * 64)
            said = "not its beacon's randomness"
        elif cheat == "late bet":
            said = "placed after its beacon was due"
        spin.finish()
    assert said in verdict(player)
    assert codes() == {"seed_mismatch" if cheat == "no beacon" else "spin_mismatch"}


def test_choosing_a_spins_nonce_once_its_beacon_is_known(player, verdict, superuser):
    with Relay() as relay:
        relay.serve(), (spin := PastSpin(superuser, [player])).finish()
    rewrite_events(
        superuser, spin.rounds[0], lambda event: replace(event, nonce=2) if hasattr(event, "nonce") else event
    )
    assert ("Its nonce is not its spin's number" in verdict(player), "seed_mismatch" in codes()) == (True, True)


def test_running_a_beacon_of_its_own(player, verdict, superuser, settings):
    with Relay(secret=7) as relay:
        relay.serve(), PastSpin(superuser, [player]).finish()
    assert ("is not quicknet's" in verdict(player), codes()) == (True, {"beacon_untrusted"})
    assert f"verified, with no receipt; its spin drew on beacon {PastSpin.ROUND}" in verdict(
        player, f"--chain={relay.chain.hash}"
    )
    settings.TRUSTED_CHAINS = [Spin.objects.first().chain_id]
    assert codes() == set()

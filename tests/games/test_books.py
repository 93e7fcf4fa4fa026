"""A game of books through every layer: play, brands, support, the workshop, the audit, exports and verifying."""

import hashlib
import json
from dataclasses import replace
from datetime import timedelta
from uuid import UUID

import pytest
import zstandard
from django.test import Client

from casino.core import clock
from casino.core.documents import canonical
from games.books import store
from games.books.models import BookFile
from games.rounds import support
from games.rounds.models import OpenRound
from games.sdk.books import name_of_file
from tests.backoffice.test_admin import signed_in
from tests.backoffice.test_workshop import approve, save
from tests.support.audit import audit_what_is_new, findings, rewrite_events
from tests.support.books import ANTE, BASE, BONUS, GAME, drawn, imported, publish_books, run_import
from tests.support.brands import Operator
from tests.support.play import command, play_all
from verification.models import Watch

COLLECT = {"step": 0, "action": {"type": "collect"}}


@pytest.fixture
def document(casino, tmp_path):
    return publish_books(tmp_path)


def played(player, stake=100, mode=None, **more):
    placed = player.bet(stake, GAME, **({"selection": {"mode": mode}} if mode else {}), **more)
    assert placed.status == 202, placed.body
    play_all()
    return player.get(f"rounds/{placed['id']}").body


def finished(player, *arguments, **more):
    if (round_ := played(player, *arguments, **more))["next"]:
        player.post(f"rounds/{round_['id']}/actions", COLLECT), play_all()
    return player.get(f"rounds/{round_['id']}").body


def verify(player, folder, edit=lambda export: None):
    edit(export := player.get("rounds/export").body)
    (file := folder / "rounds.json").write_text(json.dumps(export, indent=1))
    return command("verify", str(file))


def test_each_round_is_the_book_that_its_seeds_draw(document, player, anyone):
    bets = [(100, None, BASE)] * 12 + [(125, "ANTE", ANTE)] * 4 + [(2000, "bonus", BONUS)]
    rounds = [finished(player, stake, mode) for stake, mode, _ in bets]
    seed = player.post("seeds/rotate")["revealed"]["server_seed"]
    for round_, (_, mode, books) in zip(rounds, bets, strict=True):
        expected = drawn(books, seed, round_["fairness"]["client_seed"], round_["fairness"]["nonce"])
        payout = expected.pay100 // (5 if books is BONUS else 1)
        name = {None: "base", "ANTE": "Ante"}.get(mode, mode)
        outcome = {"mode": name, "book": expected.id, "pay100": expected.pay100, "events": expected.events}
        assert (round_["outcome"], round_["payout"]) == (outcome | {"payout": payout}, payout)
        assert round_["actions"] == [{"type": "collect"}] * bool(payout)
    assert player.balance == 10_000 + sum(each["payout"] - each["stake"] for each in rounds)
    asked = {name: rounds[-1][name] for name in ("game", "rules_version", "stake", "selection", "actions")}
    assert (
        anyone.post("verify", asked | rounds[-1]["fairness"] | {"server_seed": seed})["outcome"]
        == rounds[-1]["outcome"]
    )
    assert "reveal" not in json.dumps(player.get(f"rounds/{rounds[-1]['id']}/events").body)
    assert (audit_what_is_new(), findings()) == (set(), set())
    assert sorted(Watch.objects.get(game=GAME).sample["bets"]) == ["Ante", "base", "bonus"]


@pytest.mark.parametrize(
    ("bet", "refusal"),
    [
        ({"stake": 100, "selection": {"mode": "bonus"}}, "invalid_stake"),
        ({"stake": 120, "selection": {"mode": "ante"}}, "invalid_stake"),
        ({"stake": 30}, "invalid_stake"),
        ({"stake": 100, "selection": {"mode": "other"}}, "invalid"),
        ({"stake": 100, "selection": {}}, "invalid"),
    ],
)
def test_a_stake_must_be_the_modes_cost_times_a_base_stake(document, player, bet, refusal):
    assert player.post("rounds", {"game": GAME, **bet}).refusal == (400, refusal)


@pytest.mark.parametrize("by", ["expiry", "support"])
def test_a_win_waits_to_be_collected_and_is_paid_if_its_player_leaves(document, player, by):
    round_ = played(player, 2000, "bonus")
    assert (round_["status"], round_["next"]["actions"], player.balance) == (
        "awaiting_action",
        [{"type": "collect"}],
        8000,
    )
    page = signed_in("support").get(f"/admin/rounds/roundrow/{round_['id']}/")
    assert (f"Drew book {round_['outcome']['book']}" in page.text, page.context["drawing"]["outcome"]) == (
        True,
        round_["outcome"],
    )
    if by == "support":
        support.finish(round_id=UUID(round_["id"]), staff="tests", reason="Asked", now=clock.now())
    play_all(clock.now() + timedelta(days=8 * (by == "expiry")))
    assert (player.get(f"rounds/{round_['id']}")["finished_by"], player.balance) == (
        by,
        8000 + round_["outcome"]["payout"],
    )


def test_a_brand_sets_the_base_stakes_may_forbid_bonuses_and_can_grant_free_rounds(document):
    games = [{"slug": GAME, "stake": {"GC": {"min": 1000, "max": 50_000}}}]
    operator = Operator.of(bonus_buy=False, games=games)
    player = operator.player("GC", 10**6)
    assert player.bet(100, GAME).refusal == (400, "invalid_stake")
    assert player.bet(100_000, GAME, selection={"mode": "bonus"}).refusal == (409, "game_disabled")
    paid = finished(player, 62_500, "ante")
    grant = operator.grant(player.id, game=GAME, stake=1250, selection={"mode": "ante"}, currency="GC")
    free = finished(player, 1250, "ante", free_rounds=grant["id"])
    assert (paid["payout"] in (0, 80_000), free["payout"] in (0, 1600)) == (True, True)
    assert (player.balance, findings()) == (10**6 - 62_500 + paid["payout"] + free["payout"], set())


def test_the_workshop_takes_imported_rules_and_no_others(casino, tmp_path):
    author, approver = signed_in("operator", "first"), signed_in("operator", "second")
    document = imported(tmp_path)
    forged = json.loads(json.dumps(document).replace('"top_weight": "3"', '"top_weight": "2"'))
    assert "No books with this content are stored here" in save(author, forged).text
    assert "96.0000%" in save(author, document).text
    assert "another operator must approve" in approve(author, live_version=0)
    assert f"Published {GAME}, version 1" in approve(approver, live_version=0)
    assert "Wins in Ante" in approver.get(f"/admin/rules/game/{GAME}/", follow=True).text
    page = Client().get(f"/rules/{GAME}/").text
    assert ("Ante, at 1.25 stakes" in page, "is collected for you" in page) == (True, True)


def test_anyone_can_download_the_weights_and_the_files_that_the_rules_commit_to(document, anyone):
    content = document["modes"][0]["content"]
    weights = Client().get(f"/api/v1/games/{GAME}/versions/1/weights/BASE").getvalue()
    assert weights.decode() == "".join(f"{each.id},{each.weight},{each.pay100}\n" for each in BASE)
    assert hashlib.sha256(weights).hexdigest() == content["weights_sha256"]
    assert name_of_file(anyone.get(f"book-files/{content['by_weight']}")["text"].encode()) == content["by_weight"]
    for path in (f"games/{GAME}/versions/1/weights/other", "games/bingo/versions/1/weights/base", "book-files/x"):
        assert anyone.get(path).refusal == (404, "not_found")


def test_an_export_proves_its_books_with_no_database(document, player, tmp_path, superuser):
    rounds = [finished(player) for _ in range(5)]
    assert "5 not yet revealed" in verify(player, tmp_path)[1]
    player.post("seeds/rotate")
    listed = [text for each in player.get("rounds/export")["rounds"] for text in each["book_files"]]
    assert len(set(listed)) == len(listed) <= 1 + 2 + 5 + 5

    def take_the_books_away(_export):
        superuser("DELETE FROM books_bookfile"), store.cache.clear()

    def change_an_index(export):
        export["rounds"][0]["book_files"][1] += "\n"

    def show_other_events(export):
        export["rounds"][0]["outcome"]["events"][0]["type"] = "other"

    assert "lacks a book file that its rules lead to" in verify(player, tmp_path, change_an_index)[1]
    assert "Its outcome is not the one in its events" in verify(player, tmp_path, show_other_events)[1]
    assert (len(rounds), "5 verified" in verify(player, tmp_path, take_the_books_away)[1]) == (5, True)


def test_a_house_that_records_another_book_is_caught(document, player, tmp_path, superuser):
    round_ = finished(player, 2000, "bonus")
    player.post("seeds/rotate")
    rewrite_events(superuser, round_["id"], lambda event: replace(event, book=7) if hasattr(event, "book") else event)
    assert "it is not what the seeds give" in verify(player, tmp_path)[1]
    assert ("outcome_mismatch", round_["id"]) in findings()


@pytest.mark.parametrize("damage", ["changed", "garbled", "deleted"])
@pytest.mark.parametrize("file", ["a book", "an index"])
def test_a_stored_file_that_is_damaged_is_a_finding_is_never_shown_and_is_mended_by_importing(
    document, player, tmp_path, damage, file
):
    round_ = finished(player, 2000, "bonus")
    book_file = player.get(f"rounds/{round_['id']}/events")["results"][1]["data"]["sha256"]
    stored = BookFile.objects.filter(
        id=store.id_of(book_file if file == "a book" else document["modes"][2]["content"]["by_weight"])
    )
    if damage == "deleted":
        stored.delete()
    else:
        stored.update(packed=zstandard.compress(b"[]") if damage == "changed" else b"rubbish")
    store.cache.clear()
    assert ("book_mismatch", None) in findings()
    assert (player.get(f"rounds/{round_['id']}")["outcome"] is None) == (file == "a book")
    assert run_import(tmp_path)[0] == 0
    assert (findings(), player.get(f"rounds/{round_['id']}")["outcome"]) == (set(), round_["outcome"])


def test_a_process_keeps_only_so_much_of_the_books(document, player, monkeypatch):
    monkeypatch.setattr(store, "CACHED_BYTES", 5000)
    rounds = [finished(player) for _ in range(10)]
    assert (all(each["outcome"] for each in rounds), sum(map(len, store.cache._files.values())) <= 5000) == (True, True)


def test_a_round_that_draws_a_changed_book_waits_until_it_is_mended(document, player, tmp_path):
    books = [store.id_of(name_of_file(canonical(each.events))) for each in BONUS]
    assert BookFile.objects.filter(id__in=books).update(packed=zstandard.compress(b"[]")) == 2
    round_ = played(player, 2000, "bonus")
    assert (round_["status"], OpenRound.objects.get().failures) == ("pending", 1)
    run_import(tmp_path), play_all(clock.now() + timedelta(seconds=10))
    assert player.get(f"rounds/{round_['id']}")["status"] == "awaiting_action"

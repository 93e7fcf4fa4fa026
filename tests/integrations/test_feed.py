import threading
from datetime import timedelta
from uuid import UUID

import pytest
from django.db import transaction

from casino.core import clock
from casino.integrations import feed, publishing
from casino.integrations.models import FeedRun
from casino.players import accounts
from casino.players.coins import credit_or_debit
from casino.players.models import Status
from ledger.models import Kind
from tests.support.brands import Operator
from tests.support.play import at_once, play_rounds
from tests.support.processes import eventually
from tests.support.tampering import tamper

pytestmark = pytest.mark.usefixtures("casino")


def test_it_has_a_brands_rounds_transfers_and_changes_in_order_and_nobody_elses():
    acme, other = Operator.of(), Operator.of("other")
    player = acme.player("SC", external_id="ada")
    play_rounds(other.player(), 1)
    [round_id] = play_rounds(player, 1)
    acme.credit(player.id, 5, "SC", "debits")
    for _ in range(2):  # the second changes nothing
        player.put("limits/loss/day", {"amount": 500})
    player.post("self-exclusion", {"days": 1})
    items, cursor = acme.feed(limit=2)
    credit, settled, debit, limited, excluded = (item["data"] for item in items)
    assert [item["type"].split(".")[0] for item in items] == ["transfer", "round", "transfer", "player", "player"]
    shown = player.get(f"rounds/{round_id}").body
    assert settled == {"player": player.id, "external_id": "ada"} | {
        name: shown[name] for name in settled.keys() - {"player", "external_id"}
    }
    assert items[1]["created_at"] == shown["settled_at"]
    assert [(each["kind"], each["amount"], each["currency"]) for each in (credit, debit)] == [
        ("credit", 10_000, "SC"),
        ("debit", -5, "SC"),
    ]
    assert (limited["status"], excluded["status"], limited["limits"][0]["currency"]) == (
        "active",
        "self_excluded",
        "SC",
    )
    assert (acme.feed(cursor), acme.feed()[0], len(other.feed()[0])) == (([], cursor), items, 2)
    for query in (f"after={cursor}", "after=1", "after=2-00000000", "limit=0", "cursor=0"):
        assert other.get(f"operator/feed?{query}").refusal == (400, "invalid"), query


def test_an_item_that_commits_late_is_not_passed_over():
    acme = Operator.of()
    slow, quick = acme.enrol("slow"), acme.enrol("quick")
    written, read = threading.Event(), threading.Event()

    def commit_late():
        with transaction.atomic():
            credit_or_debit(Kind.CREDIT, player_id=UUID(slow), amount=1, reason="", key="k", by=None, now=clock.now())
            written.set(), read.wait(30)

    def read_meanwhile():
        written.wait(30), acme.credit(quick, 1)
        try:
            return acme.feed()
        finally:
            read.set()

    _, ([first], cursor) = at_once(commit_late, read_meanwhile)
    [late], _ = acme.feed(cursor)
    assert (first["data"]["external_id"], late["data"]["external_id"]) == ("quick", "slow")
    assert late["id"] < first["id"]  # so a reader who followed ids would have lost it


@pytest.mark.parametrize("is_locked", [True, False])
def test_two_who_number_at_once_take_turns(is_locked, monkeypatch, superuser):
    acme = Operator.of()
    acme.credit(player := acme.enrol(), 1)
    if not is_locked:
        monkeypatch.setattr(publishing, "lock", lambda: None)
    numbered = threading.Event()

    def first():
        with transaction.atomic():
            publishing.publish_batch(clock.now())
            numbered.set()
            eventually(lambda: superuser("SELECT FROM pg_locks WHERE NOT granted"))

    def second():
        numbered.wait(30), acme.credit(player, 2)
        publishing.publish_batch(clock.now())

    errors = [each for each in at_once(first, second) if each]
    assert (bool(errors), FeedRun.objects.count()) == ((False, 2) if is_locked else (True, 1))


def test_erasing_a_player_reaches_the_feed():
    acme = Operator.of()
    player = acme.player(external_id="ada")
    player.put("limits/stake/day", {"amount": 777}), play_rounds(player, 1)
    accounts.exclude(
        player_id=UUID(player.id), until=clock.now() - timedelta(days=1), now=clock.now() - timedelta(days=2)
    )
    before, _ = acme.feed()
    by = {"player_id": UUID(player.id), "staff": "tests", "reason": "", "now": clock.now()}
    accounts.set_status(status=Status.CLOSED, **by), accounts.erase(**by)
    after, _ = acme.feed()
    assert [item["id"] for item in after[:4]] == [item["id"] for item in before]
    assert [{item["data"]["external_id"] for item in each} for each in (before, after)] == [{"ada"}, {None}]
    assert [len(each[1]["data"]["limits"]) for each in (before, after)] == [1, 0]
    assert [each[3]["data"]["status"] for each in (before, after)] == ["self_excluded", "closed"]


@pytest.mark.parametrize("is_numbered", [True, False])
def test_a_round_whose_row_is_missing_is_still_in_the_feed(superuser, is_numbered):
    acme = Operator.of()
    player = acme.player("SC", external_id="ada")
    [round_id] = play_rounds(player, 1)
    shown = player.get(f"rounds/{round_id}").body
    if is_numbered:
        acme.feed()
    superuser("DELETE FROM rounds_settledround")
    [_credit, item], _ = acme.feed()
    facts = ["id", "game", "rules_version", "currency", "free_rounds", "table_spin", "created_at"]
    facts += ["stake", "first_stake", "payout", "jackpots"]
    assert item["data"] == {"player": player.id, "external_id": "ada"} | {name: shown[name] for name in facts}


def test_the_feed_waits_at_an_item_that_cannot_be_read(superuser):
    acme = Operator.of()
    [round_id] = play_rounds(player := acme.player(), 1)
    acme.credit(player.id, 1)
    tamper(superuser, "UPDATE events SET data = '!' || data WHERE type = 'RoundSettled'")
    page = acme.get("operator/feed")
    refused = acme.get(f"operator/feed?after={page['cursor']}")
    assert (len(page["results"]), refused.refusal, round_id in refused["detail"]) == (1, (503, "unavailable"), True)
    tamper(superuser, "UPDATE events SET data = substr(data, 2) WHERE type = 'RoundSettled'")
    assert [item["type"] for item in acme.feed(page["cursor"])[0]] == ["round.settled", "transfer.made"]


def test_a_cursor_is_refused_once_its_round_has_been_settled_again(superuser):
    acme = Operator.of()
    play_rounds(acme.player(), 1)
    items, cursor = acme.feed()
    assert acme.feed(f"2-{items[1]['id'][-8:]}")[0] == []  # as version 0.1.0 wrote it
    tamper(superuser, "UPDATE events SET at = at + '90.5 seconds' WHERE type = 'RoundSettled'")  # as after a restore
    assert acme.get(f"operator/feed?after={cursor}").refusal == (400, "invalid")


@pytest.mark.parametrize("limit", [1, 2, 4, 50])
def test_pages_are_whole_wherever_they_begin_and_end_in_the_stored_runs(monkeypatch, limit):
    monkeypatch.setattr(publishing, "LONGEST_RUN", 3)
    acme = Operator.of()
    round_ids = play_rounds(player := acme.player(), 7)
    acme.credit(player.id, 1)
    pages, cursor = [], feed.START
    while (page := feed.read("acme", after=cursor, limit=limit, now=clock.now())).results:
        pages.append(page.results)
        cursor = page.cursor
    assert [len(run.subjects) for run in FeedRun.objects.filter(brand="acme").order_by("pk")] == [1, 3, 3, 1, 1]
    assert [len(page) for page in pages] == [min(limit, 9 - start) for start in range(0, 9, limit)]
    assert ([str(item.id) for page in pages for item in page][1:-1], cursor[:2]) == (round_ids, "9-")

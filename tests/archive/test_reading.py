"""Users see no difference once their history has been archived."""

import json
import shutil
from datetime import timedelta
from unittest.mock import Mock
from uuid import UUID

import duckdb
import pytest
from django.db.models import Q
from django.test import Client

from benchmarks.history.old_months import back_at
from casino.archive import reader
from casino.backoffice.base import Section
from casino.core import clock
from casino.core.models import IdempotencyKey
from casino.integrations.models import Delivery, Endpoint
from casino.integrations.staff_log import entries_within
from casino.players.brands import books_of
from games.rounds import history
from games.rounds.models import LARGE_WIN, Commit, RoundRow
from ledger.models import Transfer
from tests.archive.histories import (
    DAY,
    FIRST,
    SECOND,
    archive_all,
    archive_status,
    download,
    signed_in_again,
    tables_of,
)
from tests.backoffice.test_admin import signed_in
from tests.integrations.conftest import send_due, wallet  # noqa: F401
from tests.support.api import new_player
from tests.support.audit import audit_what_is_new, findings
from tests.support.brands import apply_brand
from tests.support.docs import examples
from tests.support.play import bet_at, command, play_all, play_rounds, vector_player
from verification import calendars, reports
from verification.models import Bundle, Score


def count_as_large_wins(monkeypatch, condition):
    for module in ("verification.reports", "verification.archiving.carried"):
        monkeypatch.setattr(f"{module}.LARGE_WIN", condition)


def test_the_api_and_the_admin_show_the_same_before_and_after(past, monkeypatch):
    monkeypatch.setattr(Section, "list_per_page", 12)
    count_as_large_wins(monkeypatch, Q(payout__gte=150))
    monkeypatch.setattr("verification.exports.selection.PAGE", 5)
    monkeypatch.setattr("verification.exports.player_data.PAGE", 6)
    staff, rounds = signed_in("operator"), RoundRow.objects.count()
    api, admin = past.through_the_api(), past.through_the_admin(staff)
    assert {status for status, _ in admin.values()} == {200}
    assert [path for path, (_, rows) in admin.items() if len(rows) < 2] == ["rounds/roundrow/?state=open"]
    assert not [key for key, body in api.items() if "code" in body]

    archive_all()
    assert sorted(RoundRow.objects.values_list("id", flat=True)) == list(map(UUID, past.hot))
    assert set(Commit.objects.values_list("round", flat=True)) == set(map(UUID, past.hot))
    assert set(Transfer.objects.values_list("round", flat=True)) == set(map(UUID, past.hot))
    assert Bundle.objects.exclude(leaves=b"").count() == 1
    status = archive_status()
    assert (status["archived_rounds"], status["hot_rounds"]) == (rounds - 3, 3)
    for before, after in ((api, past.through_the_api()), (admin, past.through_the_admin(staff))):
        for key in before:
            assert after[key] == before[key], key
    assert findings() == set()
    assert json.loads(command("audit", "--json")[1])["rounds"] == rounds
    assert command("rebuild", "--check")[0] == 0


def test_an_export_of_archived_rounds_verifies_and_staff_can_replay_one(past, tmp_path):
    archive_all()
    export = download(past.ada, "rounds/export") | {"exported_at": "2030-01-01T00:00:00Z"}
    (file := tmp_path / "rounds.json").write_text(json.dumps(export))
    status, printed = command("verify", str(file))
    assert (status, len(export["rounds"])) == (0, 24), printed
    assert all(each["receipt"] for each in export["rounds"])
    staff = signed_in("auditor")
    for round_id in (past.bonus.id, past.live[0], past.keyed):
        assert "The replay matches" in staff.post(f"/admin/rounds/roundrow/{round_id}/replay/", follow=True).text


def test_archived_rounds_stay_within_their_player_and_their_brand(past):
    archive_all()
    for path in (f"rounds/{past.oldest}{end}" for end in ("", "/events", "/receipt")):
        assert past.bob.get(path).refusal == (404, "not_found")
    assert past.acme.get(f"operator/rounds/{past.oldest}").refusal == (404, "not_found")
    assert past.bob.post(f"rounds/{past.bonus.id}/pick", {"choice": 0}).refusal == (404, "not_found")
    assert past.bonus.pick(0).refusal == (409, "wrong_state")

    password = command("staff", "eve", "--role=operator", "--brand=acme")[1].split()[-1]
    (confined := Client()).post("/admin/login/", {"username": "eve", "password": password})
    assert confined.get(f"/admin/rounds/roundrow/{past.oldest}/").status_code == 404
    assert confined.get(f"/admin/rounds/roundrow/{past.keyed}/").status_code == 200
    for path in ("rounds/roundrow/", "ledger/transfer/", f"rounds/roundrow/?player={past.ada.id}"):
        page = confined.get(f"/admin/{path}").text
        assert (past.oldest in page, past.keyed in page) == (False, "player" not in path)
    exported = json.loads(confined.get("/admin/verification/auditrun/export/").getvalue())["rounds"]
    assert [each["id"] for each in exported] == [each["id"] for each in past.bob.everything("rounds")][::-1]
    visible = {brand: entries_within(frozenset([brand])).filter(subject=past.bonus.id) for brand in ("default", "acme")}
    assert {brand: rows.count() for brand, rows in visible.items()} == {"default": 1, "acme": 0}


def test_a_credits_key_lasts_for_good_and_a_bets_as_long_as_its_round_is_hot(past):
    balance, hot_key = past.bob.balance, past.ada.bet(key="new bet")["id"]
    archive_all()
    assert past.acme.credit(past.bob.id, 5000, key="credit")["id"] == past.credit
    assert past.ada.post("wallet/daily-bonus", key="bonus")["amount"] > 0
    assert (past.bob.balance, Transfer.objects.filter(kind="daily_bonus").count()) == (balance, 0)
    assert past.ada.bet(key="new bet")["id"] == hot_key
    assert IdempotencyKey.objects.filter(is_for_bet=True).count() == 4
    assert past.bob.bet(key="old bet")["id"] != past.keyed


def test_play_limits_and_the_audit_go_on_while_the_store_is_away(past, archive):
    archive_all()
    shutil.move(archive, away := archive.with_name("away"))
    limit = past.bob.put("limits/stake/month", {"amount": 200})
    assert limit["used"] == 0, "what the archived months staked is outside the window"
    play_rounds(past.bob, 2)
    assert past.bob.bet().refusal == (403, "limit_reached")
    assert past.bob.post("seeds/rotate", {}).status in (200, 201)
    assert past.acme.get(f"operator/players/{past.bob.id}/free-rounds").status == 200
    assert past.ada.get("rounds?limit=2").status == 200
    assert (audit_what_is_new(), command("rebuild", "--check")[0]) == (set(), 0)

    old = [f"rounds/{past.oldest}{end}" for end in ("", "/events", "/receipt")]
    answers = [past.ada.get(path) for path in (*old, "rounds", "wallet/entries", "rounds/export", "me/data")]
    for answer in (*answers, past.operator.get("operator/feed")):
        assert (answer.refusal, answer.headers["Retry-After"]) == ((503, "archive_unavailable"), "5")
        assert ("archive" in answer["detail"], str(archive) in answer["detail"]) == (True, False)
    staff = signed_in("support")
    assert staff.get(f"/admin/rounds/roundrow/{past.oldest}/").status_code == 503
    for path in (f"players/player/{past.ada.id}/", "rounds/roundrow/"):
        page = staff.get(f"/admin/{path}").text
        assert (page.count("this page leaves them out"), past.hot[0] in page) == (1, True)
    shutil.move(away, archive)
    assert past.ada.get(f"rounds/{past.oldest}").status == 200


def test_a_new_time_zone_counts_archived_rounds_again(past):
    def scores(zone):
        apply_brand("default", currencies=[{"code": "COIN", "decimals": 0}], time_zone=zone)
        while calendars.catch_up():
            pass
        return sorted(Score.objects.values_list("game", "day", "player", "staked", "paid", "multiplier"))

    before, _ = scores("America/Sao_Paulo"), scores("UTC")
    archive_all()
    assert scores("America/Sao_Paulo") == before != []


def test_rows_that_a_wrong_clock_put_out_of_order_are_all_found(archive):
    with back_at(FIRST + DAY):
        player = new_player()
    moments = [FIRST + 2 * DAY, clock.now(), FIRST + 9 * DAY, FIRST + 4 * DAY, SECOND + DAY, FIRST + 5 * DAY]
    for moment in moments:
        for _ in range(3):
            bet_at(player, moment)
    signed_in_again(player), command("checkpoint")
    before = [player.everything(path) for path in ("rounds?limit=4", "wallet/entries?limit=4")]
    archive_all()
    assert [player.everything(path) for path in ("rounds?limit=4", "wallet/entries?limit=4")] == before
    assert (archive_status()["archived_rounds"], findings()) == (15, set())

    bet_at(player, FIRST + 6 * DAY)  # That month has no partition any more.
    placed = [each["created_at"] for each in player.everything("rounds?limit=4")]
    assert (len(placed), placed) == (19, sorted(placed, reverse=True))
    assert (audit_what_is_new(), findings(), command("rebuild", "--check")[0]) == (set(), set(), 0)


@pytest.mark.parametrize("days", [3, 140])
def test_an_operators_wallet_holds_a_month_back_until_it_has_been_paid(archive, send_due, wallet, days):  # noqa: F811
    with back_at(SECOND - DAY):
        player = wallet.player()
        while not RoundRow.objects.filter(payout__gt=0).exists():
            won = play_rounds(player, 1)[0]
    status, printed = command("archive", "run")
    assert (status, "is still owed something" in printed, archive_status()["archived_rounds"]) == (1, True, 0)
    for queued_today in (Endpoint, Delivery):
        queued_today.objects.update(due_at=SECOND)
    with back_at(SECOND + timedelta(days=days)):
        for _ in range(3):
            send_due(1)
    kinds = [each.kind for each in history.transfers_of(UUID(won))]
    archive_all()
    assert [each.kind for each in history.transfers_of(UUID(won))] == kinds
    assert (kinds, findings()) == (["from_operator", "stake", "payout", "to_operator"], set())


def test_a_condition_selects_the_same_rows_from_the_database_and_from_the_files(past):
    mine, middle = Q(player=UUID(past.ada.id)), UUID(past.live[0])
    conditions = [Q(), LARGE_WIN, ~mine, mine & Q(id__lt=middle), mine | Q(id__in=[UUID(past.keyed)]), Q(pk__in=[])]
    conditions += [Q(id__gte=middle) | Q(game="nothing"), Q(payout=0, player__brand__in=["acme"]), mine | Q(stake=50)]
    old = RoundRow.objects.exclude(id__in=past.hot).order_by("id").values_list("id", flat=True)
    expected = [list(old.filter(each)) for each in conditions]
    archive_all()
    assert [[row.id for row in history.archived(each)] for each in conditions] == expected


def test_the_docs_queries_read_the_files(past, archive):
    rounds = list(RoundRow.objects.exclude(id__in=past.hot))
    adas_balance = past.ada.everything("wallet/entries")
    archive_all()
    by_game, of_player, events, balances = (
        duckdb.sql(sql.replace("/var/lib/evenhand/archive", str(archive)).replace("PLAYER_ID", past.ada.id)).fetchall()
        for sql in examples("archive.md", "sql")
    )
    paid_for = [each for each in rounds if not each.free_rounds]
    assert [sum(row[column] for row in by_game) for column in (-3, -2, -1)] == [
        len(paid_for),
        sum(each.stake for each in paid_for),
        sum(each.payout for each in paid_for),
    ]
    assert [row[0] for row in of_player] == sorted(
        str(each.id) for each in rounds if str(each.player_id) == past.ada.id
    )
    oldest = past.ada.get(f"rounds/{past.oldest}/events")["results"]
    assert [row[1] for row in events if row[0] == past.oldest] == [each["type"] for each in oldest]
    last_archived = next(each for each in adas_balance if each["round"] not in past.hot and each["round"])
    assert (past.ada.id, "COIN", last_archived["balance"]) in balances


def test_large_wins_and_a_game_never_played_open_few_files(archive, monkeypatch):
    count_as_large_wins(monkeypatch, Q(payout__gte=1))
    with back_at(FIRST + DAY):
        ada, bob = vector_player(), new_player()
    for day in range(2, 7):
        with back_at(FIRST + day * DAY):
            play_rounds(signed_in_again(ada), 4)
            signed_in_again(bob).bet(10, "keno", selection={"risk": "low", "numbers": [1]}), play_all()
    staff, page = signed_in("operator"), f"/admin/verification/playerday/large-wins/?since={FIRST + 3 * DAY:%Y-%m-%d}"
    before = tables_of(staff.get(page))
    archive_all()
    assert (tables_of(staff.get(page)), len(before[1]) > 6) == (before, True)
    monkeypatch.setattr(reader, "matching_rows", opened := Mock(wraps=reader.matching_rows))
    reports.REPORTS["large-wins"].total(reports.Query(FIRST.date(), clock.now().date(), books_of(None)[0], None))
    assert opened.call_count == 2
    assert (signed_in_again(ada).everything("rounds?game=keno"), opened.call_count) == ([], 2)
    assert len(signed_in_again(bob).everything("rounds?game=keno")) == 5
    shutil.rmtree(archive)
    assert staff.get(page.replace("/?", ".csv?")).status_code == 503

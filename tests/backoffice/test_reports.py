import csv
import io
import json
from datetime import date, timedelta

import pytest

from casino.core import clock, heartbeat, staff_log
from casino.core.models import StaffLogEntry
from tests.backoffice.test_admin import signed_in
from tests.support.api import ADULT, Caller, new_player
from tests.support.audit import audit_what_is_new
from tests.support.play import bet_at, play_all, play_rounds, vector_player
from verification import reports
from verification.models import CoinDay

REPORTS = "/admin/verification/playerday/"


def rows(client, name):
    response = client.get(f"{REPORTS}{name}.csv")
    assert response.streaming
    return list(
        csv.reader(io.StringIO(response.getvalue().decode("utf-8-sig"), newline=""), quoting=csv.QUOTE_NONNUMERIC)
    )


def test_the_reports_agree_with_the_wallets_and_a_loss_stays_a_number(casino):
    player, today = vector_player(), str(clock.now().date())
    play_rounds(player, 2, stake=10), play_rounds(player, 1, stake=1000), player.post("wallet/daily-bonus")
    audit_what_is_new()
    CoinDay.objects.create(day=date(2020, 1, 1), brand="default", currency="COIN", kind="credit", coins=7)
    auditor, paid = signed_in("auditor"), player.balance - 12_500 + 1020
    assert paid >= 1500
    assert rows(auditor, "games")[1] == [today, "bingo", 3, 1020, paid, 1020 - paid, round(100 - paid / 10.2, 2)]
    assert rows(auditor, "players")[1:] == [[today, 1]]
    assert rows(auditor, "coins")[1:] == [[today, 10_000, 2500, 0, 0, -1020, paid, player.balance + 7]]
    assert auditor.get("/admin/").context["today"] == {"rounds": 3, "staked": 1020, "ggr": 1020 - paid, "players": 1}


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1"])
def test_users_text_cannot_become_a_formula(casino, monkeypatch, text):
    monkeypatch.setattr(reports, "PAGE", 2)
    staff_log.record(staff="tests", action="Tried", reason=text, before={"coins": -1}, now=clock.now())
    found = rows(signed_in("auditor"), "staff-log")
    assert [row[4:] for row in found if row[2] == "Tried"] == [[f"'{text}", '{"coins": -1}', ""]]
    assert len(found) == 1 + StaffLogEntry.objects.count()


def test_large_wins_name_the_player_as_text_and_the_staff_log_only_by_id(operator, superuser):
    player_id = operator.post("operator/players", {"external_id": "=cmd;é", "date_of_birth": ADULT})["id"]
    operator.post(f"operator/players/{player_id}/credits", {"amount": 1000, "reason": "gift"})
    large, _ = play_rounds(Caller(operator.post(f"operator/players/{player_id}/sessions")["token"]), 2)
    superuser("UPDATE rounds_settledround SET payout = CASE WHEN id = %s THEN 5000 ELSE 4990 END", large)
    client = signed_in("operator")
    for action in ("block", "rotate", "note"):
        client.post(f"/admin/players/player/{player_id}/{action}/", {"reason": "Asked", "note": "Lives at 1 Main St"})
    assert [row[1:] for row in rows(client, "large-wins")[1:]] == [[large, "'=cmd;é", "bingo", 100, 5000, 50]]
    log = str(rows(client, "staff-log"))
    assert (log.count(player_id), "cmd" in log, "Main St" in log) == (6, False, False)  # with the key's three


@pytest.mark.parametrize("query", ["since=soon", "since=2026-02-02&until=2026-02-01"])
def test_a_bad_period_is_named(casino, query):
    response = signed_in("auditor").get(f"{REPORTS}games.csv?{query}")
    assert (response.status_code, "From:" in response.text or "To:" in response.text) == (400, True)
    assert f'name="since" value="{query.removeprefix("since=")[:10]}"' in response.text


def test_a_refused_export_keeps_its_form(casino):
    query = {"player": "", "since": "2026-02-02", "until": "2026-02-01"}
    page = signed_in("auditor").get("/admin/verification/auditrun/export/", query, follow=True).text
    assert all(words in page for words in ("Nothing was exported", 'value="2026-02-02"', 'value="2026-02-01"'))


def test_a_report_parts_days_at_midnight_and_totals_rows_past_its_page(player, monkeypatch):
    midnight = (clock.now() + timedelta(days=2)).replace(hour=0, minute=0, second=0, microsecond=0)
    for moment, stake in (
        (midnight - timedelta(microseconds=1), 10),
        (midnight, 20),
        (midnight + timedelta(days=1), 40),
    ):
        bet_at(player, moment, stake)
    paid = player.balance - 10_000 + 70
    monkeypatch.setattr(clock, "now", lambda: midnight + timedelta(days=2))
    audit_what_is_new()
    auditor, days = signed_in("auditor"), [str(midnight.date() + timedelta(days=ahead)) for ahead in (1, 0, -1)]
    assert [(row[0], row[3]) for row in rows(auditor, "games")[1:]] == list(zip(days, (40, 20, 10), strict=True))
    monkeypatch.setattr("casino.backoffice.pages.reports.ROWS_SHOWN", 2)
    page = auditor.get(f"{REPORTS}games/").context
    total = [cell for cell, _ in page["total"][:5]]
    assert (len(page["rows"]), page["has_more"]) == (2, True)
    assert total == ["Total", "", "3", "70", f"{paid:,}"]


def test_the_ends_of_time_are_no_error(casino):
    client = signed_in("auditor")
    for name in reports.REPORTS:
        for query in ("until=0001-01-02", "since=0001-01-01&until=9999-12-31"):
            assert client.get(f"{REPORTS}{name}/?{query}").status_code == 200


def test_an_auditor_exports_by_player_or_period(casino):
    named, auditor = new_player("Needle"), signed_in("auditor")
    [wanted], _ = play_rounds(named, 1), play_rounds(new_player(), 1)

    def exported(query):
        return [
            each["id"]
            for each in json.loads(auditor.get(f"/admin/verification/auditrun/export/?{query}").getvalue())["rounds"]
        ]

    assert (exported("player=needle"), len(exported("since=2020-01-01")), exported("until=2020-01-01")) == (
        [wanted],
        2,
        [],
    )
    assert StaffLogEntry.objects.filter(action="Exported rounds").count() == 3
    assert "no such player" in auditor.get("/admin/verification/auditrun/export/?player=x", follow=True).text


def test_the_front_page_says_what_is_wrong_how_far_behind_the_audit_is_and_who_is_alive(player, superuser, monkeypatch):
    auditor = signed_in("auditor")
    superuser("UPDATE core_logentry SET logged_at = now() - interval '90 seconds'")
    heartbeat.beat("play")
    page = auditor.get("/admin/").text
    assert all(words in page for words in ("90 s behind", "Some are down", "1 play, 0 audit, 0 beat"))
    superuser("UPDATE ledger_wallet SET balance = 1")
    audit_what_is_new()
    page = auditor.get("/admin/").text
    assert ("Up to date" in page, "<b>1 finding</b>The books balance?" in page) == (True, True)


def test_an_operator_cannot_rotate_seeds_under_an_open_round(player):
    player.bet()
    url, client = f"/admin/players/player/{player.id}/rotate/", signed_in("operator")
    assert "not finished yet" in client.post(url, {"reason": "Dispute"}, follow=True).text
    play_all(), client.post(url, {"reason": "Dispute"})
    assert player.get("seeds/history")["results"][0]["rounds"] == 1

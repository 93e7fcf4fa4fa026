"""Reports, the leaderboard and daily coins by a brand's own days."""

from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from uuid import UUID, uuid4
from zoneinfo import ZoneInfo

import pytest

from benchmarks.harness.betting import place_bet
from casino.core import clock
from casino.core.days import span_of_days
from casino.core.refusals import AlreadyClaimed
from casino.players.coins import claim_daily_bonus
from games.rounds.bets import Bet
from games.rounds.models import RoundRow
from tests.backoffice.test_admin import signed_in
from tests.support.audit import audit_what_is_new, findings
from tests.support.brands import Operator, apply_brand
from tests.support.play import command, play_all, play_rounds
from verification import calendars
from verification.models import Calendar, Score

ALWAYS = "since=2000-01-01&until=2099-01-01"
# New York's clocks went forward on 8 March 2026, so that day ran from 05:00 UTC to 04:00 UTC.
MOMENTS = ["03-08T04:59:59", "03-08T05:00", "03-08T18:29:59", "03-08T18:30", "03-09T03:59:59", "03-09T04:00"]
ROUNDS_BY_DAY = {
    "UTC": {"2026-03-08": 4, "2026-03-09": 2},
    "America/New_York": {"2026-03-07": 1, "2026-03-08": 4, "2026-03-09": 1},
    "Asia/Kolkata": {"2026-03-08": 3, "2026-03-09": 3},
    "Pacific/Kiritimati": {"2026-03-08": 2, "2026-03-09": 4},
}


def at(moment):
    return datetime.fromisoformat(f"2026-{moment}Z")


def play_at_each_moment(acme):
    """Play a round at each moment, each by a new player, and audit it in a batch of its own."""
    for moment in map(at, MOMENTS):
        player_id = UUID(acme.player("SC").id)
        place_bet(Bet(player_id=player_id, game="bingo", bet={"stake": 100}, currency="SC", key=str(uuid4())), moment)
        play_all(moment), audit_what_is_new()


def catch_up():
    while calendars.catch_up():
        pass


def report(name, query="since=2026-03-01&until=2026-03-31"):
    text = signed_in("auditor").get(f"/admin/verification/playerday/{name}.csv?book=acme-SC&{query}").getvalue()
    return [line.replace('"', "").split(",") for line in text.decode().splitlines()[1:]]


def assert_counted_in(zone, acme):
    expected, rows = ROUNDS_BY_DAY[zone], acme.everything(f"operator/reports/games?{ALWAYS}&limit=2")
    assert [(row["day"], row["rounds"]) for row in rows] == sorted(expected.items(), reverse=True)
    for row in rows:
        rounds = RoundRow.objects.filter(
            settled_at__range=span_of_days(*[date.fromisoformat(row["day"])] * 2, ZoneInfo(zone))
        )
        paid = sum(each.payout for each in rounds)
        assert (row["staked"], row["paid"], row["ggr"]) == (100 * row["rounds"], paid, row["staked"] - paid)
        one_day = f"since={row['day']}&until={row['day']}"
        assert acme.get(f"operator/reports/games?{one_day}")["results"] == [row]
        assert len(acme.get(f"operator/leaderboard?{one_day}&currency=SC")["results"]) == row["rounds"]
    assert {row[0]: int(row[2]) for row in report("games")} == expected
    assert {row[0]: int(row[1]) for row in report("players")} == expected
    assert {row[0]: -float(row[5]) for row in report("coins")} == expected


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Kolkata"])
def test_reports_follow_the_brands_days_and_add_up_to_the_signed_totals(casino, zone):
    play_at_each_moment(acme := Operator.of(time_zone=zone))
    assert_counted_in(zone, acme)
    command("checkpoint")
    signed = [
        acme.get(f"operator/totals?day={day}")["signed"]["totals"]["SC"]["games"]["bingo"]
        for day in ROUNDS_BY_DAY["UTC"]
    ]
    assert [each["rounds"] for each in signed] == list(ROUNDS_BY_DAY["UTC"].values())
    rows = acme.everything(f"operator/reports/games?{ALWAYS}")
    assert sum(row["paid"] for row in rows) == sum(each.get("paid", 0) for each in signed)


def test_history_is_counted_again_when_the_time_zone_changes(casino, monkeypatch):
    monkeypatch.setattr(calendars, "BUNDLES_AT_A_TIME", 2)
    play_at_each_moment(acme := Operator.of())
    assert_counted_in("UTC", acme)
    for zone in ("Pacific/Kiritimati", "America/New_York", "UTC"):
        apply_brand(time_zone=zone)
        assert calendars.catch_up()
        for route in ("reports/games", "leaderboard"):
            assert acme.get(f"operator/{route}").refusal == (503, "unavailable")
        page = signed_in("auditor").get(f"/admin/verification/playerday/games.csv?book=acme-SC&{ALWAYS}")
        assert "Nothing was downloaded" in page.text
        assert page.context["total"][2][0] == str(len(MOMENTS)), "no round is ever missing meanwhile"
        assert "History is being counted" in signed_in("auditor").get("/admin/?book=acme-SC").text
        catch_up()
        assert_counted_in(zone, acme)
    assert set(Score.objects.values_list("calendar", flat=True)) == {Calendar.objects.get(brand="acme").id}


def test_a_round_that_is_audited_during_a_recount_counts_once(casino, monkeypatch):
    monkeypatch.setattr(calendars, "BUNDLES_AT_A_TIME", 1)
    player = (acme := Operator.of()).player()
    for zone in ("UTC", "UTC", "Asia/Kolkata", "Asia/Kolkata", "Asia/Tokyo"):
        apply_brand(time_zone=zone)
        play_rounds(player, 1), audit_what_is_new(), calendars.catch_up()
    catch_up()
    assert [leader["score"] for leader in acme.get("operator/leaderboard")["results"]] == [500]


def test_a_day_whose_midnight_is_skipped_begins_when_the_clocks_change():
    start, end = span_of_days(date(2026, 9, 6), date(2026, 9, 6), ZoneInfo("America/Santiago"))
    assert (start, end + timedelta(microseconds=1)) == (at("09-06T04:00"), at("09-07T03:00"))


def test_daily_coins_come_once_in_each_of_the_brands_days(casino):
    acme = Operator.of(time_zone="America/New_York", daily_bonus=True)
    player_id, claimed = UUID(acme.enrol()), []
    for moment in MOMENTS:
        with suppress(AlreadyClaimed):
            claim_daily_bonus(player_id=player_id, currency="GC", now=at(moment))
            claimed.append(moment)
    with pytest.raises(AlreadyClaimed, match="2026-03-10T04:00:00Z"):
        claim_daily_bonus(player_id=player_id, currency="GC", now=at("03-10T03:59"))
    assert (claimed, findings()) == (["03-08T04:59:59", "03-08T05:00", "03-09T04:00"], set())
    player = acme.session(str(player_id))
    assert player.post("wallet/daily-bonus").status == 201
    available_at = datetime.fromisoformat(player.get("me")["daily_bonus"]["available_at"])
    assert f"{available_at.astimezone(ZoneInfo('America/New_York')):%H:%M}" == "00:00"
    assert clock.now() < available_at.astimezone(UTC) <= clock.now() + timedelta(hours=25)


def test_the_leaderboard_ranks_by_each_measure_and_leaves_out_who_may_not_play(casino):
    acme = Operator.of()
    players = {name: acme.player("SC", external_id=name) for name in ("a", "b", "c", "excluded", "blocked")}
    for number, player in enumerate(players.values(), 1):
        play_rounds(player, 6, stake=100 * number)
    players["a"].bet(10, "keno", selection={"numbers": [1], "risk": "low"}), play_all()
    players["a"].post("rounds", {"game": "bingo", "free_rounds": acme.grant(players["a"].id, currency="SC")["id"]})
    play_rounds(acme.player("GC"), 1), play_rounds(Operator.of("other").player("SC"), 1), audit_what_is_new()
    players["excluded"].post("self-exclusion", {"days": 1})
    acme.put(f"operator/players/{players['blocked'].id}/status", {"status": "blocked", "reason": "Tests"})

    def board(query):
        return [(each["external_id"], each["score"]) for each in acme.get(f"operator/leaderboard?{query}")["results"]]

    assert board("currency=SC") == [("c", 1800), ("b", 1200), ("a", 610)]
    assert (board("currency=SC&limit=1"), board("currency=SC&game=keno")) == ([("c", 1800)], [("a", 10)])
    paid_for = {name: RoundRow.objects.filter(player=players[name].id, free_rounds=None) for name in "abc"}
    for by, measure in {
        "paid": lambda rounds: sum(each.payout for each in rounds),
        "multiplier": lambda rounds: max(each.payout / each.stake for each in rounds),
    }.items():
        scores = [(name, measure(rounds)) for name, rounds in paid_for.items() if measure(rounds)]
        assert board(f"currency=SC&by={by}") == sorted(scores, key=lambda each: -each[1])
    assert board("currency=SC&since=2020-01-01&until=2020-01-07") == []
    assert acme.get("operator/leaderboard?currency=EUR").refusal == (400, "invalid")
    assert acme.get("operator/leaderboard?game=missing").refusal == (404, "not_found")
    assert acme.get("operator/reports/games?since=0001-01-01&until=9999-12-31").status == 200

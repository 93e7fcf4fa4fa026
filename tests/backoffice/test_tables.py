from dataclasses import asdict
from datetime import timedelta

import pytest

from casino.core import clock
from casino.core.models import StaffLogEntry
from games.rounds.table_scheduler import advance_tables
from games.tables.drand import QUICKNET
from games.tables.models import BeaconChain, Spin, Table
from tests.backoffice.test_admin import signed_in
from tests.support.api import new_player
from tests.support.tables import GAME, LiveTable

PAGE = f"/admin/tables/table/{GAME}/"


def test_a_tables_page_shows_its_phase_stakes_and_past_spins_but_nothing_hidden(casino):
    players, auditor = [new_player() for _ in range(3)], signed_in("auditor")
    table = LiveTable("hunt")
    round_id = table.bet(players[0], {"1": 10, "hunt": 20})["id"]
    table.bet(players[1], {"hunt": 300}), table.bet(players[2], {"hunt": 300})
    table.run_to("picking")
    page = auditor.get(PAGE)
    [(_, bets, _)] = page.context["stakes"]
    staked = {spot: (each.bets, each.coins) for spot, each in bets.items() if each.bets}
    assert ("Spin 1: picking" in page.text, staked) == (True, {"1": (1, 10), "hunt": (3, 620)})
    spin = table.row.pk
    for url in (PAGE, f"/admin/tables/spin/{spin}/", f"/admin/rounds/roundrow/{round_id}/"):
        text = auditor.get(url).text
        assert ('"prizes": null' in text, table.seeds.server_seed in text) == (True, False), url

    table.run_to("settled"), table.end_phase()
    [(_, *totals, _)] = auditor.get(PAGE).context["spins"][1]["totals"]
    assert totals == [3, 630]
    assert table.seeds.server_seed in auditor.get(f"/admin/tables/spin/{spin}/").text
    assert auditor.get(f"/admin/rounds/roundrow/?seed__hash={spin}").text.count("Settled") >= 3


def test_only_an_operator_closes_a_table_or_changes_its_timings(casino):
    LiveTable()
    timings = {f"{phase}_seconds": 1 for phase in ("betting", "spinning", "picking", "settled")} | {"reason": "Test"}
    operator = signed_in("operator")
    assert signed_in("auditor").post(f"{PAGE}close/", timings).status_code == 403
    assert "Nothing was changed" in operator.post(f"{PAGE}timings/", timings | {"betting_seconds": 0}, follow=True).text
    operator.post(f"{PAGE}timings/", timings), operator.post(f"{PAGE}close/", timings)
    assert Table.objects.values_list("is_open", "betting_seconds").get(pk=GAME) == (False, 1)
    assert StaffLogEntry.objects.get(action="Closed a table").before == {"is_open": True}


@pytest.mark.parametrize(
    ("stop", "start"),
    [
        (f"{PAGE}close/", f"{PAGE}open/"),
        (f"/admin/rules/game/{GAME}/disable/", f"/admin/rules/game/{GAME}/enable/"),
        ("/admin/players/housesettings/1/stop/", "/admin/players/housesettings/1/resume/"),
    ],
)
def test_a_table_is_not_late_for_the_time_that_it_was_stopped(casino, stop, start):
    operator = signed_in("operator")
    LiveTable().run_to("settled")
    Table.objects.update(due_at=clock.now() - timedelta(hours=1))
    assert operator.get(PAGE).context["is_stalled"]
    operator.post(stop, {"reason": "Test"}), operator.post(start, {"reason": "Test"})
    assert not operator.get(PAGE).context["is_stalled"]


def test_a_waiting_live_bet_stays_out_of_supports_queue(player):
    round_id, support = LiveTable().bet(player)["id"], signed_in("support")
    assert "No round is open" in support.get("/admin/rounds/openround/").text
    assert "is settled by the time that spin 1" in support.get(f"/admin/players/player/{player.id}/").text
    assert "Finish for the player" not in support.get(f"/admin/rounds/roundrow/{round_id}/").text


@pytest.mark.parametrize(
    ("query", "shown"), [("stake=100&rounds_per_hour=50", "740.74 coins"), ("stake=ten", "Enter a number")]
)
def test_the_reader_chooses_the_stake_and_pace_of_the_cost_per_hour(casino, query, shown):
    assert shown in signed_in("auditor").get(f"/admin/rules/game/money-wheel/?{query}").text


def save_timings(client, **changes):
    timings = {f"{phase}_seconds": 15 for phase in ("betting", "spinning", "picking", "settled")}
    return client.post(
        "/admin/tables/table/money-wheel/timings/", timings | changes | {"reason": "Test"}, follow=True
    ).text


def test_saving_the_right_timing_cuts_short_a_phase_that_was_mistyped(casino):
    operator = signed_in("operator")
    assert "apply from the next phase" in save_timings(operator, betting_seconds=3000)
    while advance_tables(now=clock.now()):  # A pass opens one table's spin.
        pass
    assert Spin.objects.get(table="money-wheel").ends_at > clock.now() + timedelta(seconds=2000)
    assert "the current phase has been cut short" in save_timings(operator)
    advance_tables(now=clock.now() + timedelta(seconds=15))
    assert Spin.objects.get(table="money-wheel").phase == "spinning"


def test_long_betting_on_a_beacon_cannot_be_cut_short_so_it_must_be_confirmed(casino):
    operator = signed_in("operator")
    Table.objects.update(chain=BeaconChain.objects.create(hash=QUICKNET.hash, parameters=asdict(QUICKNET)))
    assert "Tick the box if you do mean 3,000 seconds" in save_timings(operator, betting_seconds=3000)
    assert Table.objects.get(pk="money-wheel").betting_seconds == 15
    save_timings(operator, betting_seconds=3000, long_betting_is_meant="on")
    assert Table.objects.get(pk="money-wheel").betting_seconds == 3000

"""`casino players import` and `casino free-rounds grant`."""

from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from casino.core import clock
from casino.core.documents import Unreadable
from casino.core.spreadsheets.dates import DateOrder, parse_date
from casino.core.usage import UsageError
from casino.integrations.uploads import jobs, outcomes, player_files, player_import
from casino.players.models import Player
from games.rounds import traffic
from games.rounds.models import Campaign, Grant, RoundRow
from ledger.models import Transfer
from tests.backoffice.test_admin import signed_in
from tests.support.audit import audit_what_is_new, findings
from tests.support.brands import Operator
from tests.support.play import at_once, command, play_all, play_rounds
from tests.support.spreadsheets import workbook_of

HEADER = "external_id,date_of_birth,excluded_until,balance_GC,balance_SC"
PLAYERS = f"{HEADER}\n007,1990-01-31,,1500,12.50\n7,1985-06-01,permanent,0,\nzoë,2000-12-25,2099-06-30,,0.01\n"
TERMS = ("--campaign=Launch", "--game=bingo", "--stake=100", "--count=2", "--currency=SC", "--expires=2099-01-31")


@pytest.fixture
def acme(casino, monkeypatch):
    monkeypatch.setattr(outcomes, "BATCH_SIZE", 2)
    return Operator.of(time_zone="America/Sao_Paulo")


@pytest.fixture
def run(tmp_path):
    def run(content, *flags, name=("players", "import"), brand="acme"):
        (file := tmp_path / "players").write_bytes(content.encode() if isinstance(content, str) else content)
        return command(*name, brand, str(file), *flags)

    return run


def stored(acme):
    found = acme.everything("operator/players")
    return {each["external_id"]: (each["balances"], each["excluded_until"]) for each in found}


IMPORTED = {
    "007": ({"GC": 1500, "SC": 1250}, None),
    "7": ({"GC": 0, "SC": 0}, "9999-12-31T00:00:00Z"),
    "zoë": ({"GC": 0, "SC": 1}, "2099-07-01T02:59:59Z"),
}


def test_players_arrive_with_their_exclusions_and_balances_and_a_second_run_adds_nothing(acme, run):
    status, preview = run(PLAYERS, "--dry-run")
    assert (status, "New players: 3" in preview, "Balances in SC: 12.51 SC" in preview, stored(acme)) == (
        0,
        True,
        True,
        {},
    )
    assert run(PLAYERS)[0] == 0
    status, again = run(PLAYERS)
    assert (status, "New players: 0" in again, "Row " in again) == (0, True, False)
    assert (stored(acme), Transfer.objects.count()) == (IMPORTED, 3)
    assert sorted(item["type"] for item in acme.feed()[0]) == ["player.changed"] * 2 + ["transfer.made"] * 3
    play_rounds(acme.session(acme.enrol("007"), "SC"), 1)
    assert (acme.session(acme.enrol("7")).bet().refusal, findings()) == ((403, "self_excluded"), set())


@pytest.mark.parametrize(
    "content",
    [
        PLAYERS.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode("cp1252"),
        PLAYERS.replace(",", "\t").encode("utf-16"),
        'Our users\n\nUser ID,Email,DOB,Excluded until,Balance (GC),Balance (SC)\n007,a@b,31/01/1990,,"1,500",$12.50\n'
        "7,,1 June 1985,Permanent,-,\n zoë ,,2000-12-25 00:00:00,6/30/2099,,.01\n",
        workbook_of(
            Players=[
                HEADER,
                ["007", date(1990, 1, 31), "", 1500, 12.5],
                [7, date(1985, 6, 1), "permanent", 0],
                ["zoë", date(2000, 12, 25), date(2099, 6, 30), "", 0.01],
            ]
        ),
    ],
    ids=["European Excel", "UTF-16", "typed by hand", "workbook"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(acme, run, content):
    status, printed = run(content)
    assert (status, stored(acme)) == (0, IMPORTED), printed
    assert sorted(map(str, Player.objects.values_list("date_of_birth", flat=True))) == [
        "1985-06-01",
        "1990-01-31",
        "2000-12-25",
    ]


def test_every_problem_is_listed_by_row_and_nothing_is_changed(acme, run):
    rows = {
        "a,01/02/1990,,,": "could be 2 January or 1 February",
        "b,2020-01-01,,,": "is under 18",
        "c,1990-02-30,,,": "no such day",
        "d,1/2/90,,,": "only two digits",
        "e,32874,,,": "is a number",
        "f,,,,": "date_of_birth: it is empty",
        ",1990-01-01,,,": "external_id: it is empty",
        "1.23457E+11,1990-01-01,,,": "into a number",
        "123.0,1990-01-01,,,": "into a number",
        "'008,1990-01-01,,,": "apostrophe",
        "NULL,1990-01-01,,,": "where it has no value",
        "n,1990-01-01,,1,000,5": "more cells than the header",
        '="good",1990-01-01,,,': "is also in row 2",
        "good,1990-01-01,,,": "is also in row 2",
        "g,1990-01-01,yes,,": "the word permanent",
        "h,1990-01-01,,-5,": "below zero",
        "i,1990-01-01,,(5),": "below zero",
        "j,1990-01-01,,1.5,": "more decimals than GC",
        "k,1990-01-01,,,5 GC": "not an amount in SC",
        "l,1990-01-01,,lots,": "not a number",
        f"m,1990-01-01,,{2**52},": "may be at most",
    }
    status, printed = run("\n".join([HEADER, "good,1990-01-01,,5,", *rows]))
    listed = [line.strip() for line in printed.splitlines() if line.startswith("  Row")]
    assert (status, len(listed), stored(acme)) == (1, len(rows), {})
    for number, (line, cause) in enumerate(zip(listed, rows.values(), strict=True), 3):
        assert line.startswith(f"Row {number}: ")
        assert cause in line


def test_rows_with_too_many_cells_count_towards_the_limit_on_rows(acme, run, monkeypatch):
    monkeypatch.setattr(player_files, "MOST_ROWS", 3)
    with pytest.raises(UsageError, match="at most 3 players"):
        run(f"{PLAYERS}a,1990-01-01,,1,000,5\n")


def test_a_status_that_bars_a_player_is_not_passed_over(acme, run):
    rows = ["a,1990-01-01,active,", "b,1990-01-01,Self-excluded,", "c,1990-01-01,banned,permanent"]
    status, printed = run("\n".join(["user_id,dob,status,excluded_until", *rows]))
    assert (status, printed.count("  Row "), stored(acme)) == (1, 1, {})
    assert 'Row 3: Column 3 says "Self-excluded", but is not imported' in printed


@pytest.mark.parametrize(
    "heading",
    [
        "exluded_until",
        "self_excluded",
        "cool_off_until",
        "is_banned",
        "balance",
        "balance_EUR",
        "balnce_GC",
        "SC",
        "Gold Coins",
    ],
)
def test_a_column_that_would_lose_exclusions_or_coins_is_refused(acme, run, heading):
    with pytest.raises(UsageError, match=f'The column "{heading}" would not be imported'):
        run(f"external_id,date_of_birth,{heading}\na,1990-01-01,5")


def test_the_owner_of_a_file_can_say_in_which_order_its_dates_are():
    assert [parse_date("01/02/1990", order) for order in DateOrder] == [date(1990, 2, 1), date(1990, 1, 2)]
    assert parse_date("03.03.1990", None) == date(1990, 3, 3)
    with pytest.raises(Unreadable, match="if it is read month first"):
        parse_date("25/12/1990", DateOrder.MONTH_FIRST)


def test_a_player_who_is_already_here_gets_coins_only_in_an_unused_wallet_and_keeps_the_longer_exclusion(acme, run):
    for name in ("007", "7"):
        acme.player("GC", funds=5, external_id=name)
    acme.post(f"operator/players/{acme.enrol('zoë')}/self-exclusion", {"permanent": True})
    assert "Balances in SC: 12.51 SC" in run(PLAYERS, "--dry-run")[1]
    status, printed = run(PLAYERS)
    assert 'Row 2 ("007"): The player is already here, so the balance of 1,500 GC was not added' in printed
    assert (status, "Self-exclusions lengthened for those: 1" in printed) == (0, True)
    for_good, held = IMPORTED["7"][1], {"GC": 5, "SC": 0}
    expected = {"007": (held | {"SC": 1250}, None), "7": (held, for_good), "zoë": ({"GC": 0, "SC": 1}, for_good)}
    assert stored(acme) == expected
    assert ("Balances in SC: 0.00 SC" in run(PLAYERS)[1], stored(acme), findings()) == (True, expected, set())


def test_an_import_that_is_cut_short_or_run_twice_at_once_pays_nobody_twice(
    acme, run, tmp_path, monkeypatch, room_for_races
):
    create = player_import._create

    def fail_on_the_second_batch(brand, rows, now):
        create(brand, rows, now)
        if rows[0].external_id == "zoë":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(player_import, "_create", fail_on_the_second_batch), run(PLAYERS)
    assert sorted(stored(acme)) == ["007", "7"]
    again = [lambda: command("players", "import", "acme", str(tmp_path / "players"))[0]] * 3
    assert (at_once(*again), stored(acme)) == ([0, 0, 0], IMPORTED)


def test_a_command_rests_between_batches_only_while_play_is_heavy(acme, run, player, monkeypatch):
    rests, now = [], clock.now()
    monkeypatch.setattr(jobs, "time", SimpleNamespace(monotonic=lambda: 0, sleep=rests.append))
    monkeypatch.setattr(traffic, "HEAVY_ROUNDS_PER_SECOND", 1)
    monkeypatch.setattr(jobs, "is_play_heavy", lambda _: traffic.is_play_heavy(now))
    assert (run(PLAYERS)[0], rests) == (0, [])
    now = RoundRow.objects.get(id=player.bet()["id"]).created_at + timedelta(seconds=0.5)
    assert (run(PLAYERS)[0], rests) == (0, pytest.approx([rows / jobs.IMPORTS_BESIDE_PLAY for rows in (2, 3)]))


def test_a_brand_with_its_own_wallet_takes_players_but_no_balances(casino, run):
    Operator.of("own", wallet={"url": "http://127.0.0.1:9/"})
    assert "own wallet keeps its balances" in run(PLAYERS, brand="own")[1]
    assert run("external_id,date_of_birth\na,1990-01-01", brand="own")[0] == 0


def test_a_campaign_is_granted_once_to_each_player_and_reports_how_it_was_played(acme, run):
    run(PLAYERS), Operator.of("other").enrol("stranger")
    acme.put(f"operator/players/{acme.enrol('blocked')}/status", {"status": "blocked", "reason": "Tests"})
    player, ids = acme.session(acme.enrol("007"), "SC"), "external_id\n007\n7\nstranger\nblocked\n007\nnew\n"
    acme.enrol("new")

    def grant(*flags):
        return run(ids, *TERMS, *flags, name=("free_rounds", "grant"))

    assert ("Players granted: 2" in grant("--dry-run")[1], Campaign.objects.count()) == (True, 0)
    status, printed = grant()
    assert (status, [line for line in printed.splitlines() if line.startswith("Row ")]) == (
        0,
        [
            'Row 3 ("7"): The player is self-excluded.',
            'Row 4 ("stranger"): The brand has no player with this id.',
            'Row 5 ("blocked"): The player is blocked.',
            'Row 6 ("007"): The player is also in row 2.',
        ],
    )
    assert ("already been granted" in grant()[1], Grant.objects.count()) == (True, 2)
    for flag, cause in {
        "--count=3": "already gives 2 free rounds of bingo at 1.00 SC, until 2099-01-31 23:59",
        "--stake=5": "A stake must be",
        "--game=keno": "with --bet",
        "--expires=2020-01-01": "has passed",
    }.items():
        with pytest.raises(UsageError, match=cause):
            grant(flag)
    [offer] = player.get("me")["free_rounds"]
    for _ in range(2):
        player.post("rounds", {"game": "bingo", "free_rounds": offer["id"]}), play_all()
    play_rounds(player, 1), audit_what_is_new()
    campaign, won = Campaign.objects.get(), sum(each.payout for each in RoundRow.objects.exclude(free_rounds=None))
    assert (campaign.granted, campaign.played, campaign.won, findings()) == (4, 2, won, set())
    assert f"<b>{won / 100:.2f} SC</b>Won" in signed_in("auditor").get(f"/admin/rounds/campaign/{campaign.id}/").text


@pytest.mark.parametrize(
    ("cells", "balances"),
    [
        (["250.000", "40.000"], None),
        (["250.000", "0.000"], [250, 0]),
        (["25,000", "1,500"], [25_000, 1500]),
        (["25.000", "1.500"], [25_000, 1500]),
        (["1,500", "1.500"], None),
    ],
)
def test_an_amount_that_could_be_a_thousand_times_more_is_read_only_if_the_file_shows_which(acme, run, cells, balances):
    rows = [f"{number};1990-01-01;{cell}" for number, cell in enumerate(cells)]
    _, printed = run("\n".join(["external_id;date_of_birth;balance_GC", *rows]))
    assert [held["GC"] for _, (held, _) in sorted(stored(acme).items())] == (balances or [])
    assert ("could be" in printed) == (balances is None)


@pytest.mark.parametrize(
    "cell", ["2030-01-13 23:00:00 UTC", "2030/01/13 15:00:00.123 -0800", "01/13/2030 11:00 PM UTC", "2030-01-13T23:00Z"]
)
def test_an_exclusion_that_ends_at_a_time_in_another_zone_is_never_shortened(casino, run, cell):
    tokyo = Operator.of(time_zone="Asia/Tokyo")
    run(f"external_id,date_of_birth,excluded_until\na,1990-01-01,{cell}")
    assert stored(tokyo)["a"][1] == "2030-01-13T23:00:00Z"

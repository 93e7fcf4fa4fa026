"""No piece of the audit's work reads more rows as history grows, and no cheat hides at the edge of a piece."""

import json
from datetime import date, timedelta
from uuid import UUID, uuid4

import pytest
from django.db import connection, transaction

from benchmarks.history import bounded_work, long_history
from benchmarks.history.copies import Copier
from casino.core import clock, commit_log, staff_log
from casino.core.database import close_pool
from casino.players.brands import books_of
from games.rounds.models import RoundRow
from ledger import operations as ledger
from ledger.models import Kind, Transfer
from tests.support.api import new_player
from tests.support.audit import audit_what_is_new, findings
from tests.support.brands import Operator
from tests.support.play import command, play_rounds, vector_player
from verification import audit, backfill, continuous_audit, key_ranges, overdue, reports, seeds, tasks, wallets
from verification.checkpoints import coverage, receipts, signer
from verification.exports import selection, writer
from verification.models import Alert, AuditRun, Bundle, Checkpoint, CoinDay, FindingRow, GameDay, SignedTotals


@pytest.fixture
def small_pieces(casino, monkeypatch):
    """Makes every batch, page and range so small that a few rounds cross its edges."""
    for module, name, size in [
        (key_ranges, "BATCH_SIZE", 2),
        (key_ranges, "MOST_COUNTED", 2),
        (continuous_audit, "BATCH_SIZE", 1),
        (continuous_audit, "TAKEN_AT_ONCE", 1),
        (commit_log, "ENTRIES_SEARCHED_AT_A_TIME", 1),
        (seeds, "ROUNDS_COUNTED_AT_A_TIME", 2),
        (selection, "PAGE", 2),
        (selection, "PAGE_OF_ALL_BRANDS", 3),
        (wallets, "LOOK_BACK", 2),
        (reports, "PAGE", 2),
        (reports, "RANGE_OF_WINS", 2),
    ]:
        monkeypatch.setattr(module, name, size)


def credit(player, times):
    for _ in range(times):
        with transaction.atomic():
            wallet = UUID(player.id)
            ledger.post(ledger.lock([wallet]), [ledger.Move(wallet, Kind.CREDIT, 1)], now=clock.now())


def test_no_slice_page_or_scrape_reads_more_rows_with_five_times_the_history(casino, postgres, monkeypatch, request):
    monkeypatch.setattr(key_ranges, "BATCH_SIZE", 10)
    monkeypatch.setattr(key_ranges, "MOST_COUNTED", 2)
    monkeypatch.setattr(selection, "PAGE", 5)
    monkeypatch.setattr(selection, "PAGE_OF_ALL_BRANDS", 5)
    players = vector_player(), new_player()
    command("checkpoint")
    originals = [
        UUID(each) for player, rounds in zip(players, (6, 2), strict=True) for each in play_rounds(player, rounds)
    ]
    command("checkpoint")

    def rows_read_after(days):
        for _ in range(days):
            long_history.add_a_day(copier, len(originals))
        database.execute("ANALYZE")
        samples = bounded_work.samples(2)
        return {kind: max(bounded_work.cost_of(work).rows for work in samples[kind]) for kind in samples}

    # The planner rightly reads a table of a hundred rows whole. This makes it treat one as it would a long table.
    connection.cursor().execute("SET random_page_cost = 0.01")
    request.addfinalizer(close_pool)
    with postgres.as_superuser() as database:
        copier = Copier(database, originals, tables=long_history.COPIED_TABLES, step=timedelta(days=1))
        short, long = rows_read_after(20), rows_read_after(80)
    assert short["audit: rounds"] > 50
    assert {kind: (short[kind], rows) for kind, rows in long.items() if rows > short[kind] + 20} == {}


def test_the_receipts_of_a_whole_page_are_found_without_reading_other_bundles(casino, superuser):
    """The planner expects a search for 200 rounds to match most bundles, and left to itself would read them all."""
    superuser("""
        INSERT INTO verification_bundle (checkpoint, rounds, transfers, leaves, root, totals)
        SELECT number, ARRAY[gen_random_uuid()], '{}', '', '', '{}' FROM generate_series(1, 1000) AS number;
        ANALYZE verification_bundle
    """)
    page = [uuid4() for _ in range(selection.PAGE)]
    assert bounded_work.cost_of(lambda: list(Bundle.objects.filter(rounds__overlap=page))).rows >= 1000
    assert bounded_work.cost_of(lambda: receipts.receipts(page)).rows < 10


def test_a_wallet_that_has_long_had_no_bet_is_checked_without_reading_its_history(player, monkeypatch):
    monkeypatch.setattr(wallets, "LOOK_BACK", 2)
    play_rounds(player, 1)
    credit(player, 200)
    found = []
    assert bounded_work.cost_of(lambda: found.extend(wallets.check_wallets([UUID(player.id)]))).rows < 60
    assert found == []


def test_the_time_of_a_bet_far_back_in_a_wallet_is_still_checked(small_pieces, superuser):
    play_rounds(player := vector_player(), 2)
    credit(player, 7)
    play_rounds(player, 1)
    credit(player, 5)
    assert findings() == set()
    superuser("UPDATE ledger_wallet SET last_bet_at = NULL")
    assert findings() == {("balance_mismatch", None)}
    last_stake = Transfer.objects.filter(kind=Kind.STAKE).latest("seq")
    assert FindingRow.objects.get().expected == f"last_bet_at {last_stake.created_at}"
    assert (command("rebuild")[0], findings()) == (0, set())


def test_a_run_finishes_although_play_outpaces_it(small_pieces):
    play_rounds(player := vector_player(), 3)
    audit.start(staff="tests", now=clock.now())
    while audit.STAGES[AuditRun.objects.get().stage].name != "rounds":
        audit.carry_on(clock.now())
    for _ in range(2):
        play_rounds(player, 3, stake=10)
        audit.carry_on(clock.now())
    assert AuditRun.objects.values_list("rounds", "stage").get() == (3, 2)


@pytest.mark.parametrize("is_queued", [True, False], ids=["the rest are queued", "the rest are signed"])
def test_each_row_written_past_the_queue_is_named_wherever_it_falls_in_a_slice(small_pieces, superuser, is_queued):
    round_ids = play_rounds(vector_player(), 5)
    hidden = [round_ids[place] for place in (0, 1, 4)]
    transfer = str(Transfer.objects.get(round=round_ids[2], kind=Kind.STAKE).id)
    superuser("DELETE FROM core_logentry WHERE subjects && %s", [*hidden, transfer])
    if not is_queued:
        command("checkpoint")
    assert findings() == {("not_covered", each) for each in [*hidden, None]}
    assert transfer in FindingRow.objects.get(round=None).detail


def test_a_bundle_under_a_checkpoint_that_does_not_exist_covers_nothing(small_pieces, superuser):
    [round_id] = play_rounds(vector_player(), 1)
    audit_what_is_new()
    superuser("UPDATE verification_bundle SET checkpoint = 7")
    assert findings() == {("not_covered", round_id), ("not_covered", None)}


@pytest.mark.parametrize("nonce", [0, 1, 2, 3])
def test_a_round_deleted_after_its_audit_is_found_when_its_seed_is_revealed(small_pieces, superuser, nonce):
    play_rounds(player := vector_player(), 5)
    assert audit_what_is_new() == set()
    superuser("DELETE FROM rounds_settledround WHERE nonce = %s", nonce)
    player.post("seeds/rotate")
    assert audit_what_is_new() == {("nonce_mismatch", None)}


def test_a_long_seed_is_counted_in_ranges_with_no_false_finding(small_pieces):
    for player, rounds in ((new_player(), 0), (new_player(), 4), (new_player(), 5)):
        play_rounds(player, rounds)
        player.post("seeds/rotate")
    assert audit_what_is_new() == set()


def test_reports_that_are_forged_or_deleted_are_found_and_mended_on_every_day_and_brand(small_pieces, superuser):
    play_rounds(vector_player(), 1)
    command("checkpoint")
    play_rounds(Operator.of().player("SC"), 1)  # Nothing is signed for this brand yet.
    audit_what_is_new()
    honest = set(CoinDay.objects.values_list("day", "brand", "kind", "coins"))
    superuser("DELETE FROM verification_coinday WHERE brand != 'default'; DELETE FROM verification_gameday")
    forged = [(date(2020, 1, day), brand) for day in (1, 2) for brand in ("a", "default", "z")]
    CoinDay.objects.bulk_create(
        CoinDay(day=day, brand=brand, currency="COIN", kind="credit", coins=1) for day, brand in forged
    )
    assert findings() == {("report_mismatch", None)}
    named = {detail.partition(",")[0] for detail in FindingRow.objects.values_list("detail", flat=True)}
    assert named == {f"The report of {brand} for {day}" for day, brand, *_ in [*forged, *honest]}
    assert (command("rebuild")[0], findings()) == (0, set())
    assert set(CoinDay.objects.exclude(coins=0).values_list("day", "brand", "kind", "coins")) == honest


def test_a_report_dated_at_infinity_does_not_stop_the_audit(small_pieces, superuser):
    play_rounds(vector_player(), 1)
    command("checkpoint")
    superuser("UPDATE verification_gameday SET day = 'infinity'")
    assert findings() == {("report_mismatch", None), ("row_unreadable", None)}


@pytest.mark.parametrize("signed_by", ["a worker", "the command"])
def test_a_backlog_of_bundles_is_shared_among_several_checkpoints(small_pieces, monkeypatch, signed_by):
    monkeypatch.setattr(signer, "MOST_BUNDLES", 3)
    play_rounds(player := vector_player(), 3)
    audit_what_is_new()
    assert Bundle.objects.count() == 8
    if signed_by == "a worker":
        assert [signer.keep_up(clock.now()) for _ in range(3)] == [True, False, False]
        signer.keep_up(clock.now() + timedelta(minutes=2))
    else:
        command("checkpoint")
    assert [row.rounds + row.transfers for row in Checkpoint.objects.order_by("number")] == [3, 3, 2]
    assert SignedTotals.objects.latest("checkpoint").totals["COIN"]["games"]["bingo"]["staked"] == 300
    assert all(each["receipt"] for each in player.get("rounds/export")["rounds"])
    assert findings() == set()


def test_an_upgrade_does_not_sign_the_figure_in_a_damaged_row(casino, superuser):
    round_id = play_rounds(vector_player(), 3)[2]
    audit_what_is_new()
    superuser("UPDATE verification_bundle SET totals = NULL")
    superuser("UPDATE rounds_settledround SET payout = 999 WHERE id = %s", round_id)
    assert [backfill.add_missing_totals(clock.now()) for _ in range(2)] == [True, False]
    command("checkpoint")
    assert SignedTotals.objects.get().totals["COIN"]["games"]["bingo"]["paid"] == 150
    assert FindingRow.objects.values_list("code", "status").get() == ("round_row_mismatch", "resolved")
    assert findings() == set()


def test_an_export_of_one_brand_passes_over_pages_of_other_brands(small_pieces):
    ours, theirs = vector_player(), Operator.of().player("SC")
    wanted = play_rounds(ours, 4)
    play_rounds(theirs, 6)
    wanted += play_rounds(ours, 1)
    document = b"".join(writer.export(selection.pages_of_rounds(brands=frozenset(["default"])), clock.now()))
    assert [each["id"] for each in json.loads(document)["rounds"]] == wanted


def test_reports_are_whole_across_spans_of_days_and_ranges_of_wins(small_pieces, superuser):
    play_rounds(vector_player(), 5)
    superuser("UPDATE rounds_settledround SET payout = 5000 + nonce")
    days = [date(2020, 1, 1) + timedelta(days=after) for after in (0, 1, 90, 91, 92, 500)]
    book = {"brand": "default", "currency": "COIN"}
    GameDay.objects.bulk_create(GameDay(day=day, game="bingo", rounds=1, staked=10, **book) for day in days)
    CoinDay.objects.bulk_create(CoinDay(day=day, kind="credit", coins=7, **book) for day in days)
    for number in range(5):
        staff_log.record(staff="tests", action=f"Act {number}", now=RoundRow.objects.earliest("id").created_at)
    query = reports.Query(days[1], date.max, books_of(frozenset(["default"]))[0])

    def rows(name):
        return list(reports.REPORTS[name].rows(query))

    assert [row[0] for row in rows("games")] == days[:0:-1]
    assert reports.REPORTS["games"].total(query)[2:4] == (5, 50)
    assert [row[-1] for row in rows("coins")] == [42, 35, 28, 21, 14]
    assert [row[5] for row in rows("large-wins")] == [5004, 5003, 5002, 5001, 5000]
    assert reports.REPORTS["large-wins"].total(query)[4:6] == (500, 25_010)
    assert [row[2] for row in rows("staff-log") if row[1] == "tests"] == [f"Act {n}" for n in (4, 3, 2, 1, 0)]


def test_a_full_audit_that_does_not_finish_shows_in_its_age_and_is_alerted_daily(casino, settings):
    settings.ALERT_EMAILS, now, hour = ["audit@example.com"], clock.now(), timedelta(hours=1)
    assert overdue.seconds_since_last_full_audit(now) == 0
    audit.start(staff="tests", now=now)
    assert overdue.seconds_since_last_full_audit(now + hour) == 3600
    alerts = []
    for hours in (23, 25, 26, 50):
        overdue.alert_if_unfinished(now + hours * hour)
        alerts.append(Alert.objects.filter(text__contains="has not finished").count())
    assert alerts == [0, 1, 1, 2]
    AuditRun.objects.update(finished_at=now + 51 * hour)
    overdue.alert_if_unfinished(now + 100 * hour)
    assert (overdue.seconds_since_last_full_audit(now + 53 * hour), Alert.objects.count()) == (7200, 2)


def test_a_slice_that_times_out_is_logged_as_that_with_the_check_that_was_slow(casino, monkeypatch, caplog):
    play_rounds(vector_player(), 1)
    audit.start(staff="tests", now=clock.now())
    monkeypatch.setattr(coverage, "_UNBUNDLED", "SELECT %(ids)s::uuid[], pg_sleep(9)")
    real_query = coverage.query

    def query_impatiently(*arguments):
        assert real_query("SHOW statement_timeout") == [("8s",)]
        real_query("SET LOCAL statement_timeout = '50ms'")
        return real_query(*arguments)

    monkeypatch.setattr(coverage, "query", query_impatiently)
    while tasks.check_audit_slice():
        pass
    [line] = caplog.records
    assert "A database statement timed out" in line.getMessage()
    assert "coverage.py" in caplog.text

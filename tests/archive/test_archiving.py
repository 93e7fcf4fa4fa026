"""A month leaves PostgreSQL whole or not at all, and the audit notices any change to what has left."""

import io
import json
import re
import shutil
from datetime import timedelta

import psycopg
import pytest
from django.core.management import call_command
from django.db import DatabaseError, ProgrammingError

from benchmarks.history.old_months import back_at
from casino.archive import storage
from casino.archive.checks import check_store
from casino.archive.models import DatabaseSize, Month, Part, Stage
from casino.core import clock, incidents, schema
from casino.core.database import query
from casino.core.deployment import check_anchor_folder
from casino.core.ids import first_id
from games.rounds.models import RoundRow
from tests.archive.histories import DAY, FIRST, SECOND, archive_all, archive_status, signed_in_again
from tests.backoffice.test_admin import signed_in
from tests.support.audit import audit_what_is_new, findings, halve_a_bingo_win
from tests.support.play import at_once, bet_at, command, play_rounds
from tests.support.slots import Bonus
from verification import finding_store, tasks
from verification.archiving import archiver, months
from verification.findings import Finding
from verification.models import FindingRow


class Killed(BaseException):
    pass


def files_in(archive):
    return {str(file.relative_to(archive)): file.read_bytes() for file in archive.rglob("*") if file.is_file()}


def held_up():
    status, printed = command("archive", "run")
    assert (status, archive_status()["held_up_by"] in printed) == (1, True), printed
    return printed


def steps_until(stage):
    schema.allow_archiving()
    while (month := months.next_to_archive(clock.now())).stage < stage:
        archiver.take_step(month)
    return month


@pytest.mark.slow
def test_a_kill_before_any_step_is_recorded_loses_and_doubles_nothing(past, archive, monkeypatch):
    seen, record, killed = past.through_the_api(), archiver._record, set()

    def die_once_at_each_step(month, step):
        if (place := (month.name, month.stage, month.position)) in killed:
            return record(month, step)
        killed.add(place)

        def die():
            step.record()
            raise Killed

        return record(month, archiver._Step(step.position, step.changes, die))

    monkeypatch.setattr(archiver, "_record", die_once_at_each_step)
    schema.allow_archiving()
    while month := months.next_to_archive(clock.now()):
        try:
            archiver.take_step(month)
        except Killed:
            if month.stage >= Stage.DROPPING:
                assert past.ada.everything("rounds") == seen[0, "rounds?limit=4"]
    assert {stage for _, stage, _ in killed} == set(Stage) - {Stage.DONE}
    assert (past.through_the_api(), findings()) == (seen, set())
    manifests = {f"manifests/{name}.json" for name in Month.objects.values_list("name", flat=True)}
    assert files_in(archive).keys() == {*Part.objects.values_list("name", flat=True), *manifests}


def test_several_archivers_at_once_archive_each_round_once(past):
    rounds = RoundRow.objects.count()
    assert [status for status, _ in at_once(*[lambda: command("archive", "run")] * 3)] == [0, 0, 0]
    assert (archive_status()["archived_rounds"], findings()) == (rounds - 3, set())


def test_the_audit_finds_nothing_at_any_stage(past):
    for stage in (Stage.TRANSFERS, Stage.CONFIRMING, Stage.EMPTYING):
        steps_until(stage)
        assert (findings(), command("rebuild", "--check")[0]) == (set(), 0)


def test_the_task_does_nothing_until_setup_has_been_run_with_an_archive(past, settings):
    url, settings.ARCHIVE_URL = settings.ARCHIVE_URL, ""
    assert (command("setup")[0], tasks.archive_old_months.run(), Month.objects.count()) == (0, False, 0)
    settings.ARCHIVE_URL = url
    assert not tasks.archive_old_months.run()
    assert "Run `casino setup`" in archive_status()["held_up_by"]
    command("setup"), Month.objects.update(leased_until=None)
    while tasks.archive_old_months.run():
        pass
    assert archive_status()["hot_rounds"] == 3


@pytest.mark.parametrize("call", ["watch_old_month(%s)", "forget_old_keys(%s, 0, 9)", "drop_old_month(%s)"])
def test_the_application_cannot_remove_recent_history(archive, call):
    schema.allow_archiving()
    ends = [below for (below,) in query("SELECT DISTINCT below FROM monthly_partitions() ORDER BY below")]
    for below in (*ends[-3:], first_id(FIRST + DAY), None):
        with pytest.raises(ProgrammingError, match="over 35 days ago"):
            query(f"SELECT {call}", [below])
    with pytest.raises(ProgrammingError, match="no signed manifest"):
        query("SELECT drop_old_month(%s)", [ends[0]])


def test_the_hot_window_decides_which_months_go(past, settings):
    settings.HOT_WINDOW = clock.now() - SECOND + timedelta(minutes=1)
    assert "Archived" not in archive_all()
    settings.HOT_WINDOW -= timedelta(minutes=2)
    steps_until(Stage.SIGNING)
    settings.HOT_WINDOW += DAY
    assert ("Archived" in archive_all(), Part.objects.count()) == (False, 0)
    settings.HOT_WINDOW -= DAY
    assert archive_all().count("Archived") == 1
    assert (findings(), command("rebuild", "--check")[0]) == (set(), 0), "the bonus is archived, and its payout is not"


def test_an_open_round_or_a_doubtful_clock_holds_a_month_back(archive):
    with back_at(FIRST + DAY):
        bonus = Bonus()
    assert f"Round {bonus.id} is still open" in held_up()
    finding_store.record([Finding(incidents.CLOCK_WRONG, None, "It jumped.")], clock.now())
    assert "a clock was wrong" in held_up()
    assert not archive.exists()


def test_altered_history_is_not_archived(past, superuser):
    halve_a_bingo_win(superuser, past.oldest, past.ada.id)
    assert "differs from what was signed" in held_up()
    assert (archive_status()["archived_rounds"], audit_what_is_new()) == (0, {("checkpoint_mismatch", past.oldest)})


@pytest.mark.parametrize("change", ["payout = payout + 1", "game = 'keno'"])
def test_a_row_that_differs_from_its_events_is_mended_before_it_is_archived(past, superuser, change):
    before = past.ada.everything("rounds")
    superuser(f"UPDATE rounds_settledround SET {change} WHERE id = %s", past.oldest)
    assert "Its row differs from its events" in held_up()
    command("rebuild"), archive_all()
    assert past.ada.everything("rounds") == before


def test_a_month_is_given_up_only_while_it_is_neither_dropped_nor_leased(past, settings):
    month, window = steps_until(Stage.DROPPING), settings.HOT_WINDOW
    Month.objects.update(leased_until=clock.now() + DAY)
    settings.HOT_WINDOW = 1000 * DAY
    assert (months.next_to_archive(clock.now()), Month.objects.count()) == (None, 1)
    settings.HOT_WINDOW = window
    archiver.take_step(month)
    assert not months.give_up(Month.objects.all())
    with pytest.raises(DatabaseError):
        Month.objects.all().delete()
    latest = steps_until(Stage.EMPTYING)
    while latest.id == month.id:
        archiver.take_step(latest)
        latest = months.next_to_archive(clock.now())
    settings.ARCHIVE_URL = ""
    command("setup")
    assert [each.id for each in Month.objects.all()] == [month.id]


def test_events_that_have_lost_their_row_are_not_dropped(past, superuser):
    superuser("DELETE FROM rounds_settledround WHERE id = %s", past.bonus.id)
    assert "has events, but no settled row" in held_up()
    command("rebuild"), archive_all()
    assert past.bonus.round["status"] == "settled"


@pytest.mark.parametrize("is_watched", [True, False])
def test_a_round_that_lands_in_the_month_meanwhile_is_archived_too(past, superuser, is_watched):
    steps_until(Stage.DROPPING)
    bet_at(past.ada, FIRST + 2 * DAY)
    if not is_watched:
        superuser("UPDATE archive_month SET is_disturbed = false")
    archive_all()
    assert len(past.ada.everything("rounds")) == (25 if is_watched else 24)


def test_nothing_is_dropped_while_the_store_is_full_or_loses_files(past, archive, monkeypatch):
    rounds = RoundRow.objects.count()
    with monkeypatch.context() as patch:
        patch.setattr(storage.files, "write_durably", lambda *_: open("/dev/full", "wb", 0).write(b"x"))  # noqa: PTH123, SIM115
        assert "No space left" in held_up()
    for stage, lost in ((Stage.CONFIRMING, "transfers"), (Stage.DROPPING, "rounds"), (Stage.DROPPING, "manifests")):
        steps_until(stage)
        shutil.rmtree(archive / lost)
        assert "is missing" in held_up()
    finding_store.record([Finding("archive_mismatch", None, "A file is missing.")], clock.now())
    assert "the archive is damaged" in held_up()
    FindingRow.objects.update(status="resolved")
    assert RoundRow.objects.count() == rounds
    archive_all()
    assert findings() == set()


def test_a_store_that_lacks_the_earlier_months_or_is_another_casinos_is_refused(past, archive):
    (archive / "manifests").mkdir(parents=True)
    (manifest := archive / f"manifests/{FIRST:%Y-%m}.json").write_text(json.dumps({"public_key": "0" * 64}))
    assert "did not sign" in held_up()
    manifest.unlink()
    archiver.take_step(steps_until(Stage.EMPTYING))
    while (month := months.next_to_archive(clock.now())).name == f"{FIRST:%Y-%m}":
        archiver.take_step(month)
    shutil.rmtree(archive)
    assert "must name the store that has the earlier months" in held_up()


def test_the_drop_gives_way_to_a_long_reader(past, postgres, monkeypatch):
    monkeypatch.setattr(archiver, "TRIES_FOR_LOCKS", 2)
    steps_until(Stage.DROPPING)
    with psycopg.connect(postgres.url(postgres.OWNER)) as backup:
        backup.execute("LOCK TABLE rounds_commit IN ACCESS SHARE MODE")
        assert "as they are during a backup" in held_up()
        play_rounds(past.ada, 1)
    archive_all()


@pytest.mark.slow
def test_a_file_that_is_changed_missing_or_swapped_is_a_finding(past, archive):
    archive_all()
    originals = files_in(archive)
    for kind in ("rounds", "transfers", "bundles", "manifests"):
        first, second, *_ = sorted(name for name in originals if name.startswith(kind))
        flipped = bytearray(originals[first])
        flipped[len(flipped) // 3] ^= 1
        for content in (flipped, originals[second], None):
            (archive / first).write_bytes(content) if content else (archive / first).unlink()
            status, printed = command("audit")
            assert (status, f"archive_mismatch: The archive's file {first} " in printed) == (1, True), printed
            if kind == "rounds":
                assert past.ada.get(f"rounds/{past.oldest}").status in ((200, 503) if content is flipped else (503,))
        (archive / first).write_bytes(originals[first])
    assert findings() == set()


FORGED_CLOSING = """
    INSERT INTO archive_closingtransfer (part_id, wallet_id, seq, kind, balance, staked, won, minutes, created_at)
    SELECT {part}, id, seq + 1, 'credit', balance + 1, staked, won, minutes, last_moved_at FROM ledger_wallet
    WHERE id = '{bonus}'; UPDATE ledger_wallet SET seq = seq + 1, balance = balance + 1 WHERE id = '{bonus}'
"""


FORGERIES = [
    "UPDATE archive_part SET mentions = '{{}}' WHERE kind = 'rounds'",
    "DELETE FROM archive_part WHERE id = (SELECT min(id) FROM archive_part)",
    "UPDATE archive_month SET rounds = rounds + 1",
    "DELETE FROM archive_month WHERE id = (SELECT min(id) FROM archive_month)",
    "UPDATE archive_granttotal SET won = won + 1",
    FORGED_CLOSING.replace("{part}", "0"),
    FORGED_CLOSING.replace("{part}", "999999"),
    "UPDATE verification_bundle SET part = 0, rounds = '{{}}', transfers = '{{}}', leaves = '' WHERE part IS NULL",
]


@pytest.mark.slow
def test_a_change_to_what_the_database_keeps_of_the_archive_is_a_finding(past, superuser):
    archive_all()
    for forgery in FORGERIES:
        tables = re.findall(r"(?:UPDATE|DELETE FROM|INSERT INTO) (\w+)", forgery)
        superuser("".join(f"CREATE TABLE kept_{each} AS TABLE {each};" for each in tables))
        superuser(forgery.format(bonus=past.bonus.player.id))
        found = findings()
        put_back = "DELETE FROM {0}; INSERT INTO {0} TABLE kept_{0}; DROP TABLE kept_{0};"
        superuser("".join(map(put_back.format, tables)))
        assert ("archive_mismatch", None) in found, forgery
    assert findings() == set()


def test_rebuild_and_the_audit_start_from_the_closing_totals(past, superuser):
    archive_all()
    balances = [each.balance for each in past.players]
    superuser("UPDATE ledger_wallet SET balance = balance + 7, last_bet_at = NULL")
    superuser("UPDATE seeds_currentpair SET nonce = 0")
    assert {code for code, _ in findings()} == {"balance_mismatch", "nonce_mismatch"}
    command("rebuild")
    assert ([each.balance for each in past.players], findings()) == (balances, set())
    assert past.bob.get(f"rounds/{play_rounds(past.bob, 1)[0]}")["fairness"]["nonce"] == 5


def test_a_nonce_or_a_seq_that_an_archived_row_has_used_is_a_finding(past, superuser):
    archive_all()
    superuser("UPDATE seeds_currentpair SET nonce = 0")
    superuser(
        "UPDATE ledger_wallet SET (seq, balance, staked, won, minutes) = (0, 0, 0, 0, 0) WHERE id = %s",
        past.bonus.player.id,
    )
    [again] = play_rounds(signed_in_again(past.bob), 1)
    past.bonus.player.post("wallet/daily-bonus")
    assert {("nonce_mismatch", again), ("ledger_mismatch", None)} <= audit_what_is_new()


def test_the_admin_shows_the_size_the_growth_and_the_months(past, settings):
    staff, today = signed_in("auditor"), clock.now().date()
    assert "No month has been archived yet" in staff.get("/admin/archive/month/").text
    for back, mebibytes in enumerate([50, 48, 90, 88, 86], 1):  # A month was dropped two days ago.
        DatabaseSize.objects.create(day=today - back * DAY, bytes=mebibytes << 20)
    tasks.measure_database.run(), archive_all()
    page = staff.get("/admin/archive/month/").text.replace("\xa0", " ")
    assert [each for each in ("<b>2.0 MB</b>Growth a day", f"<td>{FIRST:%Y-%m}</td>", "<svg") if each not in page] == []
    assert f"<b>{archive_status()['archived_rounds']}</b>Archived rounds" in page
    assert DatabaseSize.objects.get(day=today).bytes > 10**6


def test_a_store_or_an_anchor_folder_that_cannot_be_used_is_named_at_set_up(archive, settings):
    assert (check_store(), check_anchor_folder()) == ([], [])
    assert archive_status()["next_month_due_on"] == f"{SECOND + 90 * DAY:%Y-%m-%d}"
    settings.ARCHIVE_URL, settings.ANCHOR_FOLDER = (
        (inside_a_file := archive / "probe.txt" / "x").as_uri(),
        inside_a_file,
    )
    assert [each.id for each in (*check_store(), *check_anchor_folder())] == ["casino.W008", "casino.W010"]
    call_command("setup", stdout=io.StringIO(), stderr=(warnings := io.StringIO()))
    assert "CASINO_ARCHIVE_URL cannot be used" in warnings.getvalue()

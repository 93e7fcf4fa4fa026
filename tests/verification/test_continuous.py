import email
import socketserver
import sys
import threading
from datetime import timedelta
from unittest.mock import Mock
from uuid import UUID

import pytest
from django.db import transaction
from django.db.models import Sum

from casino.core import clock
from casino.core.models import LogEntry
from casino.core.usage import UsageError
from games.rounds import runner, seed_rotation, traffic
from games.rounds.models import RoundRow
from ledger import operations as ledger
from ledger.models import Kind
from tests.support.api import new_player
from tests.support.audit import audit_what_is_new, findings
from tests.support.constraints import without_unique
from tests.support.play import at_once, bet_at, play_all, play_rounds, vector_player
from tests.support.slots import Bonus
from tests.support.tampering import tamper
from tests.support.workers import waiting
from verification import alerts, continuous_audit, finding_store, tasks, totals
from verification.models import Bundle, CoinDay, FindingRow, FindingStatus, GameDay, PlayerDay


def bundled_rounds():
    return sorted(each for ids in Bundle.objects.values_list("rounds", flat=True) for each in ids)


def test_each_round_is_audited_and_added_up_once(casino):
    play_rounds(player := vector_player(), 5)
    player.post("seeds/rotate")
    assert audit_what_is_new() == audit_what_is_new() == set()
    paid = RoundRow.objects.aggregate(paid=Sum("payout"))["paid"]
    assert GameDay.objects.values_list("game", "rounds", "staked", "paid").get() == ("bingo", 5, 500, paid)
    assert dict(CoinDay.objects.values_list("kind", "coins")) == {"welcome": 10_000, "stake": -500, "payout": paid}
    assert (PlayerDay.objects.get().players, LogEntry.objects.count()) == (1, 0)


@pytest.mark.parametrize(
    ("tampering", "code"),
    [
        ("UPDATE events SET data = replace(data, '[39,73', '[73,39')", "outcome_mismatch"),
        ("UPDATE ledger_transfer SET amount = 999 WHERE kind = 'payout'", "payout_mismatch"),
        ("UPDATE ledger_wallet SET balance = balance + 1", "balance_mismatch"),
        ("DELETE FROM events WHERE seq = 2", "event_missing"),
        ("DELETE FROM rounds_commit; DELETE FROM rounds_settledround", "event_missing"),
        ("UPDATE events SET data = '{}'", "events_unreadable"),
        ("UPDATE seeds_reveal SET server_seed = repeat('a', 64)", "seed_mismatch"),
        ("UPDATE rules_rulesversion SET document = replace(document, '150', '160')", "rules_mismatch"),
    ],
)
def test_tampering_is_found_and_never_jams_the_queue(casino, superuser, tampering, code):
    play_rounds(player := vector_player(), 3)
    player.post("seeds/rotate")
    tamper(superuser, tampering)
    assert code in {found for found, _ in audit_what_is_new()}
    assert not LogEntry.objects.exists()


def test_a_payout_forged_after_its_round_was_audited_is_found(casino):
    [lost] = play_rounds(player := vector_player(), 1)
    assert audit_what_is_new() == set()
    with transaction.atomic():
        move = ledger.Move(UUID(player.id), Kind.PAYOUT, 500, UUID(lost))
        ledger.post(ledger.lock([move.wallet]), [move], now=clock.now())
    assert audit_what_is_new() == {("payout_mismatch", lost)}


def test_a_round_that_commits_after_later_ones_were_audited_is_not_missed(room_for_races):
    slow, quick = new_player(), new_player()
    late, played, overtaken = slow.bet()["id"], threading.Event(), threading.Event()

    def commit_late():
        with transaction.atomic():
            runner.play_batch(now=clock.now())
            played.set()
            overtaken.wait(10)

    def overtake():
        played.wait(10)
        ids = play_rounds(quick, 2)
        audit_what_is_new()
        seen = bundled_rounds()
        overtaken.set()
        return seen == list(map(UUID, ids))

    assert at_once(commit_late, overtake) == [None, True]
    assert (audit_what_is_new(), bundled_rounds()[0]) == (set(), UUID(late))


def test_a_batch_that_dies_is_audited_again_and_counted_once(player, monkeypatch):
    play_rounds(player, 2)
    add = totals.report
    with monkeypatch.context() as patched:
        patched.setattr(totals, "report", lambda *rows: add(*rows) or sys.exit())
        with pytest.raises(SystemExit):
            audit_what_is_new()
    assert (audit_what_is_new(), GameDay.objects.get().rounds, len(bundled_rounds())) == (set(), 2, 2)


def test_workers_share_the_queue_while_play_goes_on(room_for_races, monkeypatch):
    monkeypatch.setattr(continuous_audit, "BATCH_SIZE", 3)
    players = [new_player() for _ in range(2)]
    results = at_once(
        *(lambda player=player: len(play_rounds(player, 30, stake=10)) for player in players),
        *[lambda: {each for _ in range(30) for each in audit_what_is_new()}] * 3,
    )
    play_all()
    assert (results, audit_what_is_new(), findings()) == ([30, 30, set(), set(), set()], set(), set())
    assert bundled_rounds() == sorted(RoundRow.objects.values_list("id", flat=True))
    assert GameDay.objects.get().rounds == RoundRow.objects.count()


def test_a_resolved_finding_opens_again_if_it_changes_or_comes_back(player, superuser):
    player.bet(), play_all(), player.post("seeds/rotate")

    def status_after(*counts):
        resolved = {"status": FindingStatus.RESOLVED, "staff": "tests", "note": "Known", "now": clock.now()}
        for finding in FindingRow.objects.all():
            finding_store.set_status(finding_id=finding.id, **resolved)
        for count in counts:
            superuser("UPDATE seeds_reveal SET rounds = %s", count), findings()
        return FindingRow.objects.get().status

    assert [status_after(5), status_after(5, 5), status_after(6), status_after(1, 6)] == [
        "open",
        "resolved",
        "open",
        "open",
    ]


@pytest.fixture
def mail_server(settings):
    received = []

    class Session(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 ready\r\n")
            for line in self.rfile:
                if line.upper().startswith(b"DATA"):
                    self.wfile.write(b"354 go on\r\n")
                    received.append(email.message_from_bytes(b"".join(iter(self.rfile.readline, b".\r\n"))))
                self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Session, bind_and_activate=False) as server:
        server.server_bind()
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = server.server_address
        settings.ALERT_EMAILS = ["audit@example.com"]

        def start():
            server.server_activate()
            threading.Thread(target=server.handle_request, daemon=True).start()
            return received

        yield start


def test_a_finding_and_a_round_set_aside_are_mailed_once_a_server_takes_them(player, superuser, mail_server):
    round_id = player.bet()["id"]
    superuser("DELETE FROM seeds_encryptedseed; UPDATE ledger_wallet SET balance = 1")
    play_all(), play_all(clock.now() + timedelta(minutes=1)), audit_what_is_new()
    with pytest.raises(UsageError, match="CASINO_SMTP_URL"):
        alerts.send()
    received = mail_server()
    alerts.send(), alerts.send()
    [message] = received
    assert (message["To"], message["Subject"]) == ("audit@example.com", "Evenhand: 2 new alerts")
    assert f"Round {round_id} of bingo was set aside" in message.get_payload()
    assert "Expected balance 9900; recorded balance 1" in message.get_payload()


def test_a_used_pair_with_no_open_round_is_rotated_after_30_days(casino):
    used, unused, busy = new_player(), new_player(), Bonus().player
    [round_id], client_seed = play_rounds(used, 1), used.get("seeds")["client_seed"]
    for days, revealed in ((29.9, [0, 0, 0]), (30.1, [1, 0, 0]), (90, [1, 0, 0])):
        seed_rotation.rotate_stale(clock.now() + timedelta(days=days))
        assert [len(each.get("seeds/history")["results"]) for each in (used, unused, busy)] == revealed
    assert used.get(f"rounds/{round_id}")["fairness"]["server_seed"]
    assert used.get("seeds")["client_seed"] == client_seed


def test_a_round_paid_twice_is_found_even_with_the_constraint_gone(casino, superuser):
    round_id = play_rounds(player := vector_player(), 3)[2]
    assert audit_what_is_new() == set()
    with without_unique(superuser, "ledger_transfer", "entry_posted_once"):
        with transaction.atomic():
            move = ledger.Move(UUID(player.id), Kind.PAYOUT, 150, UUID(round_id))
            ledger.post(ledger.lock([move.wallet]), [move], now=clock.now())
        assert audit_what_is_new() == findings() == {("payout_mismatch", round_id)}


def test_a_row_that_cannot_be_loaded_is_named_and_hides_no_other(casino, superuser):
    first, _, third = play_rounds(vector_player(), 3)
    superuser("UPDATE rounds_commit SET at = 'infinity' WHERE round = %s", first)
    superuser("UPDATE rounds_settledround SET stake = 1 WHERE id = %s", third)
    expected = {("row_unreadable", first), ("round_row_mismatch", third)}
    assert (expected <= audit_what_is_new(), expected <= findings(), LogEntry.objects.count()) == (True, True, 0)


@pytest.mark.parametrize(
    ("rounds_a_second", "cores_used", "goes_on", "slices"), [(1, 99, True, 2), (2, 10, False, 2), (2, 99, False, 1)]
)
def test_long_work_yields_to_heavy_play_and_rests_on_a_full_host(
    player, monkeypatch, rounds_a_second, cores_used, goes_on, slices
):
    now = clock.now()
    for _ in range(rounds_a_second):
        bet_at(player, now - timedelta(seconds=0.5))
    monkeypatch.setattr(clock, "now", lambda: now)
    monkeypatch.setattr(traffic, "HEAVY_ROUNDS_PER_SECOND", 2)
    monkeypatch.setattr(tasks.audit, "carry_on", long_work := Mock(return_value=True))
    monkeypatch.setattr("psutil.cpu_percent", lambda: cores_used)
    tasks.check_audit_slice(), tasks.check_audit_slice()
    assert (long_work.call_count, len(waiting("audit"))) == (slices, goes_on)

import json
from dataclasses import replace
from datetime import timedelta

import pytest

from casino.core import clock
from games.rounds.models import RoundRow
from games.seeds import vault
from tests.support.api import new_player
from tests.support.audit import audit_what_is_new, findings, rewrite_events
from tests.support.play import at_once, command, play_rounds, vector_player
from tests.support.tampering import tamper
from verification import key_ranges
from verification.audit import LEASE, STAGES, _lease, audit, carry_on, start, start_if_due
from verification.models import AuditRun, FindingRow


@pytest.fixture
def history(casino, monkeypatch):
    """A player's five settled rounds, of which the third won 150, and a pending one."""
    monkeypatch.setattr(key_ranges, "BATCH_SIZE", 2)
    player = vector_player()
    player.post("wallet/daily-bonus")
    round_ids = play_rounds(player, 5)
    player.post("seeds/rotate")
    player.bet()
    return player, round_ids[2]


def test_honest_data_has_no_findings(history):
    assert json.loads(command("audit", "--json")[1]) == {"rounds": 6, "wallets": 1, "findings": []}
    assert command("rebuild", "--check") == (0, "Rounds compared: 6. Wallets compared: 1. Differences: none.\n")


def test_honest_play_during_an_audit_has_no_findings(casino):
    players = [new_player() for _ in range(2)]
    *_, reports = at_once(
        *(lambda player=player: play_rounds(player, 40, stake=10) for player in players),
        lambda: [list(audit(AuditRun(started_at=clock.now()))) for _ in range(8)],
    )
    assert reports == [[]] * 8


@pytest.mark.parametrize(
    ("tampering", "code"),
    [
        ("UPDATE events SET data = replace(data, '[39,73', '[73,39') WHERE round = %s", "outcome_mismatch"),
        ("""UPDATE events SET data = '{"payout":999}' WHERE round = %s AND seq = 4""", "payout_mismatch"),
        ("UPDATE ledger_transfer SET amount = 999 WHERE round = %s AND kind = 'payout'", "payout_mismatch"),
        ("DELETE FROM ledger_transfer WHERE round = %s AND kind = 'payout'", "payout_mismatch"),
        ("UPDATE ledger_transfer SET amount = 10 WHERE round = %s AND kind = 'stake'", "stake_mismatch"),
        ("UPDATE ledger_transfer SET balance = 1 WHERE round = %s", "ledger_mismatch"),
        ("UPDATE rounds_settledround SET payout = 999 WHERE id = %s", "round_row_mismatch"),
        ("DELETE FROM rounds_settledround WHERE id = %s", "round_row_mismatch"),
        ("UPDATE events SET at = now() WHERE round = %s AND seq = 2", "hash_chain_broken"),
        ("UPDATE rounds_commit SET at = now() WHERE round = %s AND seq = 2", "hash_chain_broken"),
        ("UPDATE rounds_commit SET events = substr(events, 9) WHERE round = %s AND seq = 2", "events_unreadable"),
        ("DELETE FROM rounds_commit WHERE round = %s AND seq = 1", "event_missing"),
        ("DELETE FROM events WHERE round = %s AND seq = 2", "event_missing"),
        ("DELETE FROM events WHERE round = %s", "event_missing"),
        ("UPDATE events SET data = '{' WHERE round = %s AND seq = 3", "events_unreadable"),
        ("UPDATE events SET type = 'Other' WHERE round = %s AND seq = 3", "events_unreadable"),
    ],
)
def test_tampering_with_a_round_is_found_and_names_only_it(history, superuser, tampering, code):
    _, round_id = history
    assert tamper(superuser, tampering, round_id)
    found = findings()
    assert (code, round_id) in found
    assert {found_round for found_code, found_round in found if found_code != "ledger_mismatch"} <= {round_id, None}


@pytest.mark.parametrize(
    ("tampering", "code"),
    [
        ("UPDATE ledger_wallet SET balance = balance + 1", "balance_mismatch"),
        ("UPDATE ledger_transfer SET amount = amount + 1 WHERE kind = 'welcome'", "ledger_mismatch"),
        ("UPDATE rules_rulesversion SET document = replace(document, '150', '160')", "rules_mismatch"),
        ("UPDATE seeds_currentpair SET nonce = 0", "nonce_mismatch"),
        ("UPDATE seeds_currentpair SET nonce = 2", "nonce_mismatch"),
        ("UPDATE seeds_reveal SET rounds = 6", "nonce_mismatch"),
        ("UPDATE seeds_reveal SET server_seed = repeat('a', 64)", "seed_mismatch"),
    ],
)
def test_tampering_beyond_rounds_is_found(history, superuser, tampering, code):
    superuser(tampering)
    assert (code, None) in findings()


def test_a_changed_outcome_is_found_even_with_its_hashes_mended(history, superuser):
    rewrite_events(superuser, history[1], lambda e: replace(e, balls=e.balls[::-1]) if hasattr(e, "balls") else e)
    assert findings() == {("outcome_mismatch", history[1])}
    finding = FindingRow.objects.get()
    assert (finding.expected[:13], finding.recorded[-7:]) == ("balls (39, 73", "73, 39)")


def test_a_round_deleted_without_a_trace_leaves_a_gap_in_the_nonces(history, superuser):
    following = str(RoundRow.objects.get(nonce=3).id)
    for table, column in (("rounds_commit", "round"), ("rounds_settledround", "id"), ("ledger_transfer", "round")):
        superuser(f"DELETE FROM {table} WHERE {column} = %s", history[1])
    assert f"No round has the nonce before that of round {following}" in command("audit")[1]


def test_a_skipped_nonce_is_named(player, superuser):
    play_rounds(player, 1)
    superuser("UPDATE seeds_currentpair SET nonce = 2")
    [round_id] = play_rounds(player, 1)
    assert audit_what_is_new() == {("nonce_mismatch", None)}
    assert round_id in FindingRow.objects.get().detail
    assert FindingRow.objects.values_list("expected", "recorded").get() == ("1", "2")


def test_a_seed_swapped_in_the_vault_is_named(history, superuser):
    superuser("UPDATE seeds_encryptedseed SET ciphertext = %s", vault.cipher().encrypt(bytes(32)))
    assert ("seed_mismatch", history[1]) in findings()


def test_a_pair_on_another_seed_than_was_announced_is_named(history, superuser):
    superuser("UPDATE seeds_seedpair SET next_commitment_id = commitment_id WHERE number = 1")
    assert findings() == {("seed_mismatch", None)}


def test_workers_share_a_full_run_that_goes_on_where_it_was(history, superuser):
    superuser("UPDATE ledger_wallet SET balance = 1")
    now = clock.now()
    assert [start(staff="tests", now=now) for _ in range(2)] == [True, False]
    progress = []
    while carry_on(now):
        progress.append(AuditRun.objects.get().done)
    run = AuditRun.objects.get()
    assert (run.rounds, run.wallets, run.findings, run.done) == (6, 1, 1, run.total)
    assert progress == sorted(progress) != [run.total] * len(progress)

    start_if_due(now + timedelta(hours=23))
    assert not carry_on(now)
    start_if_due(now + timedelta(hours=25))
    assert carry_on(now)


def test_workers_check_slices_side_by_side_and_one_that_is_abandoned_is_taken_over(history, superuser, monkeypatch):
    first, second = (each["id"] for each in reversed(history[0].everything("rounds")[-2:]))
    superuser("UPDATE rounds_settledround SET payout = 999 WHERE id = %s", first)
    start(staff="tests", now=(now := clock.now()))
    while STAGES[(abandoned := _lease(now)).stage].name != "rounds":
        abandoned.delete()
    while carry_on(now):
        pass
    run = AuditRun.objects.get()
    assert (abandoned.keys, run.rounds, run.wallets, run.findings, run.finished_at) == ([first, second], 4, 1, 0, None)

    assert carry_on(now + 2 * LEASE)
    monkeypatch.setattr("verification.audit._lease", lambda _: abandoned)  # its first worker was only slow
    assert carry_on(now)
    monkeypatch.undo()
    assert [carry_on(now), carry_on(now)] == [True, False]
    run = AuditRun.objects.get()
    assert (run.rounds, run.findings, bool(run.finished_at)) == (6, FindingRow.objects.count(), True)
    assert str(FindingRow.objects.first().round) == first


def test_an_audit_draws_nothing_for_a_round_not_yet_played(player, monkeypatch):
    player.bet()
    monkeypatch.setattr("games.sdk.playing.draw", lambda *_: pytest.fail("Replay ran past the last event"))
    assert findings() == set()


def state(superuser):
    tables = ("seeds_currentpair", "rounds_round", "ledger_wallet", "ledger_transfer")
    return [superuser(f"SELECT * FROM {table} ORDER BY 1") for table in tables]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE ledger_wallet SET balance = 1, staked = 2, seq = 3",
        "UPDATE rounds_settledround SET payout = 0, seq = 1, game = 'other' WHERE payout = 150",
        "UPDATE rounds_openround SET due_at = now() + interval '1 year' WHERE status = 'pending'",
        "DELETE FROM rounds_openround; DELETE FROM rounds_settledround",
        "UPDATE seeds_currentpair SET nonce = 0",
    ],
)
def test_rebuild_restores_rows_and_moves_no_coin(history, superuser, damage):
    honest = state(superuser)
    superuser(damage)
    damaged = state(superuser)
    assert command("rebuild", "--check")[0] == 1
    assert state(superuser) == damaged
    assert command("rebuild")[0] == 0
    assert state(superuser) == honest


@pytest.mark.parametrize(
    "tampering",
    [
        "DELETE FROM events WHERE round = %s AND seq > 1",
        "UPDATE ledger_transfer SET amount = 999 WHERE round = %s AND kind = 'payout'",
    ],
)
def test_rebuild_does_not_copy_doubtful_history_into_rows(history, superuser, tampering):
    tamper(superuser, tampering, history[1])
    before = state(superuser)
    status, printed = command("rebuild")
    assert (status, "history is in doubt" in printed) == (1, True)
    assert state(superuser) == before

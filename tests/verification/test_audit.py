import json
from dataclasses import replace
from uuid import UUID

import pytest

from games.rounds import events, store
from games.rules.queries import by_hash
from tests.support.api import new_player
from tests.support.play import at_once, command, play_rounds, vector_player
from verification import scanning
from verification.audit import audit


@pytest.fixture
def history(casino, monkeypatch):
    """A player's five settled rounds, of which the third won 150, and a pending one."""
    monkeypatch.setattr(scanning, "BATCH_SIZE", 2)
    player = vector_player()
    player.post("wallet/daily-bonus")
    round_ids = play_rounds(player, 5)
    player.post("seeds/rotate")
    player.bet()
    return player, round_ids[2]


def findings():
    by_hash.cache_clear()
    status, printed = command("audit", "--json")
    found = json.loads(printed)["findings"]
    assert status == (1 if found else 0)
    return {(finding["code"], finding["round"]) for finding in found}


def test_honest_data_has_no_findings(history):
    assert json.loads(command("audit", "--json")[1]) == {"rounds": 6, "wallets": 1, "findings": []}
    assert command("rebuild", "--check") == (0, "Rounds compared: 6. Wallets compared: 1. Differences: none.\n")


def test_honest_play_during_an_audit_has_no_findings(casino):
    players = [new_player() for _ in range(2)]
    *_, reports = at_once(
        *(lambda player=player: play_rounds(player, 40, stake=10) for player in players),
        lambda: [audit().findings for _ in range(8)],
    )
    assert reports == [[]] * 8


@pytest.mark.parametrize(
    ("tampering", "code"),
    [
        ("UPDATE rounds_roundevent SET data = replace(data, '[39,73', '[73,39') WHERE round = %s", "outcome_mismatch"),
        ("""UPDATE rounds_roundevent SET data = '{"payout":999}' WHERE round = %s AND seq = 4""", "payout_mismatch"),
        ("UPDATE ledger_transfer SET amount = 999 WHERE round = %s AND kind = 'payout'", "payout_mismatch"),
        ("DELETE FROM ledger_transfer WHERE round = %s AND kind = 'payout'", "payout_mismatch"),
        ("UPDATE ledger_transfer SET amount = 10 WHERE round = %s AND kind = 'stake'", "stake_mismatch"),
        ("UPDATE ledger_transfer SET balance = 1 WHERE round = %s", "ledger_mismatch"),
        ("UPDATE rounds_round SET payout = 999 WHERE id = %s", "round_row_mismatch"),
        ("DELETE FROM rounds_round WHERE id = %s", "round_row_mismatch"),
        ("UPDATE rounds_roundevent SET at = now() WHERE round = %s AND seq = 2", "hash_chain_broken"),
        ("DELETE FROM rounds_roundevent WHERE round = %s AND seq = 2", "event_missing"),
        ("DELETE FROM rounds_roundevent WHERE round = %s", "event_missing"),
        ("UPDATE rounds_roundevent SET data = '{' WHERE round = %s AND seq = 3", "events_unreadable"),
        ("UPDATE rounds_roundevent SET type = 'Other' WHERE round = %s AND seq = 3", "events_unreadable"),
    ],
)
def test_tampering_with_a_round_is_found_and_names_only_it(history, superuser, tampering, code):
    _, round_id = history
    assert superuser(tampering, round_id)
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
    round_id, previous = UUID(history[1]), ""
    for record in store.histories([round_id])[round_id]:
        event = record.event()
        event = replace(event, balls=event.balls[::-1]) if record.type == "BallsCalled" else event
        forged = events.record(
            event, round_id=round_id, seq=record.seq, previous=previous, actor=record.actor, at=record.at
        )
        update = "UPDATE rounds_roundevent SET data = %s, hash = %s WHERE round = %s AND seq = %s"
        superuser(update, forged.data, previous := forged.hash, round_id, record.seq)
    superuser("UPDATE rounds_round SET head = %s WHERE id = %s", previous, round_id)
    assert findings() == {("outcome_mismatch", str(round_id))}


def test_an_audit_draws_nothing_for_a_round_not_yet_played(player, monkeypatch):
    player.bet()
    monkeypatch.setattr("games.engines.playing.draw", lambda *_: pytest.fail("Replay ran past the last event"))
    assert findings() == set()


def state(superuser):
    tables = ("seeds_currentpair", "rounds_round", "ledger_wallet", "ledger_transfer")
    return [superuser(f"SELECT * FROM {table} ORDER BY 1") for table in tables]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE ledger_wallet SET balance = 1, staked = 2, seq = 3",
        "UPDATE rounds_round SET payout = 0, seq = 1, game = 'other' WHERE payout = 150",
        "UPDATE rounds_round SET due_at = now() + interval '1 year' WHERE status = 'pending'",
        "DELETE FROM rounds_round",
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
        "DELETE FROM rounds_roundevent WHERE round = %s AND seq > 1",
        "UPDATE ledger_transfer SET amount = 999 WHERE round = %s AND kind = 'payout'",
    ],
)
def test_rebuild_does_not_copy_doubtful_history_into_rows(history, superuser, tampering):
    superuser(tampering, history[1])
    before = state(superuser)
    status, printed = command("rebuild")
    assert (status, "history is in doubt" in printed) == (1, True)
    assert state(superuser) == before

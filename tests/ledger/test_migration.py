"""Transfers and idempotency keys that a release stored, moved into their present tables in a scratch database."""

import hashlib
from datetime import UTC, datetime, timedelta
from uuid import UUID, uuid4

import pytest

from casino.core.idempotency import Keyed, Uses
from casino.core.ids import new_id
from casino.core.refusals import IdempotencyKeyReused
from tests.support.old_databases import database_at
from verification.wallets import Entry

OLD_LAYOUT = [("verification", "0008_commit_log"), ("ledger", "0004_debits_and_free_rounds")]
NEW_LAYOUT = [("core", "0009_index_keys"), ("ledger", "0007_index_transfers")]
SIGNED_FIELDS = ", ".join(Entry.__struct_fields__)
ADD_PLAYER = """
    INSERT INTO players_player (id, wallet_id, external_id, password_hash, date_of_birth, status, created_at)
    VALUES (%s, %s, 'someone', '', '1990-01-01', 'active', now())
"""
MAY = datetime(2024, 5, 31, 23, 59, 59, tzinfo=UTC)


@pytest.fixture
def old(casino, postgres):
    with database_at(OLD_LAYOUT, postgres) as (database, migrate):
        yield database, lambda: migrate(NEW_LAYOUT)


def add_transfers(database, wallet, round_id):
    """Store a round that is staked in May and paid twice in June, and a credit from the wrong account."""
    rows = [
        (wallet, 1, "credit", "promotions", True, None, "a gift 🎲", MAY),
        (wallet, 2, "from_operator", "operators", True, round_id, "", MAY),
        (wallet, 3, "stake", "games", False, round_id, "", MAY),
        (wallet, 4, "payout", "games", True, round_id, "", MAY + timedelta(seconds=1)),
        (wallet, 5, "payout", "games", True, round_id, "", MAY + timedelta(seconds=2)),
        (wallet, 6, "to_operator", "operators", False, round_id, "", MAY + timedelta(seconds=3)),
        (uuid4(), 7, "credit", "games", True, None, "", MAY),
    ]
    database.execute(
        "INSERT INTO ledger_wallet (id, balance, seq, staked, won, minutes) VALUES (%s, 0, 0, 0, 0, 0)", [wallet]
    )
    database.cursor().executemany(
        f"INSERT INTO ledger_transfer ({SIGNED_FIELDS}) "
        "VALUES (%s, %s, %s, %s, %s, %s, 11, 12, 13, 14, 15, %s, %s, %s)",
        [(new_id(row[-1]), *row) for row in rows],
    )


def test_transfers_and_keys_are_moved_unchanged_even_where_history_was_altered(old):
    database, migrate = old
    constraints = "SELECT conname FROM pg_constraint WHERE conrelid = 'ledger_transfer'::regclass AND contype = 'f'"
    for name in ("one_stake_one_payout", "transfer_fits_its_kind", *database.execute(constraints).fetchone()):
        database.execute(f"ALTER TABLE ledger_transfer DROP CONSTRAINT {name}")
    add_transfers(database, player := uuid4(), round_id := new_id(MAY))
    database.execute(ADD_PLAYER, [player, player])
    keys = {round_id: Keyed(player, "clé 🎲", ["bingo", 10]), uuid4(): Keyed(UUID(int=0), "clé 🎲", ["credit", 5])}
    for (resource, each), request in zip(keys.items(), (b'["bingo",10]', b'["credit",5]'), strict=True):
        row = each.scope, each.key, hashlib.sha256(request).digest(), resource
        database.execute("INSERT INTO core_idempotencykey VALUES (%s, %s, %s, %s)", row)
    read = f"SELECT {SIGNED_FIELDS} FROM ledger_transfer ORDER BY seq"
    before, logged = database.execute(read).fetchall(), database.execute("TABLE core_logentry").fetchall()

    migrate()

    assert database.execute(read).fetchall() == before
    assert database.execute("TABLE core_logentry").fetchall() == logged
    placed = database.execute("SELECT number, right(tableoid::regclass::text, 2) FROM ledger_transfer ORDER BY seq")
    assert list(placed) == [(None, "05"), (1, "05"), (2, "05"), (3, "06"), (3, "06"), (4, "06"), (None, "05")]
    of_check, of_index = sorted(detail for (detail,) in database.execute("SELECT detail FROM core_incident"))
    assert "ledger_transfer_2024_06 that violate the constraint entry_posted_once" in of_index
    assert "transfer_fits_its_kind" in of_check

    uses = Uses(database.execute("SELECT digest, fingerprint, resource FROM core_idempotencykey"))
    assert [uses.made_by(each) for each in keys.values()] == list(keys)
    with pytest.raises(IdempotencyKeyReused):
        uses.made_by(Keyed(player, "clé 🎲", ["bingo", 20]))
    assert database.execute("SELECT resource FROM core_idempotencykey WHERE is_for_bet").fetchall() == [(round_id,)]

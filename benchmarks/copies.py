"""A long history in a short time: copies of real rounds, made in SQL. They would not pass a full audit."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

import psycopg

# Copy number n of each round is dated n hours earlier, and has a new id to match. `moved` keeps the id's random end.
PREPARE = """
    SET session_replication_role = replica;
    CREATE FUNCTION pg_temp.moved(id uuid, n int) RETURNS uuid LANGUAGE sql IMMUTABLE RETURN
        (lpad(to_hex(('x' || left(replace(id::text, '-', ''), 12))::bit(48)::bigint - n * 3600000::bigint), 12, '0')
        || right(replace(id::text, '-', ''), 20))::uuid;
    CREATE TEMP TABLE rounds AS SELECT * FROM rounds_round WHERE id = ANY(%s);
    CREATE TEMP TABLE keys AS SELECT * FROM core_idempotencykey WHERE resource IN (SELECT id FROM rounds);
    CREATE TEMP TABLE events AS SELECT * FROM rounds_roundevent WHERE round IN (SELECT id FROM rounds);
    CREATE TEMP TABLE transfers AS SELECT * FROM ledger_transfer WHERE round IN (SELECT id FROM rounds)
"""
COPY = """
    INSERT INTO core_idempotencykey ({keys}) SELECT {moved_keys} FROM generate_series({first}, {last}) n, keys;
    INSERT INTO rounds_round ({rounds}) SELECT {moved_rounds} FROM generate_series({first}, {last}) n, rounds;
    INSERT INTO rounds_roundevent ({events}) SELECT {moved_events} FROM generate_series({first}, {last}) n, events;
    INSERT INTO ledger_transfer ({transfers}) SELECT {moved_transfers} FROM generate_series({first}, {last}) n,
        transfers
"""
EARLIER = "{} - n * interval '1 hour'"
MOVED = {
    "rounds": {
        "id": "pg_temp.moved(id, n)",
        "nonce": "nonce - n * 100000",
        "created_at": EARLIER,
        "settled_at": EARLIER,
    },
    "keys": {"key": "md5(key || n)", "resource": "pg_temp.moved(resource, n)"},
    "events": {"round": "pg_temp.moved(round, n)", "at": EARLIER},
    "transfers": {
        "id": "pg_temp.moved(id, n)",
        "round": "pg_temp.moved(round, n)",
        "seq": "seq - n * 100000",
        "created_at": EARLIER,
    },
}


class Copier:
    def __init__(self, database: psycopg.Connection[Any], originals: Sequence[UUID]) -> None:
        self._database, self._originals, self._copies = database, len(originals), 0
        psycopg.ClientCursor(database).execute(PREPARE, [list(originals)])

    def add(self, rounds: int) -> None:
        first, self._copies = self._copies + 1, self._copies + -(-rounds // self._originals)
        parts = {}
        for name, changes in MOVED.items():
            columns = [column.name for column in self._database.execute(f"TABLE {name} LIMIT 0").description or ()]
            parts[name] = ", ".join(columns)
            parts[f"moved_{name}"] = ", ".join(changes.get(column, "{}").format(column) for column in columns)
        self._database.execute(COPY.format(first=first, last=self._copies, **parts))

"""Makes a long history in a short time, by copying real rounds in SQL.

The copies keep their originals' hashes, so they would not pass a full audit.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any
from uuid import UUID

import psycopg

ROUND_TABLES = ("core_idempotencykey", "rounds_round", "rounds_roundevent", "ledger_transfer")

# Copy number n of each row is dated n steps earlier, and has a new id to match. `moved` keeps the id's random end.
PREPARE = """
    SET session_replication_role = replica;
    CREATE FUNCTION pg_temp.moved(id uuid, n int) RETURNS uuid LANGUAGE sql IMMUTABLE RETURN encode(overlay(
        uuid_send(id) PLACING substr(int8send(
            ('x' || encode(substr(uuid_send(id), 1, 6), 'hex'))::bit(48)::bigint - n * %(milliseconds)s::bigint
        ), 3) FROM 1
    ), 'hex')::uuid;
    CREATE FUNCTION pg_temp.earlier(moment timestamptz, n int) RETURNS timestamptz LANGUAGE sql STABLE
        RETURN moment - n * %(step)s;
    CREATE TEMP TABLE original_rounds_round AS SELECT * FROM rounds_round WHERE id = ANY(%(rounds)s) ORDER BY id;
    CREATE TEMP TABLE original_core_idempotencykey AS
        SELECT * FROM core_idempotencykey WHERE resource = ANY(%(rounds)s);
    CREATE TEMP TABLE original_rounds_roundevent AS
        SELECT * FROM rounds_roundevent WHERE round = ANY(%(rounds)s) ORDER BY round, seq;
    CREATE TEMP TABLE original_ledger_transfer AS
        SELECT * FROM ledger_transfer WHERE round = ANY(%(rounds)s) ORDER BY id
"""
PREPARE_BUNDLES = """
    CREATE TEMP TABLE original_verification_bundle AS
        SELECT * FROM verification_bundle WHERE rounds && ARRAY(SELECT id FROM original_rounds_round)
            OR transfers && ARRAY(SELECT id FROM original_ledger_transfer) ORDER BY id
"""
COPY = """
    INSERT INTO {table} ({columns}) SELECT {values} FROM generate_series({first}, {last}) AS n, original_{table}
"""
CHANGES = {
    "rounds_round": {
        "id": "pg_temp.moved(id, n)",
        "nonce": "nonce - n * 100000",
        "created_at": "pg_temp.earlier(created_at, n)",
        "settled_at": "pg_temp.earlier(settled_at, n)",
    },
    "core_idempotencykey": {"digest": "md5(digest::text || n)::uuid", "resource": "pg_temp.moved(resource, n)"},
    "rounds_roundevent": {"round": "pg_temp.moved(round, n)", "at": "pg_temp.earlier(at, n)"},
    "ledger_transfer": {
        "id": "pg_temp.moved(id, n)",
        "round": "pg_temp.moved(round, n)",
        "seq": "seq - n * 100000",
        "created_at": "pg_temp.earlier(created_at, n)",
    },
    # A copied bundle waits for the next checkpoint, and its totals are those of the day to which it has moved.
    "verification_bundle": {
        "id": "nextval('verification_bundle_id_seq')",
        "checkpoint": "NULL",
        "totalled_in": "NULL",
        "rounds": "ARRAY(SELECT pg_temp.moved(id, n) FROM unnest(rounds) AS listed (id))",
        "transfers": "ARRAY(SELECT pg_temp.moved(id, n) FROM unnest(transfers) AS listed (id))",
        "totals": "regexp_replace(totals::text, '[0-9]{4}-..-..', pg_temp.earlier(now(), n)::date::text, 'g')::jsonb",
    },
}


class Copier:
    """Adds copies of some rounds' rows to the given tables. Each set of copies is one `step` older than the last."""

    def __init__(
        self,
        database: psycopg.Connection[Any],
        originals: Sequence[UUID],
        *,
        tables: Sequence[str] = ROUND_TABLES,
        step: timedelta = timedelta(hours=1),
        copies_made: int = 0,
    ) -> None:
        self._database, self._originals, self._tables, self._copies = database, len(originals), tables, copies_made
        parameters = {"rounds": list(originals), "step": step, "milliseconds": step // timedelta(milliseconds=1)}
        psycopg.ClientCursor(database).execute(PREPARE, parameters)
        if "verification_bundle" in tables:
            database.execute(PREPARE_BUNDLES)

    def add(self, rounds: int) -> None:
        """Add at least this many rounds, in whole sets of copies."""
        first, self._copies = self._copies + 1, self._copies + -(-rounds // self._originals)
        self._database.execute(";".join(self._statement(table, first, self._copies) for table in self._tables))

    def _statement(self, table: str, first: int, last: int) -> str:
        columns = [column.name for column in self._database.execute(f"TABLE {table} LIMIT 0").description or ()]
        values = [CHANGES[table].get(column, column) for column in columns]
        return COPY.format(table=table, columns=", ".join(columns), values=", ".join(values), first=first, last=last)

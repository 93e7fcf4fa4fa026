"""Makes a long history in a short time, by copying real rounds in SQL.

Copy number n of a row is dated n steps earlier than its original, and has a new id to match. A copy's draws do not
follow from its nonce, so it would not pass a full audit.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self
from uuid import UUID

import psycopg

# `moved` keeps an id's random end. `chained` gives an event's hash from the canonical JSON on each side of the hash
# before it, and `in_json` writes a time as that JSON has it.
_PREPARE = """
    SET session_replication_role = replica;
    CREATE FUNCTION pg_temp.moved(id uuid, n int) RETURNS uuid LANGUAGE sql IMMUTABLE RETURN encode(overlay(
        uuid_send(id) PLACING substr(int8send(
            ('x' || encode(substr(uuid_send(id), 1, 6), 'hex'))::bit(48)::bigint - n * %(milliseconds)s::bigint
        ), 3) FROM 1
    ), 'hex')::uuid;
    CREATE FUNCTION pg_temp.earlier(moment timestamptz, n int) RETURNS timestamptz LANGUAGE sql STABLE
        RETURN moment - n * %(step)s;
    CREATE FUNCTION pg_temp.in_json(moment timestamptz) RETURNS text LANGUAGE sql STABLE
        RETURN replace(to_char(moment AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), '.000000', '');
    CREATE FUNCTION pg_temp.link(previous text, before text, after text) RETURNS text LANGUAGE sql STABLE
        RETURN encode(sha256(convert_to(before || previous || after, 'UTF8')), 'hex');
    CREATE AGGREGATE pg_temp.chained(text, text) (sfunc = pg_temp.link, stype = text, initcond = '');
    CREATE TEMP TABLE originals AS SELECT id FROM rounds_round WHERE id = ANY(%(rounds)s);
    ANALYZE originals
"""
_NUMBERS_APART = 100_000  # No real nonce, and no real sequence number of a wallet, is this high.
_OF_THE_ROUNDS = "IN (TABLE originals)"
_BUNDLED = """
    rounds && ARRAY(TABLE originals) OR transfers && ARRAY(SELECT id FROM original_ledger_transfer) ORDER BY id
"""


@dataclass(frozen=True)
class CopiedTable:
    """How one table's rows are copied. `changes` has an SQL expression, in n, for each column that differs."""

    name: str
    originals: str  # This follows WHERE, in the query for the real rounds' rows.
    changes: Mapping[str, str]


def _moved(*columns: str) -> dict[str, str]:
    return {column: f"pg_temp.moved({column}, n)" for column in columns}


def _earlier(*columns: str) -> dict[str, str]:
    return {column: f"pg_temp.earlier({column}, n)" for column in columns}


_MOVED_BUNDLE = {
    "id": "nextval('verification_bundle_id_seq')",
    "rounds": "ARRAY(SELECT pg_temp.moved(id, n) FROM unnest(rounds) AS listed (id))",
    "transfers": "ARRAY(SELECT pg_temp.moved(id, n) FROM unnest(transfers) AS listed (id))",
}
TRANSFERS = CopiedTable(
    "ledger_transfer",
    f"round {_OF_THE_ROUNDS} ORDER BY id",
    _moved("id", "round") | _earlier("created_at") | {"seq": f"seq - n * {_NUMBERS_APART}"},
)
# A copied bundle waits for the next checkpoint, and its totals are those of the day to which it has moved.
BUNDLES = CopiedTable(
    "verification_bundle",
    _BUNDLED,
    {
        **_MOVED_BUNDLE,
        "checkpoint": "NULL",
        "totalled_in": "NULL",
        "totals": "regexp_replace(totals::text, '[0-9]{4}-..-..', pg_temp.earlier(now(), n)::date::text, 'g')::jsonb",
    },
)
KEYS = CopiedTable(
    "core_idempotencykey", f"resource {_OF_THE_ROUNDS}", {"digest": "md5(digest::text || n)::uuid"} | _moved("resource")
)
ROUNDS = (
    CopiedTable(
        "rounds_settledround",
        f"id {_OF_THE_ROUNDS} ORDER BY id",
        _moved("id") | _earlier("created_at", "settled_at") | {"nonce": f"nonce - n * {_NUMBERS_APART}"},
    ),
    CopiedTable("rounds_commit", f"round {_OF_THE_ROUNDS} ORDER BY round, seq", _moved("round") | _earlier("at")),
)

# An upgrade treats damaged history differently from sound history. So these copies have true hash chains, and each
# round's row agrees with its events.
_RELEASED_DATA = f"""
    CASE seq WHEN 1 THEN
        regexp_replace(data, '"nonce":[0-9]+', '"nonce":' || (data::json ->> 'nonce')::bigint + n * {_NUMBERS_APART})
    ELSE data END
"""
_RELEASED_HASH = f"""
    pg_temp.chained(
        format('{{"actor":"%s","at":"%s","data":%s,"previous":"',
            actor, pg_temp.in_json(pg_temp.earlier(at, n)), {_RELEASED_DATA}),
        format('","round":"%s","seq":%s,"type":"%s","version":%s}}', pg_temp.moved(round, n), seq, type, version)
    ) OVER (PARTITION BY round ORDER BY seq)
"""
_RELEASED_HEAD = """(
    SELECT hash FROM rounds_roundevent event
    WHERE event.round = pg_temp.moved(original.id, n) AND event.seq = original.seq
)"""
_RELEASED_TABLES = (
    CopiedTable(
        "rounds_roundevent",
        f"round {_OF_THE_ROUNDS} ORDER BY round, seq",
        _moved("round") | _earlier("at") | {"data": _RELEASED_DATA, "hash": _RELEASED_HASH},
    ),
    CopiedTable(
        "rounds_round",
        f"id {_OF_THE_ROUNDS} ORDER BY id",
        _moved("id")
        | _earlier("created_at", "settled_at")
        | {"nonce": f"nonce + n * {_NUMBERS_APART}", "head": _RELEASED_HEAD},
    ),
    TRANSFERS,
    CopiedTable("core_idempotencykey", f"resource {_OF_THE_ROUNDS}", {"key": "md5(key || n)"} | _moved("resource")),
    CopiedTable("verification_bundle", _BUNDLED, _MOVED_BUNDLE),
    CopiedTable(
        "integrations_item",
        f"subject {_OF_THE_ROUNDS} ORDER BY number",
        _moved("subject")
        | {"number": "(SELECT max(number) FROM integrations_item) + row_number() OVER (ORDER BY number)"},
    ),
)


class Copier:
    """Adds copies of some settled rounds' rows to the given tables. Each set is one `step` older than the last."""

    def __init__(
        self,
        database: psycopg.Connection[Any],
        originals: Sequence[UUID],
        *,
        tables: Sequence[CopiedTable] = (*ROUNDS, TRANSFERS, KEYS),
        step: timedelta = timedelta(hours=1),
        copies_made: int = 0,
    ) -> None:
        self._database, self._originals, self._copies = database, len(originals), copies_made
        parameters = {"rounds": list(originals), "step": step, "milliseconds": step // timedelta(milliseconds=1)}
        psycopg.ClientCursor(database).execute(_PREPARE, parameters)
        self._inserts = [self._prepare(table) for table in tables]

    @classmethod
    def for_a_release(cls, database: psycopg.Connection[Any], originals: Sequence[UUID]) -> Self:
        """Return a copier for a database that b75fdc3 or 4aafcbb has written. The first of those has no feed."""
        present = {name for (name,) in database.execute("SELECT tablename FROM pg_tables")}
        return cls(database, originals, tables=[table for table in _RELEASED_TABLES if table.name in present])

    def add(self, rounds: int) -> None:
        """Add at least this many rounds, in whole sets of copies."""
        for _ in range(math.ceil(rounds / self._originals)):
            self._copies += 1
            copy_number = f"(SELECT {self._copies} AS n) AS copy_number"
            self._database.execute(";".join(f"{insert}, {copy_number}" for insert in self._inserts))

    def _prepare(self, table: CopiedTable) -> str:
        """Set the real rounds' rows aside, and return the statement that copies them, all but its copy's number."""
        kept = f"original_{table.name}"
        self._database.execute(f"CREATE TEMP TABLE {kept} AS SELECT * FROM {table.name} WHERE {table.originals}")
        columns = [column.name for column in self._database.execute(f"TABLE {kept} LIMIT 0").description or ()]
        values = [table.changes.get(column, column) for column in columns]
        return f"INSERT INTO {table.name} ({', '.join(columns)}) SELECT {', '.join(values)} FROM {kept} AS original"

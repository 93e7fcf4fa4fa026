"""Copies rounds into the compact tables. Nothing is mended on the way, so whatever the audit found, it finds again."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from uuid import UUID

import msgspec
from django.db import migrations
from django.db.backends.utils import CursorWrapper

from casino.core.table_rebuilds import Slice, copy_in_slices
from games.rounds.events import Record
from games.rounds.packing import References, pack_as_found

# Only tampering leaves a null here, or a time that Python cannot hold. Such a time is copied afterwards, in SQL.
READ_EVENTS = """
    SELECT coalesce(round, '00000000-0000-0000-0000-000000000000'), coalesce(seq, 0), coalesce(type, ''),
        coalesce(version, 0), coalesce(data, ''), coalesce(actor, ''),
        CASE WHEN at BETWEEN '0002-01-01' AND '9999-01-01' THEN at END, coalesce(hash, '')
    FROM rounds_roundevent WHERE {slice} ORDER BY round, seq
"""
COPY_ODD_TIMES = """
    UPDATE rounds_commit AS packed SET at = event.at FROM rounds_roundevent AS event
    WHERE packed.round = ANY(%s) AND packed.at IS NULL AND (event.round, event.seq) = (packed.round, packed.seq)
"""
COMMIT_COLUMNS = {
    "round": "uuid",
    "seq": "int4",
    "at": "timestamptz",
    "head": "bytea",
    "events": "bytea",
    "player_id": "uuid",
    "seed_id": "int8",
    "rules_id": "int4",
    "settles": "bool",
}

# Each table lacks the columns that only the other needs. If an old row had a wrong value in one of those, its copy gets
# the impossible `seq` 0 instead, so that it still differs from its events until `casino rebuild` mends it.
SHARED_COLUMNS = """
    id, player_id, nonce, stake, created_at, table_spin, table_seq, rules_version, external, free_rounds, game,
    currency, finisher, finished_by
"""
COPY_SUMMARIES = f"""
    WITH old AS (
        SELECT *, settled_at IS NOT NULL AND payout IS NOT NULL AS is_settled,
            (SELECT number FROM seeds_commitment WHERE hash = server_seed_hash) AS seed_id,
            CASE WHEN length(head) = 64 AND head !~ '[^0-9a-f]' THEN decode(head, 'hex')
                ELSE sha256(convert_to(head, 'UTF8'))
            END AS binary_head
        FROM rounds_round_old WHERE {{slice}}
    ), still_open AS (
        INSERT INTO rounds_openround ({SHARED_COLUMNS}, seed_id, head, status, due_at, expires_at, failures, seq)
        SELECT {SHARED_COLUMNS}, seed_id, binary_head, status, due_at, expires_at, failures,
            CASE WHEN settled_at IS NULL AND payout IS NULL THEN seq ELSE 0 END
        FROM old WHERE NOT is_settled
    )
    INSERT INTO rounds_settledround ({SHARED_COLUMNS}, seed_id, head, payout, settled_at, seq)
    SELECT {SHARED_COLUMNS}, seed_id, binary_head, payout, settled_at,
        CASE WHEN status = 'settled' AND due_at IS NULL AND expires_at IS NULL AND failures = 0 THEN seq ELSE 0 END
    FROM old WHERE is_settled ORDER BY id
"""


class Opening(msgspec.Struct):
    """What a round's first event says of the rows that its commit will refer to."""

    player: UUID = UUID(int=0)
    server_seed_hash: str = ""
    rules_hash: str = ""


def opening_of(records: Sequence[Record]) -> Opening:
    try:
        return msgspec.json.decode(records[0].data, type=Opening)
    except (msgspec.DecodeError, RecursionError):
        return Opening()


def look_up(cursor: CursorWrapper, statement: str, hashes: set[str]) -> dict[str, int]:
    cursor.execute(statement, [[each for each in hashes if "\0" not in each]])
    return dict(cursor.fetchall())


def copy_events(cursor: CursorWrapper, slice_: Slice) -> None:
    cursor.execute(READ_EVENTS.format(slice=slice_.condition("round")))
    records = [Record(*row) for row in cursor.fetchall()]
    histories = [list(history) for _, history in groupby(records, attrgetter("round"))]
    openings = [opening_of(history) for history in histories]
    seeds = look_up(
        cursor,
        "SELECT hash, number FROM seeds_commitment WHERE hash = ANY(%s)",
        {each.server_seed_hash for each in openings},
    )
    rules = look_up(
        cursor,
        "SELECT rules_hash, id FROM rules_rulesversion WHERE rules_hash = ANY(%s)",
        {each.rules_hash for each in openings},
    )
    with cursor.copy(f"COPY rounds_commit ({', '.join(COMMIT_COLUMNS)}) FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(list(COMMIT_COLUMNS.values()))
        for history, opening in zip(histories, openings, strict=True):
            references = References(opening.player)
            if opening.server_seed_hash in seeds and opening.rules_hash in rules:
                references = References(opening.player, opening.server_seed_hash, opening.rules_hash)
            for commit in pack_as_found(history, references):
                *fields, seed_hash, rules_hash, settles = msgspec.structs.astuple(commit)
                copy.write_row((*fields, seeds.get(seed_hash), rules.get(rules_hash), settles))
    if with_odd_times := [record.round for record in records if record.at is None]:
        cursor.execute(COPY_ODD_TIMES, [with_odd_times])


class Migration(migrations.Migration):
    atomic = False

    dependencies = [("rounds", "0009_compact_tables")]

    operations = [
        copy_in_slices(old_table="rounds_roundevent", key="round", copy=copy_events, label="Events", rows=8000),
        copy_in_slices(old_table="rounds_round_old", key="id", copy=COPY_SUMMARIES, label="Rounds"),
    ]

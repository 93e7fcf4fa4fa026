"""The event store: all the SQL that locks, loads and saves rounds, any number at a time."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from datetime import datetime
from uuid import UUID

from casino.core.database import recordset, run
from games.rounds.events import Record
from games.rounds.state import Round, Summary

_COLUMNS = [field.name for field in fields(Summary)]
_SUMMARIES = f"SELECT {', '.join(_COLUMNS)} FROM rounds_round"

_READ = f"{_SUMMARIES} WHERE id = ANY(%s)"
_LOCK = f"{_SUMMARIES} WHERE id = %s FOR NO KEY UPDATE"
_CLAIM = f"{_SUMMARIES} WHERE due_at <= %s ORDER BY due_at LIMIT %s FOR NO KEY UPDATE SKIP LOCKED"
_CLAIM_ONE = f"{_SUMMARIES} WHERE due_at <= %s AND id = %s FOR NO KEY UPDATE SKIP LOCKED"
_ANY_DUE = "SELECT 1 FROM rounds_round WHERE due_at <= %s ORDER BY due_at LIMIT 1"

_OPEN_ROUND = """
    SELECT id FROM rounds_round WHERE player_id = %s AND game = %s AND settled_at IS NULL AND table_spin IS NULL
"""

_HISTORIES = """
    SELECT round, seq, type, version, data, actor, at, hash
    FROM rounds_roundevent WHERE round = ANY(%s) ORDER BY round, seq
"""

# The key (round, seq) refuses a second writer, should one ever get past the round's lock.
_SAVE = f"""
    WITH events AS (
        INSERT INTO rounds_roundevent SELECT * FROM json_populate_recordset(NULL::rounds_roundevent, %s)
    )
    INSERT INTO rounds_round SELECT * FROM json_populate_recordset(NULL::rounds_round, %s)
    ON CONFLICT (id) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _COLUMNS if name != "id")}
"""


def claim_due(now: datetime, limit: int) -> list[Summary]:
    """Lock the rounds that have been due longest, passing over those that others hold."""
    return [Summary(*row) for row in run(_CLAIM, now, limit)]


def claim_if_due(round_id: UUID, now: datetime) -> list[Summary]:
    return [Summary(*row) for row in run(_CLAIM_ONE, now, round_id)]


def any_due(now: datetime) -> bool:
    """Locked or not."""
    return bool(run(_ANY_DUE, now))


def lock(round_id: UUID) -> Summary | None:
    return next((Summary(*row) for row in run(_LOCK, round_id)), None)


def summaries(round_ids: Collection[UUID]) -> dict[UUID, Summary]:
    return {row[0]: Summary(*row) for row in run(_READ, list(round_ids))}


def open_round_id(player_id: UUID, game: str) -> UUID | None:
    return next((row[0] for row in run(_OPEN_ROUND, player_id, game)), None)


def histories(round_ids: Collection[UUID]) -> dict[UUID, list[Record]]:
    found: dict[UUID, list[Record]] = {round_id: [] for round_id in round_ids}
    for row in run(_HISTORIES, list(round_ids)) if round_ids else ():
        found[row[0]].append(Record(*row))
    return found


def save(rounds: Sequence[Round]) -> None:
    write([round_.summary for round_ in rounds], [record for round_ in rounds for record in round_.unsaved])


def write(rows: Sequence[Summary], records: Sequence[Record] = ()) -> None:
    if rows:
        run(_SAVE, recordset(records), recordset(rows))

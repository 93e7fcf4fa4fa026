"""The event store: all the SQL that locks, loads and saves rounds, any number at a time."""

from collections.abc import Collection, Sequence
from datetime import datetime
from uuid import UUID

from casino.core.sql import Rows, Statement, array, nothing, recordset, run
from games.rounds.events import Record
from games.rounds.state import Round, Summary
from games.sdk.events import Event

_COLUMNS = Summary.__struct_fields__
_SUMMARIES = f"SELECT {', '.join(_COLUMNS)} FROM rounds_round"

_READ = f"{_SUMMARIES} WHERE id = ANY($1)"
_LOCK = f"{_SUMMARIES} WHERE id = $1 AND player_id = coalesce($2, player_id) FOR NO KEY UPDATE"
_SOLO = "due_at <= $1 AND table_spin IS NULL"
# While a table is choosing, only those that have yet to be shown the spin have anything to do.
_LIVE = "due_at <= $1 AND table_spin IS NOT NULL AND server_seed_hash = $2 AND (expires_at IS NULL OR NOT $3)"
_CLAIM = f"{_SUMMARIES} WHERE {_SOLO} ORDER BY due_at LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED"
_CLAIM_LIVE = f"{_SUMMARIES} WHERE {_LIVE} ORDER BY due_at LIMIT $4 FOR NO KEY UPDATE SKIP LOCKED"
_CLAIM_ONE = f"{_SUMMARIES} WHERE due_at <= $1 AND id = $2 FOR NO KEY UPDATE SKIP LOCKED"
_ANY_DUE = f"SELECT 1 FROM rounds_round WHERE {_SOLO} ORDER BY due_at OFFSET $2 LIMIT 1"
_ANY_LIVE_DUE = f"SELECT 1 FROM rounds_round WHERE {_LIVE} ORDER BY due_at LIMIT 1"

_OPEN_ROUNDS = (
    "SELECT player_id, game, table_spin, id FROM rounds_round WHERE player_id = ANY($1) AND settled_at IS NULL"
)
_HISTORIES = """
    SELECT round, seq, type, version, data, actor, at, hash
    FROM rounds_roundevent WHERE round = ANY($1) ORDER BY round, seq
"""

# The key (round, seq) refuses a second writer, should one ever get past the round's lock.
_SAVE = f"""
    WITH events AS (
        INSERT INTO rounds_roundevent SELECT * FROM json_populate_recordset(NULL::rounds_roundevent, $1)
    )
    INSERT INTO rounds_round SELECT * FROM json_populate_recordset(NULL::rounds_round, $2)
    ON CONFLICT (id) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _COLUMNS if name != "id")}
"""


def claim_due(now: datetime, limit: int) -> list[Summary]:
    """Lock the solo rounds that have been due longest, skipping those that others hold."""
    return [Summary(*row) for row in run(_CLAIM, now, limit)]


def claim_bets(server_seed_hash: str, now: datetime, limit: int, *, choosing: bool) -> list[Summary]:
    """The same for one spin's bets, which are due only as far as their spin has got."""
    return [Summary(*row) for row in run(_CLAIM_LIVE, now, server_seed_hash, choosing, limit)]


def claim_if_due(round_id: UUID, now: datetime) -> list[Summary]:
    return [Summary(*row) for row in run(_CLAIM_ONE, now, round_id)]


def any_due(now: datetime, *, at_least: int = 1) -> bool:
    """Locked or not."""
    return bool(run(_ANY_DUE, now, at_least - 1))


def any_bet_due(server_seed_hash: str, now: datetime, *, choosing: bool) -> bool:
    return bool(run(_ANY_LIVE_DUE, now, server_seed_hash, choosing))


def lock(round_id: UUID, *, player_id: UUID | None = None) -> Summary | None:
    """With a player named, nobody else's round is found or locked."""
    return next((Summary(*row) for row in run(_LOCK, round_id, player_id)), None)


def summaries(round_ids: Collection[UUID]) -> dict[UUID, Summary]:
    return {row[0]: Summary(*row) for row in run(_READ, array(round_ids))}


def open_rounds_sql(player_ids: Collection[UUID]) -> Statement[dict[tuple[UUID, str, int | None], UUID]]:
    """By player, game and live spin."""
    return Statement(_OPEN_ROUNDS, array(player_ids), then=lambda rows: {row[:3]: row[3] for row in rows})


def histories(round_ids: Collection[UUID]) -> dict[UUID, list[Record]]:
    return histories_sql(round_ids).run()


def histories_sql(round_ids: Collection[UUID]) -> Statement[dict[UUID, list[Record]]]:
    def by_round(rows: Rows) -> dict[UUID, list[Record]]:
        found: dict[UUID, list[Record]] = {round_id: [] for round_id in round_ids}
        for row in rows:
            found[row[0]].append(Record(*row))
        return found

    return Statement(_HISTORIES, array(round_ids), then=by_round)


def save_sql(rounds: Sequence[Round]) -> Statement[None]:
    return _write_sql([round_.summary for round_ in rounds], [record for round_ in rounds for record in round_.unsaved])


def append(summary: Summary, event: Event, actor: str, now: datetime) -> Summary:
    """One of the runner's own events, for a round that has not been folded, or cannot be."""
    record = summary.record(event, actor, now)
    _write_sql([changed := summary.after(record, event)], [record]).run()
    return changed


def write(summary: Summary) -> None:
    _write_sql([summary], []).run()


def _write_sql(rows: Sequence[Summary], records: Sequence[Record]) -> Statement[None]:
    return Statement(_SAVE, recordset(records), recordset(rows), then=nothing)

"""The event store: all the SQL that locks, loads and saves rounds, any number at a time.

A round's events are rows of `Commit`. Its summary is a row of `OpenRound` until it settles, and of `SettledRound`
afterwards. Callers see only `Record` and `Summary`, and need not know which table holds what.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from operator import attrgetter
from uuid import UUID

from django.db import IntegrityError, transaction

from casino.core.database import id_array
from casino.core.sql import Rows, Statement, nothing, recordset, run, send
from games.rounds import packing
from games.rounds.events import Record
from games.rounds.models import SettledRound
from games.rounds.packing import PackedCommit, References
from games.rounds.state import Round, Summary
from games.sdk.events import Event
from games.seeds.vault import Vault

# Where a summary's field differs from the column that stores it: how to read the field, and how to write the column.
_READ_AS = {
    "server_seed_hash": "coalesce((SELECT hash FROM seeds_commitment WHERE number = seed_id), '')",
    "head": "encode(head, 'hex')",
}
_WRITE_AS = {
    "seed_id": "(SELECT number FROM seeds_commitment WHERE hash = server_seed_hash)",
    "head": "decode(head, 'hex')",
}
_SHARED_COLUMNS = {
    "id": "uuid",
    "player_id": "uuid",
    "nonce": "bigint",
    "stake": "bigint",
    "created_at": "timestamptz",
    "table_spin": "bigint",
    "table_seq": "bigint",
    "rules_version": "integer",
    "seq": "integer",
    "external": "boolean",
    "free_rounds": "uuid",
    "game": "text",
    "currency": "text",
    "head": "text",
    "finisher": "text",
    "finished_by": "text",
}
_OPEN_COLUMNS = {
    "status": "text",
    "due_at": "timestamptz",
    "expires_at": "timestamptz",
    "failures": "integer",
    "due_tick": "integer",
}
_SETTLED_COLUMNS = {"payout": "bigint", "settled_at": "timestamptz"}


def _select_summaries(table: str, *, lacking: Collection[str] = ()) -> str:
    """Return SQL that reads a table's rows as the fields of `Summary`, with NULL for those that the table lacks."""
    fields = ["NULL" if name in lacking else _READ_AS.get(name, name) for name in Summary.__struct_fields__]
    return f"SELECT {', '.join(fields)} FROM {table}"


def _insert_summaries(table: str, own_columns: dict[str, str], parameter: str) -> str:
    """Return SQL that inserts a JSON list of summaries into a table."""
    types = _SHARED_COLUMNS | own_columns
    columns, fields = [*types, "seed_id"], ", ".join(map(" ".join, types.items()))
    return f"""
        INSERT INTO {table} ({", ".join(columns)}) SELECT {", ".join(_WRITE_AS.get(name, name) for name in columns)}
        FROM json_to_recordset({parameter}) AS summary (server_seed_hash text, {fields})
    """


_OPEN = _select_summaries("rounds_openround", lacking=_SETTLED_COLUMNS)
_SOLO_DUE = "due_at <= $1 AND table_spin IS NULL"
# A bet that waits for a later tick than $3 has nothing to do. One that waits while players choose waits for tick 1.
_LIVE_DUE = """
    due_at <= $1 AND table_spin IS NOT NULL AND seed_id = (SELECT number FROM seeds_commitment WHERE hash = $2)
        AND coalesce(due_tick, (expires_at IS NOT NULL)::integer) <= $3
"""
_LOCK = f"{_OPEN} WHERE id = $1 FOR NO KEY UPDATE"
_LOCK_OWN = """
    SELECT locked.id FROM unnest($1::uuid[], $2::uuid[]) AS wanted (round_id, owner), LATERAL (
        SELECT id FROM rounds_openround WHERE id = round_id AND CASE WHEN player_id = owner THEN true END
        FOR NO KEY UPDATE SKIP LOCKED
    ) AS locked
"""
_CLAIM = f"{_OPEN} WHERE {_SOLO_DUE} ORDER BY due_at LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED"
_CLAIM_LIVE = f"{_OPEN} WHERE {_LIVE_DUE} ORDER BY due_at LIMIT $4 FOR NO KEY UPDATE SKIP LOCKED"
# A claim by id puts its other conditions in a CASE, which no index can serve, so it always goes by the primary key.
# A pending round is claimed even before it is due, since the clock of the process that made it due may be ahead.
_CLAIM_BY_IDS = f"""
    {_OPEN} WHERE id = ANY($2)
        AND CASE WHEN table_spin IS NULL THEN due_at <= $1 OR status = 'pending' AND failures = 0 END
    FOR NO KEY UPDATE SKIP LOCKED
"""
_CLAIM_ONE = f"{_OPEN} WHERE id = $2 AND CASE WHEN due_at <= $1 THEN true END FOR NO KEY UPDATE SKIP LOCKED"
_COUNT_DUE = f"""
    SELECT count(*), min(due_at) FROM (
        SELECT due_at FROM rounds_openround WHERE {_SOLO_DUE} AND due_at >= coalesce($2::timestamptz, '-infinity')
        ORDER BY due_at LIMIT $3
    ) AS due
"""
_ANY_LIVE_DUE = f"SELECT 1 FROM rounds_openround WHERE {_LIVE_DUE} ORDER BY due_at LIMIT 1"
_OPEN_ROUNDS = "SELECT player_id, game, table_spin, id FROM rounds_openround WHERE player_id = ANY($1)"
_ENCRYPTED_SEEDS = """
    SELECT commitment_id, ciphertext FROM seeds_encryptedseed WHERE commitment_id = ANY(ARRAY(
        SELECT (SELECT hash FROM seeds_commitment WHERE number = seed_id) FROM rounds_openround WHERE id = ANY($1)
    ))
"""

# The lowest and highest id are given too, since they let PostgreSQL skip the partitions of other months.
_SUMMARIES = f"{_select_summaries('rounds_round')} WHERE id = ANY($1) AND id BETWEEN $2 AND $3"
_COMMITS = """
    SELECT round, seq, at, head, events, player_id,
        CASE WHEN seed_id IS NOT NULL THEN (SELECT hash FROM seeds_commitment WHERE number = seed_id) END,
        CASE WHEN rules_id IS NOT NULL THEN (SELECT rules_hash FROM rules_rulesversion WHERE id = rules_id) END
    FROM rounds_commit WHERE round = ANY($1) AND round BETWEEN $2 AND $3
"""
_HISTORIES = f"{_COMMITS} ORDER BY round, seq"
_OPENINGS = f"{_COMMITS} AND seq = 1"

# The key (round, seq) refuses a second writer, should one ever get past the round's lock.
_ADD_COMMITS = """
    INSERT INTO rounds_commit (round, seq, at, settles, player_id, head, events, seed_id, rules_id)
    SELECT round, seq, at, settles, player_id, decode(head, 'base64'), decode(events, 'base64'),
        (SELECT number FROM seeds_commitment WHERE hash = server_seed_hash),
        (SELECT id FROM rules_rulesversion WHERE rules_hash = packed.rules_hash LIMIT 1)
    FROM json_to_recordset($1) AS packed (
        round uuid, seq integer, at timestamptz, settles boolean, player_id uuid, head text, events text,
        server_seed_hash text, rules_hash text
    )
"""
_KEEP_OPEN = f"""
    {_insert_summaries("rounds_openround", _OPEN_COLUMNS, "$2")} ON CONFLICT (id) DO UPDATE SET
    {", ".join(f"{name} = excluded.{name}" for name in (*_SHARED_COLUMNS, *_OPEN_COLUMNS, "seed_id") if name != "id")}
"""
_SAVE_OPEN = f"WITH commits AS ({_ADD_COMMITS}) {_KEEP_OPEN}"
_SAVE_OPEN_AND_SETTLED = f"""
    WITH commits AS ({_ADD_COMMITS}), still_open AS ({_KEEP_OPEN}),
        no_longer_open AS (DELETE FROM rounds_openround WHERE id = ANY($4))
    {_insert_summaries("rounds_settledround", _SETTLED_COLUMNS, "$3")}
"""


def claim_sql(round_ids: Collection[UUID], now: datetime) -> Statement[list[Summary]]:
    """Lock those of these solo rounds that are waiting for a worker, skipping any that other transactions hold."""
    return Statement(_CLAIM_BY_IDS, now, id_array(round_ids), then=_as_summaries)


def claim_due_sql(now: datetime, limit: int) -> Statement[list[Summary]]:
    """Lock the solo rounds that have been due longest, skipping those that other transactions hold."""
    return Statement(_CLAIM, now, limit, then=_as_summaries)


def claim_bets_sql(server_seed_hash: str, now: datetime, limit: int, *, tick: int) -> Statement[list[Summary]]:
    """Lock the bets that are due on this tick of a live spin, skipping those that other transactions hold."""
    return Statement(_CLAIM_LIVE, now, server_seed_hash, tick, limit, then=_as_summaries)


def _as_summaries(rows: Rows) -> list[Summary]:
    return [Summary(*row) for row in rows]


def claim_if_due(round_id: UUID, now: datetime) -> list[Summary]:
    """Lock one round, if it is due and no other transaction holds it."""
    return _as_summaries(run(_CLAIM_ONE, now, round_id))


def count_due(since: datetime | None, due_by: datetime, most: int) -> tuple[int, datetime | None]:
    """Count up to `most` solo rounds that fell due between two times, locked or not. Also return the earliest time."""
    [(count, earliest)] = run(_COUNT_DUE, due_by, since, most)
    return count, earliest


def any_bet_due(server_seed_hash: str, now: datetime, *, tick: int) -> bool:
    """Return whether any bet on a live spin is due, including ones that a worker has locked."""
    return bool(run(_ANY_LIVE_DUE, now, server_seed_hash, tick))


def lock(round_id: UUID) -> Summary | None:
    """Lock a round until the transaction ends, and return its summary. A settled round needs no lock."""
    if locked := _as_summaries(run(_LOCK, round_id)):
        return locked[0]
    found = summaries([round_id]).get(round_id)
    return found if found and found.settled_at else None


def lock_own_sql(rounds_and_players: Collection[tuple[UUID, UUID]]) -> Statement[set[UUID]]:
    """Lock those of these rounds that are open and are the given players', skipping any that are held already."""
    round_ids, player_ids = zip(*rounds_and_players, strict=True)
    return Statement(_LOCK_OWN, id_array(round_ids), id_array(player_ids), then=lambda rows: {row[0] for row in rows})


def summaries(round_ids: Collection[UUID]) -> dict[UUID, Summary]:
    """Return the stored summaries of those of these rounds that have one."""
    found = _as_summaries(run(_SUMMARIES, *_ids_and_bounds(round_ids)))
    # If a round has somehow a row in both tables, the open one is given, so that the audit sees the difference.
    settled_first = sorted(found, key=lambda summary: summary.settled_at is None)
    return {summary.id: summary for summary in settled_first}


def open_rounds_sql(player_ids: Collection[UUID]) -> Statement[dict[tuple[UUID, str, int | None], UUID]]:
    """Find the ids of these players' open rounds, by player, game and live spin."""
    return Statement(_OPEN_ROUNDS, id_array(player_ids), then=lambda rows: {row[:3]: row[3] for row in rows})


def histories(round_ids: Collection[UUID]) -> dict[UUID, list[Record]]:
    """Return each round's events, in order. A round that does not exist has an empty list."""
    return histories_sql(round_ids).run()


def histories_sql(round_ids: Collection[UUID]) -> Statement[dict[UUID, list[Record]]]:
    def by_round(rows: Rows) -> dict[UUID, list[Record]]:
        found = _unpack(rows)
        return {round_id: found.get(round_id, []) for round_id in round_ids}

    return Statement(_HISTORIES, *_ids_and_bounds(round_ids), then=by_round)


def vault_of_open_rounds_sql(round_ids: Collection[UUID]) -> Statement[Vault]:
    """Read the encrypted server seeds of those of these rounds that are open."""
    return Statement(_ENCRYPTED_SEEDS, id_array(round_ids), then=Vault)


def first_commits(round_ids: Collection[UUID]) -> dict[UUID, list[Record]]:
    """Return only the events with which these rounds began. That is quicker than reading their whole histories."""
    return _unpack(run(_OPENINGS, *_ids_and_bounds(round_ids)))


def save_sql(rounds: Sequence[Round]) -> Statement[None]:
    """Add these rounds' unsaved events, and store their summaries. The caller must hold any that exist already."""
    commits = []
    for round_ in rounds:
        references = References(round_.summary.player_id, round_.opened.server_seed_hash, round_.opened.rules_hash)
        commits += packing.pack(round_.unsaved, references)
    return _write_sql(commits, [round_.summary for round_ in rounds])


def append(summary: Summary, event: Event, actor: str, now: datetime) -> Summary:
    """Add one of the server's own events to a locked round that has not been folded, or that cannot be.

    Raise `IntegrityError` if the round already has events beyond its summary.
    """
    if any(record.seq > summary.seq for record in histories([summary.id])[summary.id]):
        raise IntegrityError(f"Round {summary.id} has events after number {summary.seq}.")
    record = summary.record(event, actor, now)
    changed = summary.after(record, event)
    _write_sql(packing.pack([record], References(summary.player_id)), [changed]).run()
    return changed


def write(summary: Summary) -> None:
    """Replace a round's stored summary, without adding an event. The caller must hold the round's lock."""
    with transaction.atomic():
        SettledRound.objects.filter(id=summary.id).delete()
        send(_write_sql([], [summary]))


def _write_sql(commits: Sequence[PackedCommit], rounds: Sequence[Summary]) -> Statement[None]:
    still_open = recordset([each for each in rounds if not each.settled_at])
    if not (settled := [each for each in rounds if each.settled_at]):
        return Statement(_SAVE_OPEN, recordset(commits), still_open, then=nothing)
    parameters = recordset(commits), still_open, recordset(settled), id_array(each.id for each in settled)
    return Statement(_SAVE_OPEN_AND_SETTLED, *parameters, then=nothing)


def _unpack(rows: Rows) -> dict[UUID, list[Record]]:
    return packing.unpack(PackedCommit(*row) for row in rows)


def _ids_and_bounds(round_ids: Collection[UUID]) -> tuple[str, UUID | None, UUID | None]:
    in_order = sorted(round_ids, key=attrgetter("int"))
    return (id_array(in_order), in_order[0], in_order[-1]) if in_order else (id_array([]), None, None)

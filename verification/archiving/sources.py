"""Reads the rows of a month's next file out of PostgreSQL, as a pyarrow table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from itertools import accumulate, groupby
from operator import itemgetter
from typing import Any
from uuid import UUID

import pyarrow as pa

from casino.archive import catalogue, layout
from casino.archive.models import Kind
from casino.core import heartbeat
from casino.core.database import bounded_transaction, id_array, query
from casino.core.ids import first_id, time_of
from games.rounds import store
from ledger.models import Kind as TransferKind
from verification.archiving.months import HeldUp
from verification.models import Bundle

ROWS_IN_A_FILE = {Kind.ROUNDS: 20_000, Kind.TRANSFERS: 40_000, Kind.BUNDLES: 2000}
LEAVES_IN_A_FILE = 60_000
READ_AT_A_TIME = 2000

_BETS = (TransferKind.STAKE, TransferKind.MINUTE)
_TABLES = {Kind.ROUNDS: "rounds_settledround", Kind.TRANSFERS: "ledger_transfer"}
_FILLED_IN_LATER = ("is_closing", "bundle", "events")
_OWNER = "coalesce((SELECT player_id FROM players_account WHERE wallet_id = own.wallet_id), own.wallet_id)"
_CURRENCY_OF_ACCOUNT = "(SELECT currency FROM players_account WHERE wallet_id = own.wallet_id)"
_OF_POT = "(SELECT {} FROM jackpots_jackpot WHERE wallet_id = own.wallet_id)"
# The files' columns that are not simply the table's.
_EXPRESSIONS = {
    Kind.ROUNDS: {
        **{name: f"own.{name}::text" for name in ("id", "player_id", "free_rounds")},
        "brand": "(SELECT brand_id FROM players_player WHERE id = own.player_id)",
        "server_seed_hash": "coalesce((SELECT hash FROM seeds_commitment WHERE number = seed_id), '')",
        "is_in_staff_log": "(SELECT true FROM core_stafflogentry WHERE subject = own.id::text LIMIT 1) IS NOT NULL",
    },
    Kind.TRANSFERS: {
        **{name: f"own.{name}::text" for name in ("id", "wallet_id", "round")},
        "player_id": f"{_OWNER}::text",
        "brand": f"coalesce((SELECT brand_id FROM players_player WHERE id = {_OWNER}), {_OF_POT.format('brand_id')})",
        "currency": f"coalesce({_CURRENCY_OF_ACCOUNT}, {_OF_POT.format('currency')})",
    },
}
_ROWS = "SELECT {columns} FROM {table} AS own WHERE own.id >= %s AND own.id < %s ORDER BY own.id LIMIT %s"
_SIGNED_BUNDLES = """
    SELECT subject::text, id FROM verification_bundle, unnest({column}) AS subject
    WHERE time_windows({column}) && time_windows(%s::uuid[]) AND checkpoint IS NOT NULL AND subject BETWEEN %s AND %s
"""
_ROUND_WITH_NO_ROW = """
    SELECT round FROM rounds_commit WHERE round >= %(lowest)s AND round < %(below)s
    EXCEPT SELECT id FROM rounds_settledround WHERE id >= %(lowest)s AND id < %(below)s LIMIT 1
"""
# Each of these finds the id of what follows a row: a seed's next round, a wallet's next transfer, or its next bet.
_NEXT_ROUND = "SELECT id FROM rounds_settledround WHERE seed_id = owner::bigint AND nonce = place + 1"
_NEXT_TRANSFER = "SELECT id FROM ledger_transfer WHERE wallet_id = owner::uuid AND seq = place + 1"
_NEXT_BET = """
    SELECT id FROM ledger_transfer WHERE wallet_id = owner::uuid AND seq > place AND kind IN ('stake', 'minute')
    ORDER BY seq
"""
_LAST_IN_MONTH = """
    SELECT owner, place FROM unnest(%s::text[], %s::bigint[]) AS asked (owner, place)
    WHERE (SELECT id >= %s AND id < %s FROM ({following} LIMIT 1) AS following) IS NOT TRUE
"""

Place = tuple[str, int]  # a seed and a nonce, or a wallet and a `seq`


@dataclass(frozen=True, slots=True)
class Span:
    """The ids from `lowest` up to, but not including, `below`."""

    lowest: UUID
    below: UUID


def next_rows(kind: Kind, left: Span, month: Span) -> Any:
    """Return the first rounds or transfers that are left, all from one UTC day, or None if there are none."""
    tables: list[Any] = []
    lowest, below = left.lowest, _end_of_first_day(kind, left)
    while (room := ROWS_IN_A_FILE[kind] - sum(len(each) for each in tables)) > 0:
        with bounded_transaction():
            columns = _read(kind, Span(lowest, below), wanted := min(room, READ_AT_A_TIME))
            ids = list(map(UUID, columns["id"]))
            read = Span(lowest, UUID(int=ids[-1].int + 1) if len(ids) == wanted else below)
            if kind == Kind.ROUNDS:
                _require_rows_for_events(read)
            if ids:
                columns["bundle"] = _signed_bundles(kind, columns["id"], ids)
                columns["events"] = _events(ids) if kind == Kind.ROUNDS else None
                tables.append(pa.table(columns | {"is_closing": [False] * len(ids)}, layout.SCHEMAS[kind]))
        heartbeat.note_progress()
        if len(ids) < wanted:
            break
        lowest = read.below
    return _with_closings(kind, pa.concat_tables(tables), month) if tables else None


def next_bundles(after: int, through: int) -> tuple[Any, int | None]:
    """Return the next bundles all of whose rows are in the archive, or None, and the last bundle that was looked at.

    The others stay in PostgreSQL. They also hold rows of a later month, or rows that the audit reports as deleted.
    """
    waiting = Bundle.objects.filter(part=None, id__gt=after, id__lte=through).order_by("id")
    with bounded_transaction():
        sizes = list(waiting.values_list("id", "rounds__len", "transfers__len")[: ROWS_IN_A_FILE[Kind.BUNDLES]])
        if not sizes:
            return None, None
        leaves = accumulate(rounds + transfers for _, rounds, transfers in sizes)
        last = next((size[0] for size, so_far in zip(sizes, leaves, strict=True) if so_far >= LEAVES_IN_A_FILE), None)
        found = list(waiting.filter(id__lte=(last := last or sizes[-1][0])).exclude(totalled_in=None).defer("totals"))
    absent = catalogue.absent(Kind.ROUNDS, [key for bundle in found for key in bundle.rounds])
    absent |= catalogue.absent(Kind.TRANSFERS, [key for bundle in found for key in bundle.transfers])
    rows = [
        {
            "id": bundle.id,
            "rounds": list(map(str, bundle.rounds)),
            "transfers": list(map(str, bundle.transfers)),
            "leaves": bytes(bundle.leaves),
        }
        for bundle in found
        if absent.isdisjoint(bundle.rounds) and absent.isdisjoint(bundle.transfers)
    ]
    return (pa.Table.from_pylist(rows, layout.SCHEMAS[Kind.BUNDLES]) if rows else None), last


@bounded_transaction()
def _end_of_first_day(kind: Kind, left: Span) -> UUID:
    """Return where the first row's day ends. A quiet month then does not put all its checkpoints under one file."""
    if not (first := query(_ROWS.format(columns="id", table=_TABLES[kind]), [left.lowest, left.below, 1])):
        return left.below
    midnight = datetime.combine(time_of(first[0][0]).date() + timedelta(days=1), time(), UTC)
    return min(first_id(midnight), left.below)


def _read(kind: Kind, span: Span, limit: int) -> dict[str, Any]:
    """Return the first rows of a span, as a list of values for each column."""
    names = [name for name in layout.SCHEMAS[kind].names if name not in _FILLED_IN_LATER]
    columns = ", ".join(_EXPRESSIONS[kind].get(name, name) for name in names)
    rows = query(_ROWS.format(columns=columns, table=_TABLES[kind]), [span.lowest, span.below, limit])
    return dict(zip(names, zip(*rows, strict=True), strict=True)) if rows else dict.fromkeys(names, ())


def _require_rows_for_events(span: Span) -> None:
    for (round_id,) in query(_ROUND_WITH_NO_ROW, {"lowest": span.lowest, "below": span.below}):
        raise HeldUp(f"Round {round_id} has events, but no settled row. Run `casino rebuild`.")


def _signed_bundles(kind: Kind, texts: Sequence[str], ids: Sequence[UUID]) -> list[int]:
    """Return the bundle that holds each of these rows, which are in order. Every one must be under a checkpoint."""
    found = dict(query(_SIGNED_BUNDLES.format(column=kind.value), [id_array(ids), ids[0], ids[-1]]))
    if unsigned := next((each for each in texts if each not in found), None):
        raise HeldUp(f"The {kind.value.removesuffix('s')} {unsigned} is not under a checkpoint yet.")
    return [found[each] for each in texts]


def _events(round_ids: Sequence[UUID]) -> Any:
    histories = store.histories(round_ids).values()
    records = [record for history in histories for record in history]
    fields = [pa.array([getattr(each, field.name) for each in records], field.type) for field in layout.EVENT]
    offsets = list(accumulate(map(len, histories), initial=0))
    return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(fields, fields=list(layout.EVENT)))


def _with_closings(kind: Kind, table: Any, month: Span) -> Any:
    """Mark the rows that later history follows on from, which are those whose successor is not in this month."""
    if kind == Kind.ROUNDS:
        seeds, nonces, spins = (table[name].to_pylist() for name in ("seed_id", "nonce", "table_spin"))
        places = [(str(seed), nonce) for seed, nonce in zip(seeds, nonces, strict=True)]
        solo = [place for place, seed, spin in zip(places, seeds, spins, strict=True) if seed and not spin]
        closing = _last_in_month([run[-1] for run in _runs(solo)], _NEXT_ROUND, month)
    else:
        places = list(zip(table["wallet_id"].to_pylist(), table["seq"].to_pylist(), strict=True))
        bets = {place for place, each in zip(places, table["kind"].to_pylist(), strict=True) if each in _BETS}
        runs = list(_runs(places))
        last_bets = [max(in_run) for run in runs if (in_run := bets.intersection(run))]
        closing = _last_in_month([run[-1] for run in runs], _NEXT_TRANSFER, month)
        closing |= _last_in_month(last_bets, _NEXT_BET, month)
    marks = pa.array([place in closing for place in places])
    return table.set_column(table.schema.get_field_index("is_closing"), "is_closing", marks)


def _runs(places: Iterable[Place]) -> Iterator[list[Place]]:
    """Split places into runs that have one owner and consecutive numbers."""
    for _, run in groupby(enumerate(sorted(places)), lambda each: (each[1][0], each[1][1] - each[0])):
        yield list(map(itemgetter(1), run))


def _last_in_month(places: Sequence[Place], following: str, month: Span) -> set[Place]:
    found = set[Place]()
    for start in range(0, len(places), READ_AT_A_TIME):
        owners, numbers = map(list, zip(*places[start : start + READ_AT_A_TIME], strict=True))
        with bounded_transaction():
            found.update(
                query(_LAST_IN_MONTH.format(following=following), [owners, numbers, month.lowest, month.below])
            )
    return found

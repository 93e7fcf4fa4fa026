"""Reads rounds wherever they are kept: in PostgreSQL, or in the archive.

An archived round is returned as the same values as any other, but its `RoundRow` has no row in the database. Play uses
`games.rounds.store` alone, and so never waits for the archive.
"""

from collections.abc import Collection, Iterable, Iterator
from datetime import timedelta
from itertools import islice
from uuid import UUID

from django.db.models import Q

from casino.archive import catalogue
from casino.archive.catalogue import Row
from casino.archive.models import Kind, Part
from casino.core.ids import first_id
from games.rounds import store
from games.rounds.events import NO_PREVIOUS, Record, hash_of_event
from games.rounds.models import OPEN, RoundRow, Status
from games.rounds.state import Summary
from ledger import history as ledger_history
from ledger.models import Kind as TransferKind
from ledger.models import Transfer

# A round's transfers are made with its events. Only the transfer that pays an operator's wallet comes later.
_NEAR = timedelta(minutes=1)
PAYS_A_DEBT = (TransferKind.TO_OPERATOR, TransferKind.CLOSED_DEBT)
_PLAIN_COLUMNS = (
    *("game", "currency", "rules_version", "stake", "payout", "created_at", "settled_at"),
    *("nonce", "table_spin", "table_seq", "finisher", "finished_by", "external"),
)


def histories(round_ids: Collection[UUID]) -> dict[UUID, list[Record]]:
    """Return each round's events, in order. A round that does not exist has an empty list."""
    hot = store.histories(round_ids)
    found = catalogue.by_id(Kind.ROUNDS, [key for key, records in hot.items() if not records])
    return hot | {key: records_of(row) for key, row in found.items()}


def summaries(round_ids: Collection[UUID]) -> dict[UUID, Summary]:
    """Return the summaries of those of these rounds that have one."""
    hot = store.summaries(round_ids)
    return hot | {key: summary for key, (summary, _) in archived_rounds(set(round_ids) - hot.keys()).items()}


def rows(round_ids: Collection[UUID]) -> dict[UUID, RoundRow]:
    """Return the rows of those of these rounds that exist."""
    hot = RoundRow.objects.in_bulk(round_ids)
    return hot | archived_rows(set(round_ids) - hot.keys())


def newest(condition: Q, limit: int, *, is_open: bool | None = None) -> list[RoundRow]:
    """Return the newest rounds that match. `casino.archive.conditions` says what a condition can be."""
    state = Q() if is_open is None else OPEN if is_open else ~OPEN
    hot = list(RoundRow.objects.filter(condition, state).order_by("-id")[:limit])
    if is_open:
        return hot
    return catalogue.page_of_both(hot, archived(condition, newest_first=True), limit, newest_first=True)


def archived(condition: Q, *, newest_first: bool = False) -> Iterator[RoundRow]:
    """Yield the archived rounds that match, in order of id."""
    return map(_model_of, catalogue.select(Kind.ROUNDS, condition, newest_first=newest_first))


def in_part(part: Part, condition: Q, *, newest_first: bool = False) -> Iterator[RoundRow]:
    """Yield the rounds of one file that match, in order of id."""
    return map(_model_of, catalogue.matching(part, condition, newest_first=newest_first))


def archived_rows(round_ids: Collection[UUID]) -> dict[UUID, RoundRow]:
    return {key: _model_of(row) for key, row in catalogue.by_id(Kind.ROUNDS, round_ids).items()}


def archived_rounds(round_ids: Collection[UUID]) -> dict[UUID, tuple[Summary, list[Record]]]:
    """Return the summary and the events of each of these rounds that is in the archive."""
    found = {}
    for key, row in catalogue.by_id(Kind.ROUNDS, round_ids).items():
        records = records_of(row)
        ends: Row = {"seq": len(records), "head": records[-1].hash, "status": Status.SETTLED, "due_at": None}
        found[key] = Summary(**_fields_of(row), **ends, server_seed_hash=row["server_seed_hash"]), records
    return found


def records_of(row: Row) -> list[Record]:
    """Return an archived round's events. The files leave out their hashes, which follow from the rest."""
    records, round_id, previous = [], UUID(row["id"]), NO_PREVIOUS
    for seq, event in enumerate(row["events"], 1):
        content = (round_id, seq, event["type"], event["version"], event["data"], event["actor"], event["at"])
        records.append(Record(*content, previous := hash_of_event(previous, *content)))
    return records


def transfers_of(round_id: UUID) -> list[Transfer]:
    """Return a round's transfers, in order."""
    hot = list(Transfer.objects.filter(round=round_id))
    both = {each.id: each for each in (*hot, *archived_transfers(summaries([round_id]).values()))}
    return sorted(both.values(), key=lambda each: each.seq)


def archived_transfers(rounds: Iterable[Summary]) -> Iterator[Transfer]:
    """Yield those of these rounds' transfers that have left PostgreSQL. A round can have some in each place."""
    if not (below := catalogue.boundary()):
        return
    for round_ in rounds:
        times = sorted([round_.created_at, round_.settled_at or round_.created_at])
        if (lowest := first_id(times[0] - _NEAR)) >= below:
            continue
        wanted = Q(wallet=round_.wallet_id, round=round_.id, id__gte=lowest)
        yield from (own := list(ledger_history.archived(wanted & Q(id__lte=first_id(times[1] + _NEAR)))))
        may_be_paid_later = round_.external and round_.payout and not any(each.kind in PAYS_A_DEBT for each in own)
        if may_be_paid_later and not Transfer.objects.filter(round=round_.id, kind__in=PAYS_A_DEBT).exists():
            yield from islice(ledger_history.archived(wanted & Q(kind__in=PAYS_A_DEBT)), 1)


def _model_of(row: Row) -> RoundRow:
    return RoundRow(**_fields_of(row), seed_id=row["seed_id"], status=Status.SETTLED, failures=0)


def _fields_of(row: Row) -> Row:
    ids = {name: row[name] and UUID(row[name]) for name in ("id", "player_id", "free_rounds")}
    return ids | {name: row[name] for name in _PLAIN_COLUMNS}

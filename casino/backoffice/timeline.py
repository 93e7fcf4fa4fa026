"""A round's story for staff: its events in plain words, among what staff did to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from casino.core.models import StaffLogEntry
from games.rounds.events import Record, RoundOpened, RoundSettled
from games.rounds.models import WalletCall
from games.sdk.contract import Engine
from games.sdk.events import name_in_words
from ledger.currencies import Currency


@dataclass(frozen=True, slots=True)
class Moment:
    at: datetime
    by: str
    words: str
    record: Record | None = None


def timeline(
    round_id: UUID, records: Sequence[Record], engine: Engine[Any, Any] | None, currency: Currency
) -> list[Moment]:
    """Events keep their order, whatever the hosts' clocks said. The rest go in by their times."""
    moments = [Moment(record.at, record.actor, _words(record, engine, currency), record) for record in records]
    for other in beside_events(round_id):
        moments.insert(next((place for place, each in enumerate(moments) if each.at > other.at), len(moments)), other)
    return moments


def beside_events(round_id: UUID) -> list[Moment]:
    """What staff did, and each call to the operator's wallet."""
    moments = [
        Moment(entry.at, entry.staff, ": ".join(filter(None, (entry.action, entry.reason))))
        for entry in StaffLogEntry.objects.filter(subject=str(round_id)).order_by("id")
    ]
    for call in WalletCall.objects.filter(attempt=round_id):
        answer = f"{call.answer.removesuffix('.')}, after {call.milliseconds:,} ms"
        moments.append(Moment(call.at, "wallet", f"Sent the {call.kind}, as request {call.request_uuid}: {answer}"))
    return sorted(moments, key=lambda moment: moment.at)


def _words(record: Record, engine: Engine[Any, Any] | None, currency: Currency) -> str:
    try:
        event = record.event(engine)
        return event.describe(currency) if isinstance(event, RoundOpened | RoundSettled) else event.describe()
    except Exception:  # it is damaged, or its game is out of order, and the page says so
        return name_in_words(record.type)

"""A round's story for staff: its events in plain words, among what staff did and the calls to its wallet."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from casino.core.models import StaffLogEntry
from games.rounds.events import FurtherStakeTaken, ProgressiveJackpotWon, Record, RoundOpened, RoundSettled
from games.rounds.models import WalletCall, WalletDebit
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
    """Return a round's story. Its events keep their order, whatever the clocks said, and the rest go in by time."""
    moments = [Moment(record.at, record.actor, _words(record, engine, currency), record) for record in records]
    for other in beside_events(round_id):
        moments.insert(next((place for place, each in enumerate(moments) if each.at > other.at), len(moments)), other)
    return moments


def beside_events(round_id: UUID) -> list[Moment]:
    """Return what staff did to a round or a wallet debit, and each call to the wallet, including for further stakes."""
    further = WalletDebit.objects.filter(adds_to=round_id).select_related("player__brand").in_bulk()
    subjects = [round_id, *further]
    moments = [
        Moment(entry.at, entry.staff, ": ".join(filter(None, (entry.action, entry.reason))))
        for entry in StaffLogEntry.objects.filter(subject__in=map(str, subjects)).order_by("id")
    ]
    for call in WalletCall.objects.filter(attempt__in=subjects):
        sent, answer = call.kind, f"{call.answer.removesuffix('.')}, after {call.milliseconds:,} ms"
        if debit := further.get(call.attempt):
            sent += f" of a further stake of {debit.unit.in_words(debit.stake)}"
        moments.append(Moment(call.at, "wallet", f"Sent the {sent}, as request {call.request_uuid}: {answer}"))
    return sorted(moments, key=lambda moment: moment.at)


def _words(record: Record, engine: Engine[Any, Any] | None, currency: Currency) -> str:
    try:
        event = record.event(engine)
        if isinstance(event, RoundOpened | FurtherStakeTaken | ProgressiveJackpotWon | RoundSettled):
            return event.describe(currency)
        return event.describe()
    except Exception:  # it is damaged, or its game is out of order, and the page says so
        return name_in_words(record.type)

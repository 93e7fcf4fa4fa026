"""A round's story for staff: its events in plain words, among what staff did to it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

import msgspec

from casino.core.models import StaffLogEntry
from games.rounds.events import Record

# An event that is not listed is shown by its name.
_WORDS = {
    "RoundOpened": "Bet {stake:,} coins",
    "SpinPlayed": "Spun, and won {spin[win]:,}",
    "CasesSealed": "The bonus opened, with three sealed cases",
    "SpinJoined": "Betting closed at the table",
    "WheelSpun": "The wheel stopped on {spot}, at ×{boost}",
    "PrizesSealed": "The bonus game opened, with its prizes sealed",
    "PrizesShown": "The bonus game's prizes were shown",
    "TableAwaited": "Began to wait while others at the table chose",
    "PlayerAwaited": "Began to wait for the player, until {expires_at:.10}",
    "OptionPicked": "Chose option {choice}, counting from 0",
    "CasesOpened": "The case held {spins_awarded} free spins",
    "SpinsRequested": "Asked for free spins",
    "FreeSpinPlayed": "Played a free spin at ×{spin[multiplier]}, and won {spin[win]:,}",
    "FinishOrdered": "Ordered the rest to be played without the player",
    "RoundResumed": "Resumed",
    "RoundSetAside": "Set aside after {error}",
    "RoundSettled": "Settled, and paid {payout:,} coins",
}


@dataclass(frozen=True, slots=True)
class Moment:
    at: datetime
    by: str
    words: str
    record: Record | None = None


def timeline(round_id: UUID, records: Sequence[Record]) -> list[Moment]:
    """Events keep their order, whatever the hosts' clocks said. Staff's entries go in by their times."""
    moments = [Moment(record.at, record.actor, _words(record), record) for record in records]
    for entry in StaffLogEntry.objects.filter(subject=str(round_id)).order_by("id"):
        place = next((index for index, moment in enumerate(moments) if moment.at > entry.at), len(moments))
        moments.insert(place, Moment(entry.at, entry.staff, ": ".join(filter(None, (entry.action, entry.reason)))))
    return moments


def _words(record: Record) -> str:
    try:
        return _WORDS[record.type].format_map(msgspec.json.decode(record.data))
    except (LookupError, TypeError, ValueError):
        return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", record.type).capitalize()

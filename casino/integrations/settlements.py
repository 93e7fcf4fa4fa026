"""Reads what settled rounds staked and paid from their events.

A round's row is only a summary that can be lost and rebuilt, so nothing that is told to an operator depends on it.
The events that are read are the server's own, and so can be read even while the round's game is out of order.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

import msgspec

from games.rounds import history
from games.rounds.events import ProgressiveJackpotWon, RoundOpened, RoundSettled, further_stakes, jackpots_won


@dataclass(frozen=True, slots=True)
class Settlement:
    """How a settled round began, and what it staked and paid."""

    opened: RoundOpened
    opened_at: datetime
    stake: int  # with any further stakes
    payout: int  # with any jackpots
    settled_at: datetime
    jackpots: tuple[ProgressiveJackpotWon, ...]


def settlements_of(round_ids: Collection[UUID]) -> dict[UUID, Settlement]:
    """Return these rounds' settlements. A round that is still open, or whose events are damaged, is left out."""
    found = {}
    for round_id, records in history.histories(round_ids).items() if round_ids else ():
        with suppress(LookupError, msgspec.DecodeError):  # no events, one of a game's, or one that does not decode
            opened, settled = records[0].event(), records[-1].event()
            if isinstance(opened, RoundOpened) and isinstance(settled, RoundSettled):
                stake = opened.stake + sum(each.amount for each in further_stakes(records))
                found[round_id] = Settlement(
                    opened, records[0].at, stake, settled.payout, records[-1].at, jackpots_won(records)
                )
    return found

"""Holding an answer until a worker has played the round, within the time that the client allows."""

import re
import threading
import time

from django.conf import settings

from casino.api.base import PlayerView
from casino.core.database import release_connection
from casino.core.refusals import Invalid
from games.rounds import queries
from games.rounds.answers import listener
from games.rounds.models import Status
from games.rounds.queries import Shown
from games.rounds.state import BareRound

POST_WAIT_SECONDS = 2
LONGEST_WAIT_SECONDS = 10

# A waiting request holds a thread. Some are kept free, so that waiting never stops the server from answering.
_places = threading.BoundedSemaphore(settings.WEB_THREADS * 3 // 4)


class RoundWaiter:
    """Make it before reading or writing the round: the wait runs from then."""

    def __init__(self, view: PlayerView, default: int) -> None:
        self._view = view
        self._read_at = time.monotonic()
        self._until = self._read_at + _seconds_preferred(view.request.META.get("HTTP_PREFER", ""), default)

    def wait_for(self, round_: BareRound) -> Shown:
        """The round once it is no longer a worker's turn, or as it stands when the time is up."""
        if self._worth_waiting(round_) and _places.acquire(blocking=False):
            try:
                self._view.end_turn()
                while True:
                    release_connection()
                    summary = round_.summary
                    news = listener.wait(summary.id, seq=summary.seq, read_at=self._read_at, until=self._until)
                    shown = (news and news.told_to(round_)) or self._read(round_)
                    if not self._worth_waiting(round_ := shown.round):
                        return shown
            finally:
                _places.release()
        return self._read(round_)

    def _worth_waiting(self, round_: BareRound) -> bool:
        return round_.summary.status == Status.PENDING and time.monotonic() < self._until

    def _read(self, round_: BareRound) -> Shown:
        self._read_at = time.monotonic()
        return queries.show(round_.summary.player_id, [round_.summary.id])[0]


def _seconds_preferred(header: str, default: int) -> int:
    for preference in header.split(","):
        name, _, value = preference.partition(";")[0].partition("=")
        if name.strip().lower() == "wait":
            if not (digits := re.fullmatch(r'\s*"?([0-9]{1,9})"?\s*', value)):
                raise Invalid({"Prefer": [f"`wait` must be whole seconds, from 0 to {LONGEST_WAIT_SECONDS}."]})
            return min(int(digits[1]), LONGEST_WAIT_SECONDS)
    return default

"""Finding whose token a request carries, from the event loop."""

from django.conf import settings

from casino.core import clock
from casino.core.batches import Batches
from casino.players.credentials import Identity, hash_of, players_of

LONGEST_MEMORY_SECONDS = 60


class Identities:
    """Looks tokens up in batches, and remembers the answers for up to a minute.

    A token never changes hands, but its session can end at any moment. So a remembered identity may only be used by
    work that checks the session for itself, as accepting a bet does. Forgetting makes every player's token be looked up
    now and then, which is what keeps a session from going idle.
    """

    def __init__(self) -> None:
        self._batches = Batches(players_of)
        self._remembered: dict[bytes, Identity] = {}
        self._period = 0.0

    async def look_up(self, token: str) -> Identity | None:
        """Return the identity behind a token, or None if the token has no live session."""
        if identity := await self._batches.ask(token):
            self._current()[hash_of(token)] = identity
        else:
            self._current().pop(hash_of(token), None)
        return identity

    def remembered(self, token: str) -> Identity | None:
        """Return the identity that this token had when it was last looked up, if that was lately."""
        return self._current().get(hash_of(token))

    def _current(self) -> dict[bytes, Identity]:
        seconds = min(LONGEST_MEMORY_SECONDS, settings.SESSION_IDLE.total_seconds() / 20)
        if (period := clock.timestamp() // seconds) != self._period:
            self._remembered, self._period = {}, period
        return self._remembered


identities = Identities()

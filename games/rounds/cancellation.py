"""Cancels a bet whose answer never arrived, unless the bet was accepted.

Looking the bet up by its key is not enough, because the request may still be on its way, and be accepted just after
the look-up has found nothing. Cancelling uses the key up, so that a bet that arrives later is refused.
"""

from datetime import datetime
from uuid import UUID

from django.db import transaction

from casino.core import idempotency
from casino.core.ids import new_id
from casino.players.locking import lock_player


def cancel_bet(*, player_id: UUID, key: str, now: datetime) -> UUID:
    """Make sure that no bet is accepted with this key from now on, and return the id that the key is tied to.

    If a bet was accepted with the key already, it stands, and the id is its round's. Otherwise no round has that id.
    """
    with transaction.atomic():
        lock_player(player_id)  # a bet checks and records its key under the same lock
        if made := idempotency.made_with(scope=player_id, key=key):
            return made[0]
        unused_id = new_id(now)
        idempotency.record_sql({unused_id: idempotency.Keyed(player_id, key, "cancelled")}).run()
        return unused_id

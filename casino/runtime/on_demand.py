"""The outbox's worker is started only once there is a webhook or a wallet, to spare other casinos its memory."""

from contextlib import suppress

from django.db import Error as DatabaseError

from casino.core.database import release_connection
from casino.integrations.models import Endpoint


def outbox_is_needed() -> bool:
    try:
        with suppress(DatabaseError):  # it is asked again in a moment
            return Endpoint.in_use.exists()
        return False
    finally:
        release_connection()

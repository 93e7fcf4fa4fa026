"""The outbox's worker is started only once there is a webhook, so that a casino without one is spared its memory."""

from contextlib import suppress

from django.db import Error as DatabaseError

from casino.core.database import release_connection
from casino.integrations.endpoints import any_endpoint


def outbox_is_needed() -> bool:
    try:
        with suppress(DatabaseError):  # it is asked again in a moment
            return any_endpoint()
        return False
    finally:
        release_connection()

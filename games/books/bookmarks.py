"""How far a front end has shown a round, so that it can go on from there after a reload. This is not history."""

from datetime import datetime, timedelta
from uuid import UUID

from casino.core.database import query
from casino.core.ids import first_id
from games.books.models import Bookmark

_FORGET_SETTLED = """
    DELETE FROM books_bookmark WHERE round < %s AND NOT EXISTS (SELECT FROM rounds_openround WHERE id = round)
"""


def event_of(round_id: UUID) -> str | None:
    return Bookmark.objects.filter(round=round_id).values_list("event", flat=True).first()


def save(round_id: UUID, event: str, now: datetime) -> None:
    """Note an open round's event. A round's first note also clears away those of rounds that settled some time ago."""
    if not Bookmark.objects.filter(round=round_id).update(event=event):
        Bookmark.objects.bulk_create([Bookmark(round_id, event)], ignore_conflicts=True)
        query(_FORGET_SETTLED, [first_id(now - timedelta(minutes=10))])

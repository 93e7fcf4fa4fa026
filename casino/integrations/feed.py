"""Reads a brand's feed: everything that happened, once, in an order that never changes.

`casino.integrations.publishing` numbers the feed's items, and `casino.integrations.items` says what each one shows.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple
from uuid import UUID

from django.db.models import F

from casino.core.database import bounded_transaction
from casino.core.refusals import Invalid, Unavailable
from casino.integrations import publishing
from casino.integrations.items import AnyItem, render
from casino.integrations.models import FeedRun

START = "0"


@dataclass(frozen=True, slots=True)
class Feed:
    """Send `cursor` as the next `after`, even if there were no results."""

    results: Sequence[AnyItem]
    cursor: str


class _Place(NamedTuple):
    """A number in a brand's feed, and the row that the item with that number reports."""

    number: int
    type: str
    subject: UUID


def read(brand: str, *, after: str = START, limit: int, now: datetime) -> Feed:
    """Return a page of the feed. It ends before an item that cannot be read, so that no item is ever passed over.

    A reader who reaches the end of the feed publishes what is new, and so needs no worker.
    """
    last_read = _number_at(brand, after)
    if len(places := _places_after(brand, last_read, limit)) < limit:
        publishing.catch_up(now)
        places = _places_after(brand, last_read, limit)
    items = render([(place.type, place.subject) for place in places])
    readable = list(takewhile(lambda place: place.subject in items, places))
    if places and not readable:
        raise Unavailable(
            f"The feed's next item, {places[0].subject}, cannot be read. The feed waits until it is mended."
        )
    results = [items[place.subject] for place in readable]
    return Feed(results, _cursor_after(readable[-1].number, results[-1]) if results else after)


def _places_after(brand: str, last_read: int, limit: int) -> list[_Place]:
    """Return the next places in the feed, loading only the runs that hold them."""
    nearby = FeedRun.objects.filter(brand=brand, first_number__gt=last_read + 1 - publishing.LONGEST_RUN)
    unread = nearby.filter(first_number__gt=last_read + 1 - F("subjects__len")).order_by("first_number")
    with bounded_transaction():
        starts = list(unread.values_list("first_number", flat=True)[:limit])
        runs = list(unread[: bisect_right(starts, last_read + limit) or 1]) if starts else []
    places = [
        _Place(number, run.type, subject)
        for run in runs
        for number, subject in enumerate(run.subjects, run.first_number)
        if number > last_read
    ]
    return places[:limit]


def _cursor_after(number: int, item: AnyItem) -> str:
    """Return a cursor that names a place in the feed, and the item that is there.

    A restore can put another item at that place, or the same round settled again. The cursor is then refused, where
    a plain number would pass over items in silence.
    """
    return f"{number}-{item.id.hex[-8:]}-{item.created_at.microsecond}"


def _number_at(brand: str, cursor: str) -> int:
    """Return the number of the cursor's item. A cursor that version 0.1.0 gave out has no third part."""
    if cursor == START:
        return 0
    if match := re.fullmatch(r"([0-9]{1,15})-[0-9a-f]{8}(-[0-9]{1,6})?", cursor):
        for place in _places_after(brand, int(match[1]) - 1, 1):
            for item in render([(place.type, place.subject)]).values():
                current = _cursor_after(place.number, item)
                if cursor in (current, current.rpartition("-")[0]):
                    return place.number
    raise Invalid({"after": ["This feed has no such cursor. Send one that it gave you, or none to start again."]})

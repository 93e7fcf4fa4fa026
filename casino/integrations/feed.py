"""Each brand's feed: everything that happened, once, in an order that never changes.

Transactions do not commit in the order of their ids, so a reader who followed ids would pass over the late ones. An
item therefore gets its number only after it has committed, under a lock that is held until the number has too.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from django.db import transaction

from casino.core.refusals import Invalid, Unavailable
from casino.core.sql import Statement, advisory_lock_sql, first_value, send
from casino.integrations.items import AnyItem, render
from casino.integrations.models import Item, Unnumbered

START = "0"
TAKEN_AT_ONCE = 200  # rows of the queue, each of which names up to a batch of rounds
MOST_BATCHES = 10  # that one reader numbers

# A round's row can be missing until it is rebuilt, and then its first event names the player. The event is matched as
# text, since a damaged event that failed to parse would stop every brand's feed.
_NUMBER = """
    WITH taken AS (
        DELETE FROM integrations_unnumbered
        WHERE id = ANY(ARRAY(SELECT id FROM integrations_unnumbered ORDER BY id LIMIT $1)) RETURNING *
    ), owned AS MATERIALIZED (
        SELECT taken.id AS queue_id, place, type, subject, (
            SELECT brand_id FROM players_player WHERE id = CASE type
                WHEN 'round.settled' THEN coalesce((SELECT player_id FROM rounds_round WHERE id = subject), (
                    SELECT substring(data FROM '.*"player":"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"')::uuid
                    FROM rounds_roundevent WHERE round = subject AND seq = 1
                ))
                WHEN 'player.changed' THEN (SELECT player_id FROM players_playerchange WHERE id = subject)
                ELSE (SELECT player_id FROM players_account WHERE wallet_id = (
                    SELECT wallet_id FROM ledger_transfer WHERE id = subject
                ))
            END
        ) AS brand
        FROM taken, unnest(subjects) WITH ORDINALITY AS each (subject, place)
    ), ends AS MATERIALIZED (
        SELECT brand, (SELECT coalesce(max(number), 0) FROM integrations_item WHERE brand = brands.brand) AS last
        FROM (SELECT DISTINCT brand FROM owned) AS brands
    ), items AS (
        INSERT INTO integrations_item (brand, number, type, subject)
        SELECT brand, last + row_number() OVER (PARTITION BY brand ORDER BY queue_id, place), type, subject
        FROM owned JOIN ends USING (brand) RETURNING *
    ), deliveries AS (
        INSERT INTO integrations_delivery (endpoint_id, subject, type, created_at, due_at)
        SELECT brand || '/webhook', subject, type, $2, $2 FROM items
        WHERE brand || '/webhook' = ANY(ARRAY(SELECT id FROM integrations_endpoint WHERE url <> '')) ORDER BY number
    )
    SELECT count(*) FROM taken
"""


@dataclass(frozen=True, slots=True)
class Feed:
    """Send `cursor` as the next `after`, even if there were no results."""

    results: Sequence[AnyItem]
    cursor: str


def lock_sql() -> Statement[None]:
    """Also for adding or removing an endpoint, since numbering an item is what queues its webhook."""
    return advisory_lock_sql("feed")


def number_new_items(now: datetime) -> bool:
    """True if there may be more."""
    if not Unnumbered.objects.exists():
        return False
    with transaction.atomic():
        send(lock_sql(), taken := Statement(_NUMBER, TAKEN_AT_ONCE, now, then=first_value))
    return bool(taken.result == TAKEN_AT_ONCE)


def read(brand: str, *, after: str = START, limit: int, now: datetime) -> Feed:
    """Return a page of the feed. It ends before an item that cannot be read, so that no item is ever passed over.

    A reader who reaches the end numbers what is new, and so needs no worker.
    """
    later = Item.objects.filter(brand=brand, number__gt=_number_at(brand, after)).order_by("number")
    rows = later.values_list("number", "type", "subject")[:limit]
    if len(found := list(rows.all())) < limit:
        for _ in range(MOST_BATCHES):
            if not number_new_items(now):
                break
        found = list(rows.all())
    shown = render([row[1:] for row in found])
    readable = list(takewhile(lambda row: row[2] in shown, found))
    if found and not readable:
        raise Unavailable(f"The feed's next item, {found[0][2]}, cannot be read. The feed waits until it is mended.")
    results = [shown[subject] for *_, subject in readable]
    return Feed(results, _cursor_after(readable[-1][0], results[-1]) if results else after)


def _cursor_after(number: int, item: AnyItem) -> str:
    """Name a place in the feed, and the item that is there.

    A restore can put another item at that place, or the same round settled again. The cursor is then refused, where
    a plain number would pass over items in silence.
    """
    return f"{number}-{item.id.hex[-8:]}-{item.created_at.microsecond}"


def _number_at(brand: str, cursor: str) -> int:
    """Return the number of the cursor's item. A cursor that version 0.1.0 gave out has no third part."""
    if cursor == START:
        return 0
    if match := re.fullmatch(r"([0-9]{1,15})-[0-9a-f]{8}(-[0-9]{1,6})?", cursor):
        number = int(match[1])
        for item in render(
            list(Item.objects.filter(brand=brand, number=number).values_list("type", "subject"))
        ).values():
            current = _cursor_after(number, item)
            if cursor in (current, current.rpartition("-")[0]):
                return number
    raise Invalid({"after": ["This feed has no such cursor. Send one that it gave you, or none to start again."]})

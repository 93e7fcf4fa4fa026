"""Lists the rounds of an export, a page at a time, without reading any that are outside its player and period."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q

from casino.archive import catalogue
from casino.archive.models import Kind
from casino.core.database import bounded_transaction, query
from casino.core.days import span_of_days
from casino.core.ids import first_id, last_id
from casino.players.brands import Confinement, within

PAGE = 200
PAGE_OF_ALL_BRANDS = 2000  # read at a time when only some brands' rounds are kept

_ROUNDS = "SELECT id, (SELECT brand_id FROM players_player WHERE id = player_id) FROM rounds_round"
_OF_EVERYONE = f"{_ROUNDS} WHERE id >= %(lowest)s AND id <= %(highest)s ORDER BY id LIMIT %(limit)s"
# Comparing whole rows leaves the planner only the player's own index. Given an equality, it may walk the primary
# key for a busy player, and so read every round that anyone has played since that player's last.
_OF_PLAYER = f"""
    {_ROUNDS} WHERE (player_id, id) >= (%(player)s, %(lowest)s) AND (player_id, id) <= (%(player)s, %(highest)s)
    ORDER BY player_id, id LIMIT %(limit)s
"""


class _Listed(NamedTuple):
    id: UUID
    brand: str


def pages_of_rounds(
    *, player_id: UUID | None = None, since: date | None = None, until: date | None = None, brands: Confinement = None
) -> Iterator[list[UUID]]:
    """Yield the ids of the rounds placed from `since` to `until`, both days included, oldest first.

    An argument that is None selects all. A page is empty when all the rounds just read were other brands'. If the
    archive is needed and cannot be read, the call itself raises, so that the download is refused before it begins.
    """
    start, end = span_of_days(since, until)
    selected = Q(id__lte=last_id(end), id__gte=first_id(start)) & (Q(player=player_id) if player_id else Q())
    catalogue.require_readable(Kind.ROUNDS, selected & within(brands, "brand"))
    return _pages(selected, first_id(start), last_id(end), player_id, brands)


def _pages(
    selected: Q, lowest: UUID, highest: UUID, player_id: UUID | None, brands: Confinement
) -> Iterator[list[UUID]]:
    limit = PAGE if brands is None else PAGE_OF_ALL_BRANDS
    while True:
        hot = _hot_rounds_between(lowest, highest, player_id, limit)
        archived = catalogue.select(Kind.ROUNDS, selected & Q(id__gte=lowest) & within(brands, "brand"))
        older = (_Listed(UUID(row["id"]), row["brand"]) for row in archived)
        if not (rows := catalogue.page_of_both(hot, older, limit, newest_first=False)):
            return
        ids = [round_id for round_id, brand in rows if brands is None or brand in brands]
        for offset in range(0, len(ids) or 1, PAGE):
            yield ids[offset : offset + PAGE]
        lowest = UUID(int=rows[-1].id.int + 1)


@bounded_transaction()
def _hot_rounds_between(lowest: UUID, highest: UUID, player_id: UUID | None, limit: int) -> list[_Listed]:
    """Return the first rounds that PostgreSQL has in a range of ids, for one player or for everyone."""
    parameters = {"lowest": lowest, "highest": highest, "player": player_id, "limit": limit}
    return [_Listed(*row) for row in query(_OF_PLAYER if player_id else _OF_EVERYONE, parameters)]

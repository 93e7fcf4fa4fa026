"""Lists the rounds of an export, a page at a time, without reading any that are outside its player and period."""

from collections.abc import Iterator
from datetime import date
from uuid import UUID

from casino.core.database import bounded_transaction, query
from casino.core.days import span_of_days
from casino.core.ids import first_id, last_id
from casino.players.brands import Confinement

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


def pages_of_rounds(
    *, player_id: UUID | None = None, since: date | None = None, until: date | None = None, brands: Confinement = None
) -> Iterator[list[UUID]]:
    """Yield the ids of the rounds placed from `since` to `until`, both days included, oldest first.

    An argument that is None selects all. A page is empty when all the rounds just read were other brands'.
    """
    start, end = span_of_days(since, until)
    lowest, highest, limit = first_id(start), last_id(end), PAGE if brands is None else PAGE_OF_ALL_BRANDS
    while rows := _rounds_between(lowest, highest, player_id, limit):
        ids = [round_id for round_id, brand in rows if brands is None or brand in brands]
        for offset in range(0, len(ids) or 1, PAGE):
            yield ids[offset : offset + PAGE]
        lowest = UUID(int=rows[-1][0].int + 1)


@bounded_transaction()
def _rounds_between(lowest: UUID, highest: UUID, player_id: UUID | None, limit: int) -> list[tuple[UUID, str]]:
    """Return the id and the brand of the first rounds in a range of ids, for one player or for everyone."""
    parameters = {"lowest": lowest, "highest": highest, "player": player_id, "limit": limit}
    return query(_OF_PLAYER if player_id else _OF_EVERYONE, parameters)

"""What a bet's own transaction does about jackpots: it reads their terms, and adds its round to a queue.

Neither step locks or changes a jackpot's row, so no bet waits for another. `games.jackpots.counting` does the rest.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from uuid import UUID

from casino.core.database import id_array
from casino.core.sql import Rows, Statement, nothing, recordset, text_array
from games.jackpots.terms import Terms

TermsByGame = Mapping[tuple[str, str, str], Sequence[Terms]]
"""The terms of the jackpots that each brand has, in each currency, on each game."""

_TERMS = """
    SELECT brand_id, currency, game, slug, contribution, reset, one_in
    FROM jackpots_jackpot, unnest($2::text[]) AS game
    WHERE brand_id = ANY(ARRAY(SELECT brand_id FROM players_player WHERE id = ANY($1)))
        AND CASE WHEN heir_id IS NULL THEN game = ANY(games) END
    ORDER BY place
"""
_ENTER = "INSERT INTO jackpots_entrant SELECT * FROM json_populate_recordset(NULL::jackpots_entrant, $1)"


def terms_sql(player_ids: Collection[UUID], games: Collection[str]) -> Statement[TermsByGame]:
    """Read the jackpots that these players' brands have on these games."""
    return Statement(_TERMS, id_array(player_ids), text_array(games), then=_by_game)


def _by_game(rows: Rows) -> TermsByGame:
    found = defaultdict(list)
    for row in rows:
        found[row[:3]].append(Terms(*row[3:]))
    return found


def enter_sql(entrants: Sequence[Mapping[str, object]]) -> Statement[None]:
    """Add rounds to the queue. Each has the fields of `Entrant`."""
    return Statement(_ENTER, recordset(entrants), then=nothing)

"""Ranks a brand's players by the scores that the audit keeps for each of them and each day."""

from datetime import date
from typing import Literal
from uuid import UUID

from django.db.models import Max, Min
from msgspec import Struct

from casino.core import clock
from casino.core.database import bounded_transaction, query
from casino.core.refusals import Invalid
from casino.players.brands import Book
from casino.players.models import EVERY_GAME
from verification.calendars import calendar_of
from verification.models import Score

MOST_DAYS = 366

Measure = Literal["staked", "paid", "multiplier"]

_SCORES: dict[Measure, str] = {"staked": "sum(staked)", "paid": "sum(paid)", "multiplier": "max(multiplier)"}
# The players are looked up in order of score, and only until enough of them have been found.
_TOP = """
    SELECT player, external_id, score FROM (
        SELECT player, {score} AS score FROM verification_score
        WHERE calendar = %(calendar)s AND currency = %(currency)s AND game = %(game)s
            AND day BETWEEN %(first)s AND %(last)s
        GROUP BY player HAVING {score} > 0 ORDER BY score DESC, player OFFSET 0
    ) AS ranked, LATERAL (
        SELECT external_id FROM players_player
        WHERE id = player AND status = 'active' AND coalesce(excluded_until <= %(now)s, true) LIMIT 1
    ) AS eligible
    ORDER BY score DESC, player LIMIT %(limit)s
"""


class Leader(Struct, frozen=True):
    """`score` is an amount in the currency's smallest unit, or the player's best payout divided by its stake."""

    player: UUID
    external_id: str | None
    score: int | float


@bounded_transaction()
def top(book: Book, first: date, last: date, *, by: Measure, game: str | None, limit: int) -> list[Leader]:
    """Return the best players of these days, leaving out those who are excluded, blocked or closed now.

    Free rounds do not count. Of players with equal scores, the one who joined first comes first.
    """
    if not (calendar := calendar_of(book)):
        return []
    scope = {"calendar": calendar.id, "currency": book.currency.code, "game": game or EVERY_GAME}
    played = Score.objects.filter(**scope, day__range=(first, last)).aggregate(first=Min("day"), last=Max("day"))
    if played["first"] and (played["last"] - played["first"]).days >= MOST_DAYS:
        raise Invalid({"since": [f"A leaderboard can cover at most {MOST_DAYS} days of play."]})
    rows = query(_TOP.format(score=_SCORES[by]), {**scope, **played, "now": clock.now(), "limit": limit})
    return [
        Leader(player, external_id, score if by == "multiplier" else int(score)) for player, external_id, score in rows
    ]

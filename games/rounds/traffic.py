"""How busy play is, for long work that must leave room for it."""

from datetime import datetime, timedelta

from casino.core.ids import first_id
from games.rounds.models import RoundRow

HEAVY_ROUNDS_PER_SECOND = 100


def is_play_heavy(now: datetime) -> bool:
    last_second = RoundRow.objects.filter(id__range=(first_id(now - timedelta(seconds=1)), first_id(now)))
    return last_second[:HEAVY_ROUNDS_PER_SECOND].count() == HEAVY_ROUNDS_PER_SECOND

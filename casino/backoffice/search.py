"""What staff type into a search box: an id, a player's name, or a time."""

import re
from datetime import UTC, datetime, timedelta
from uuid import UUID

from django.db.models import Q

from casino.core.ids import first_id, parse_id
from casino.players.models import Player
from casino.players.queries import fold

_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T]([0-9]{2})(:[0-9]{2})?(:[0-9]{2})?(?:\.[0-9]+)?)?Z?")
_SPANS = (timedelta(days=1), timedelta(hours=1), timedelta(minutes=1), timedelta(seconds=1))


def players_named(term: str) -> list[UUID]:
    named = Q(folded_username=fold(term)) | Q(external_id=term) | Q(id=parse_id(term))
    return list(Player.objects.filter(named).values_list("id", flat=True))


def made_during(term: str) -> Q:
    """Rows whose id was made in that day, hour, minute or second (UTC), or from one such time `to` another."""
    spans = [_span(part.strip()) for part in term.split(" to ")]
    first, last = spans[0], spans[-1]
    if not (first and last and len(spans) <= 2):
        return Q(pk__in=[])
    return Q(id__gte=first_id(first[0]), id__lt=first_id(last[1]))


def _span(text: str) -> tuple[datetime, datetime] | None:
    if not (match := _TIME.fullmatch(text)):
        return None
    try:
        start = datetime.fromisoformat(text).replace(tzinfo=UTC, microsecond=0)
        return start, start + _SPANS[sum(map(bool, match.groups()))]
    except (ValueError, OverflowError):
        return None

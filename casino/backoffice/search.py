"""What staff type into a search box: a player, a round's id, or a time."""

import re
from datetime import UTC, datetime, timedelta
from functools import cached_property
from uuid import UUID

from django.db.models import Q, Value
from django.db.models.functions import Lower
from django.db.models.lookups import StartsWith

from casino.archive import catalogue
from casino.core.ids import first_id, parse_id
from casino.players.brands import Confinement, within
from casino.players.models import LOWER_EXTERNAL_ID, Player
from casino.players.usernames import fold
from games.rounds.models import RoundRow

SHORT_ID = 12  # characters
SHORT_IDS_AMONG = 200_000  # of the latest rounds. An index of short ids would cost every round bytes and time

_SHORT_ID = re.compile(rf"(?:…|\.\.\.)?([0-9a-f]{{{SHORT_ID}}})")
_CLOCK = r"([0-9]{2})(:[0-9]{2})?(:[0-9]{2})?(?:\.[0-9]+)?(?:[+-][0-9]{2}(?::?[0-9]{2})?)?"
_TIME = re.compile(rf"[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}(?:[ T]{_CLOCK})?")
_SPANS = (timedelta(days=1), timedelta(hours=1), timedelta(minutes=1), timedelta(seconds=1))


class Search:
    """Spaces around the text are ignored, unless they are part of somebody's external id."""

    def __init__(self, term: str, confinement: Confinement = None) -> None:
        self._players = Player.objects.filter(within(confinement)).alias(lower_external_id=LOWER_EXTERNAL_ID)
        self._rounds = RoundRow.objects.filter(within(confinement, "player__brand"))
        is_exact = term != term.strip() and self._players.filter(external_id=term).exists()
        self.text = term if is_exact else term.strip()
        self.advice = ""

    @cached_property
    def players(self) -> list[UUID]:
        """Return the players whom the text names. An external id in another letter case counts if none is exact."""
        named = Q(folded_username=fold(self.text)) | Q(id=parse_id(self.text))
        if self._players.filter(external_id=self.text).exists():
            named |= Q(external_id=self.text)
        else:
            named |= Q(lower_external_id=Lower(Value(self.text)))
        return list(self._players.filter(named).values_list("id", flat=True))

    @property
    def name_begins(self) -> Q:
        """Match the players whose username or external id begins with the text, in any letter case."""
        external_id_begins = StartsWith(LOWER_EXTERNAL_ID, Lower(Value(self.text)))
        return Q(folded_username__startswith=fold(self.text)) | Q(external_id_begins)

    @cached_property
    def rounds(self) -> list[UUID]:
        """By its whole id, or by the end of it that the pages show."""
        if whole := parse_id(self.text):
            return [whole]
        if not (short := _SHORT_ID.fullmatch(self.text.lower())):
            return []
        ids = self._rounds.order_by("-id").values_list("id", flat=True)
        too_old = ids[SHORT_IDS_AMONG:].first()
        found = list((ids.filter(id__gt=too_old) if too_old else ids).filter(id__endswith=short[1]))
        if too_old and not found:
            self.advice = f"A short id is looked for in the latest {SHORT_IDS_AMONG:,} rounds. Give the whole id."
        elif not found and catalogue.boundary():
            self.advice = "A short id is not looked for among archived rounds. Give the whole id."
        return found

    @cached_property
    def period(self) -> tuple[datetime, datetime] | None:
        """A day, hour, minute or second, or from one such time `to` another. In UTC, unless it has an offset."""
        spans = [_span(part) for part in self.text.upper().split(" TO ")]
        first, last = spans[0], spans[-1]
        if first and last and len(spans) <= 2:
            if first[0] >= last[1]:
                self.advice = "That period ends before it begins."
            return first[0], last[1]
        if not (self.players or self.rounds or self.advice) and re.match(r"[0-9]{1,4}[-/.:][0-9]", self.text):
            self.advice = "That was not understood as a time. Write it as 2026-01-31 14:05."
        return None

    @property
    def made_then(self) -> Q:
        """For rows whose ids begin with the time."""
        return Q(id__gte=first_id(self.period[0]), id__lt=first_id(self.period[1])) if self.period else Q(pk__in=[])


def _span(text: str) -> tuple[datetime, datetime] | None:
    if not (match := _TIME.fullmatch(text.strip().removesuffix("UTC").removesuffix("Z").rstrip())):
        return None
    try:
        start = datetime.fromisoformat(match[0]).replace(microsecond=0)
        start = start.astimezone(UTC) if start.tzinfo else start.replace(tzinfo=UTC)
        return start, start + _SPANS[sum(map(bool, match.groups()))]
    except (ValueError, OverflowError):
        return None

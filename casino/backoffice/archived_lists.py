"""Lets a list in the admin go on into the archive where its hot rows end."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from django.contrib import messages
from django.db.models import Model, Q, QuerySet, prefetch_related_objects
from django.http import HttpRequest

from casino.archive.errors import ArchiveUnavailable
from casino.backoffice import access
from casino.core.ids import parse_id
from casino.players.brands import within
from games.rounds.models import RoundRow

M = TypeVar("M", bound=Model)

LEFT_OUT = "Older rows are in the archive, which cannot be read now, so this page leaves them out."


@dataclass(frozen=True)
class HotThenArchived(Generic[M]):
    """What a paginator slices: a queryset, newest first, and then the archived rows that match the same filters."""

    request: HttpRequest
    hot: QuerySet[M]
    archived: Callable[[], Iterable[M]]
    prepare: Callable[[list[M]], list[M]]  # loads what the list's columns show

    def __getitem__(self, page: slice) -> list[M]:
        rows = list(self.hot[page])
        if len(rows) < page.stop - page.start:
            hot_rows = page.start + len(rows) if rows or not page.start else self.hot.count()
            try:
                rows += islice(self.archived(), max(page.start - hot_rows, 0), page.stop - hot_rows)
            except ArchiveUnavailable:
                if not rows:
                    raise
                messages.warning(self.request, LEFT_OUT)
        return self.prepare(rows)


def chosen(request: HttpRequest, columns: Mapping[str, str]) -> Q:
    """Return the condition that a list's address and the reader's brands make. `columns` has each parameter's."""
    wanted = within(access.confinement(request))
    for parameter, column in columns.items():
        if value := request.GET.get(parameter):
            wanted &= Q((column, parse_id(value) or value))
    return wanted


def or_only_hot(request: HttpRequest, everywhere: Callable[[], list[M]], hot: QuerySet[M]) -> list[M]:
    """Return a panel's rows. If the archive cannot be read, say so and return the hot ones, so that the page works."""
    try:
        return everywhere()
    except ArchiveUnavailable:
        if not vars(request).get("was_told_of_archive"):
            vars(request)["was_told_of_archive"] = True
            messages.warning(request, LEFT_OUT)
        return list(hot)


def with_players(rounds: list[RoundRow]) -> list[RoundRow]:
    """Load these rounds' players and brands, which a join cannot do for archived rounds."""
    prefetch_related_objects(rounds, "player__brand")
    return rounds

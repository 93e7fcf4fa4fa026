"""An operator's figures: its signed totals, its report of games, and its leaderboard."""

from collections.abc import Iterator
from datetime import date
from heapq import merge
from itertools import dropwhile, islice

from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from casino.api import schemas, serializers
from casino.api.openapi import route
from casino.api.views.operator import BrandView
from casino.core import clock
from casino.core.days import day_of, days_from
from casino.core.refusals import Invalid, NotFound, Unavailable
from casino.players.brands import Book, book_of
from casino.players.models import Scope
from games.rules.queries import published
from verification import calendars, daily_figures, leaderboard
from verification.checkpoints import signed_totals


class ReportView(BrandView):
    scopes = {"GET": Scope.READ}

    def period(self, default_days: int) -> tuple[date, date]:
        """Return the first and the last of the brand's days that the query asks for."""
        query = self.validated_query
        last = query.get("until") or day_of(clock.now(), self.operator_key.brand.zone)
        return query.get("since") or days_from(last, 1 - default_days), last


class Totals(ReportView):
    @route("get_totals", {200: signed_totals.Proof}, query=serializers.DayQuery, refuses=[NotFound])
    def get(self, request: Request) -> Response:
        """Your totals for a UTC day, as the latest checkpoint that changed them signed them, with a proof of that."""
        day = self.validated_query.get("day", clock.now().date())
        if proof := signed_totals.proof_of(self.operator_key.brand_id, day):
            return Response(proof)
        raise NotFound("No checkpoint has signed totals of yours for that day.")


class Games(ReportView):
    @route("report_games", {200: schemas.Page[schemas.GameDay]}, query=serializers.ReportQuery)
    def get(self, request: Request) -> Response:
        """What each game took and paid on each of your brand's days, newest first. Free rounds are left out."""
        brand, query = self.operator_key.brand, self.validated_query
        books = [book_of(brand, code) for code in sorted(each.code for each in brand.all_currencies)]
        _require_counted(books[0], calendars.share_shifted(books[0]))
        first, last = self.period(default_days=30)
        after = _read_cursor(query["cursor"]) if "cursor" in query else None
        rows: Iterator[schemas.GameDay] = merge(
            *(_rows_of(book, first, min(last, after.day) if after else last) for book in books), key=_place
        )
        if after:
            rows = dropwhile(lambda row: _place(row) <= _place(after), rows)
        page = list(islice(rows, query["limit"]))
        if next(rows, None) is None:
            return Response(schemas.Page(page, None))
        cursor = f"{page[-1].day}.{page[-1].game}.{page[-1].currency}"
        return Response(schemas.Page(page, replace_query_param(request.build_absolute_uri(), "cursor", cursor)))


class Leaderboard(ReportView):
    @route(
        "get_leaderboard",
        {200: schemas.Page[leaderboard.Leader]},
        query=serializers.LeaderboardQuery,
        refuses=[NotFound],
    )
    def get(self, request: Request) -> Response:
        """Your top players over some of your brand's days. Excluded, blocked and closed players are left out."""
        query = self.validated_query
        book = book_of(self.operator_key.brand, query.get("currency"))
        game = published(query["game"]).slug if "game" in query else None
        _require_counted(book, calendars.share_counted(book))
        leaders = leaderboard.top(book, *self.period(default_days=7), by=query["by"], game=game, limit=query["limit"])
        return Response(schemas.Page(leaders, None))


def _require_counted(book: Book, share: float) -> None:
    """Refuse to give figures that are incomplete, as they are for a while after a change of time zone."""
    if share < 1:
        raise Unavailable(f"Your history is being counted by the days of {book.zone.key}, and {share:.0%} is done.")


def _rows_of(book: Book, first: date, last: date) -> Iterator[schemas.GameDay]:
    for day, games in daily_figures.games(book, first, last):
        for game, figures in games.items():
            if rounds := figures["rounds"]:
                staked, paid = figures["staked"], figures["paid"]
                yield schemas.GameDay(day, game, book.currency.code, rounds, staked, paid, staked - paid)


def _place(row: schemas.GameDay) -> tuple[int, str, str]:
    return -row.day.toordinal(), row.game, row.currency


def _read_cursor(cursor: str) -> schemas.GameDay:
    """Return a row that stands where the last row of the page before did."""
    try:
        day, game, currency = cursor.split(".")
        return schemas.GameDay(date.fromisoformat(day), game, currency, 0, 0, 0, 0)
    except ValueError:
        raise Invalid({"cursor": ["Use the link in `next` as it is."]}) from None

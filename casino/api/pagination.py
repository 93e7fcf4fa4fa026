"""Pagination by cursor. A cursor is the sort key of the last row shown, so new rows never shift a page."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from casino.api.schemas import Page
from casino.core.refusals import Invalid
from games.rounds.models import Commit

M = TypeVar("M")


class KeyPagination(BasePagination):
    """Pages by the view's `ordering`, a field that is unique among the rows. The route's query must be a `Paging`."""

    next_url: str | None = None

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        key = view.ordering.removeprefix("-")

        def rows_after(last: Any, limit: int) -> list[Any]:
            beyond = {} if last is None else {f"{key}__{'gt' if key == view.ordering else 'lt'}": last}
            return list(queryset.filter(**beyond).order_by(view.ordering)[:limit])

        return self.paginate_with(rows_after, queryset.model._meta.get_field(key), view)

    def paginate_with(self, rows_after: Callable[[Any, int], list[M]], field: Any, view: Any) -> list[M]:
        """Page rows that no one queryset has. `rows_after` takes the last value of `field` shown, and a limit."""
        query = view.validated_query
        rows = rows_after(_cursor_of(query, field), query["limit"] + 1)
        return self._first_page(rows, view.request, query, attrgetter(field.name))

    def get_paginated_response(self, data: list[Any]) -> Response:
        return Response(Page(data, self.next_url))

    def _first_page(
        self, rows: list[Any], request: Request, query: dict[str, Any], cursor_for: Callable[[Any], object]
    ) -> list[Any]:
        """Return the first of these rows that fit on a page, and note the address of the next page if there is one."""
        page = rows[: query["limit"]]
        if len(page) < len(rows):
            self.next_url = replace_query_param(request.build_absolute_uri(), "cursor", str(cursor_for(page[-1])))
        return page


class EventPagination(KeyPagination):
    """Pages the list of one round's events, which are stored packed and so cannot be paged by the database."""

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        after = _cursor_of(view.validated_query, Commit._meta.get_field("seq")) or 0
        later = [each for each in queryset if each.seq > after]
        return self._first_page(later, request, view.validated_query, attrgetter("seq"))


class ListPagination(KeyPagination):
    """Pages a list of unique texts, in the list's own order. A cursor is the last text of the page before."""

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        query = view.validated_query
        if "cursor" in query and query["cursor"] not in queryset:
            raise Invalid({"cursor": ["The list has changed, or this is not from `next`. Read it from its start."]})
        start = queryset.index(query["cursor"]) + 1 if "cursor" in query else 0
        return self._first_page(queryset[start:], request, query, str)


def _cursor_of(query: dict[str, Any], field: Any) -> Any:
    """Return the query's cursor as a value of this model field, or None if the query has no cursor."""
    try:
        return field.clean(query["cursor"], None) if "cursor" in query else None
    except ValidationError:
        raise Invalid({"cursor": ["Use the link in `next` as it is."]}) from None

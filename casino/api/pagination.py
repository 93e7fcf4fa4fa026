"""Pagination by cursor. A cursor is the sort key of the last row shown, so new rows never shift a page."""

from typing import Any

from django.core.exceptions import ValidationError
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from casino.api.schemas import Page
from casino.core.refusals import Invalid


class KeyPagination(BasePagination):
    """Pages by the view's `ordering`, a field that is unique among the rows. The route's query must be a `Paging`."""

    next_url: str | None = None

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        query, key = view.validated_query, view.ordering.removeprefix("-")
        if "cursor" in query:
            try:
                last = queryset.model._meta.get_field(key).clean(query["cursor"], None)
            except ValidationError:
                raise Invalid({"cursor": ["Use the link in `next` as it is."]}) from None
            queryset = queryset.filter(**{f"{key}__{'gt' if key == view.ordering else 'lt'}": last})
        rows = list(queryset.order_by(view.ordering)[: query["limit"] + 1])
        if len(rows) > query["limit"]:
            rows.pop()
            self.next_url = replace_query_param(request.build_absolute_uri(), "cursor", getattr(rows[-1], key))
        return rows

    def get_paginated_response(self, data: list[Any]) -> Response:
        return Response(Page(data, self.next_url))

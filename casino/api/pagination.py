"""Paging by cursor. A cursor is the sort key of the last row shown, so new rows never shift a page."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from rest_framework.utils.urls import replace_query_param

from casino.api.schemas import Page
from casino.core.refusals import Invalid

M = TypeVar("M", bound=Model)
T = TypeVar("T")


def page(
    request: HttpRequest, rows: QuerySet[M], order: str, query: dict[str, Any], show: Callable[[list[M]], list[T]]
) -> Page[T]:
    """`order` is a field that is unique among `rows`, with a minus for newest first."""
    key = order.removeprefix("-")
    if "cursor" in query:
        field: Any = rows.model._meta.get_field(key)
        try:
            last = field.clean(query["cursor"], None)
        except ValidationError:
            raise Invalid({"cursor": ["Use the link in `next` as it is."]}) from None
        rows = rows.filter(**{f"{key}__{'gt' if key == order else 'lt'}": last})
    found = list(rows.order_by(order)[: query["limit"] + 1])
    shown = found[: query["limit"]]
    if len(shown) == len(found):
        return Page(show(shown), None)
    return Page(show(shown), replace_query_param(request.build_absolute_uri(), "cursor", getattr(shown[-1], key)))

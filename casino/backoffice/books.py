"""Choosing the brand and currency that a page's figures are of, and leaving both unsaid where there is only one."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import Http404, HttpRequest

from casino.backoffice import access
from casino.players.brands import Book, books_of, brands_in


def choice(request: HttpRequest) -> tuple[Book, dict[str, Any]]:
    """The one that `?book=` names, or else the first; and the context for `book_field.html`."""
    books = {book.slug: book for book in books_of(access.confinement(request))}
    if not (book := books.get(request.GET.get("book") or next(iter(books)))):
        raise Http404
    return book, {"book": book, "books": list(books.values()) if len(books) > 1 else []}


def sees_several_brands(request: HttpRequest) -> bool:
    return len(brands_in(access.confinement(request))) > 1


class BrandFilter(admin.SimpleListFilter):
    title = parameter_name = "brand"

    def __init__(self, request: HttpRequest, parameters: Any, model: Any, section: Any) -> None:
        super().__init__(request, parameters, model, section)
        self._path = section.brand_path

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        brands = brands_in(access.confinement(request))
        return [(brand.slug, brand.name) for brand in brands] if len(brands) > 1 else []

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(**{self._path: self.value()}) if self.value() else queryset

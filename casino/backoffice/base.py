"""What every section shares: a read-only list, a page for each row, and its actions' routes."""

from collections.abc import Callable
from functools import reduce
from typing import Any, ClassVar

from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from unfold.admin import ModelAdmin
from unfold.paginator import InfinitePaginator

from casino.backoffice import access, books
from casino.backoffice.actions import Action
from casino.backoffice.links import page_url
from casino.backoffice.search import Search
from casino.core.staff import Role
from casino.players.brands import within


class Section(ModelAdmin):  # type: ignore[misc]
    readers: ClassVar[frozenset[Role]] = access.OVERSEERS
    brand_path: ClassVar[str | None] = None
    """How a row reaches its brand. Without one, the section is closed to staff who are confined to brands."""
    page_template: ClassVar[str] = ""
    page_actions: ClassVar[dict[str, Action]] = {}
    lookups: ClassVar[tuple[str, ...]] = ()
    """Filters that links may use. Django would allow any column, which would let one guess at a password's hash."""
    when_empty: ClassVar[str]

    actions = None
    list_per_page = 50
    paginator = InfinitePaginator  # counting every row of history would be the slowest part of the page
    show_full_result_count = False
    sortable_by = ()

    def has_view_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return access.role(request) in self.readers and not (self.brand_path is None and access.is_confined(request))

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = super().get_queryset(request)
        return rows.filter(within(access.confinement(request), self.brand_path)) if self.brand_path else rows

    def get_list_display(self, request: HttpRequest) -> list[str]:
        return [name for name in self.list_display if name != "of_brand" or books.sees_several_brands(request)]

    @admin.display(description="Brand")
    def of_brand(self, row: Any) -> str:
        return str(reduce(getattr, (self.brand_path or "").split("__"), row))

    def is_in_sidebar(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        return lookup in self.lookups

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        title = self.opts.verbose_name_plural.capitalize()
        return super().changelist_view(request, {"title": title})

    def get_search_results(self, request: HttpRequest, rows: QuerySet[Any], term: str) -> tuple[QuerySet[Any], bool]:
        if not (search := Search(term, access.confinement(request))).text:
            return rows, False
        rows = rows.filter(self.matching(search))
        if search.advice:
            messages.info(request, search.advice)
        return rows, False

    def get_paginator(self, request: HttpRequest, queryset: QuerySet[Any], *sizes: Any, **options: Any) -> Any:
        return super().get_paginator(request, self.rows_to_page(request, queryset), *sizes, **options)

    def rows_to_page(self, request: HttpRequest, hot: QuerySet[Any]) -> Any:
        """Return what the list's pages are sliced from. A section whose rows get archived adds those."""
        return hot

    def matching(self, search: Search) -> Q:
        return Q()

    def get_urls(self) -> list[Any]:
        urls = [self.route("", self.changelist_view, "changelist"), *self.more_urls()]
        if self.page_template:
            urls.append(self.route("<str:object_id>/", self.page, "change"))
        if self.page_actions:
            urls.append(self.route("<str:object_id>/<slug:action>/", self.act, "act"))
        return urls

    def more_urls(self) -> list[URLPattern]:
        return []

    def route(self, pattern: str, view: Callable[..., Any], name: str, *, confines: bool = False) -> URLPattern:
        """Every address of a section is closed to all but its readers. `confines` is for a view that does so itself."""

        def for_readers(request: HttpRequest, **parts: str) -> Any:
            if not (access.role(request) in self.readers if confines else self.has_view_permission(request)):
                raise PermissionDenied
            return view(request, **parts)

        guarded: Callable[..., HttpResponse] = self.admin_site.admin_view(for_readers)
        return path(pattern, guarded, name=f"{self.opts.app_label}_{self.opts.model_name}_{name}")

    def page_context(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        return {}

    def page(self, request: HttpRequest, object_id: str) -> HttpResponse:
        row = self.find(request, object_id)
        allowed = {name for name, action in self.page_actions.items() if action.is_open_to(request)}
        # The fingerprints are made first, so that they are never newer than what the page shows.
        seen = {name: premise.fingerprint(row) for name in allowed if (premise := self.page_actions[name].premise)}
        context = {"original": row, "title": str(row), "allowed": allowed, "seen": seen}
        return self.render(request, self.page_template, context | self.page_context(request, row))

    def act(self, request: HttpRequest, object_id: str, action: str) -> HttpResponseBase:
        row = self.find(request, object_id)
        if action not in self.page_actions:
            raise Http404
        return self.page_actions[action].run(request, row, page_url(row))

    def render(self, request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
        request.current_app = self.admin_site.name
        return TemplateResponse(
            request, template, {"opts": self.opts, **self.admin_site.each_context(request), **context}
        )

    def find(self, request: HttpRequest, object_id: str) -> Any:
        if (row := self.get_object(request, unquote(object_id))) is None:
            raise Http404
        return row

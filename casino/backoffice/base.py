"""What every section shares: read-only lists, a page for each row, and actions that are POSTs with a reason."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils import timezone
from unfold.admin import ModelAdmin
from unfold.paginator import InfinitePaginator

from casino.backoffice import access
from casino.backoffice.links import page_url
from casino.core.refusals import IdempotencyKeyReused, InsufficientFunds, Invalid, RoundOpen, WrongState
from casino.core.staff import Role


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=500, error_messages={"required": "Give a reason for the staff log."})


def errors_of(form: forms.Form) -> dict[str, list[str]]:
    return {str(form[name].label): list(map(str, errors)) for name, errors in form.errors.items()}


def report_errors(request: HttpRequest, form: forms.Form, outcome: str = "Nothing was changed") -> None:
    for label, errors in errors_of(form).items():
        messages.error(request, f"{outcome}. {label}: {' '.join(errors)}")


@dataclass(frozen=True, slots=True)
class Act:
    """One use of an action."""

    request: HttpRequest
    staff: str
    values: dict[str, Any]
    now: datetime

    @property
    def reason(self) -> str:
        return str(self.values["reason"])

    @property
    def changes(self) -> dict[str, Any]:
        return {name: value for name, value in self.values.items() if name != "reason"}

    def show_once(self, title: str, secret: str, back_to: str) -> HttpResponse:
        """On a page of its own, since a message would pass through a cookie."""
        context = {**admin.site.each_context(self.request), "title": title, "secret": secret, "back_to": back_to}
        return TemplateResponse(self.request, "backoffice/secret.html", context)


@dataclass(frozen=True, slots=True)
class Action:
    """Unfold's own actions run on GET and skip permissions, so the admin has none of those."""

    roles: frozenset[Role]
    perform: Callable[[Any, Act], HttpResponse | None]
    form: type[forms.Form] = ReasonForm

    def run(self, request: HttpRequest, subject: object) -> HttpResponse | None:
        """An answer only if the request was not a POST, or the action has a page of its own to show."""
        if access.role(request) not in self.roles:
            raise PermissionDenied
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        form = self.form(request.POST)
        if form.is_valid():
            try:
                return self.perform(
                    subject, Act(request, request.user.get_username(), form.cleaned_data, timezone.now())
                )
            except (IdempotencyKeyReused, InsufficientFunds, Invalid, RoundOpen, WrongState) as refusal:
                messages.error(request, f"Nothing was changed. {refusal.detail}")
        report_errors(request, form)
        return None


class Section(ModelAdmin):  # type: ignore[misc]
    readers: ClassVar[frozenset[Role]] = access.OVERSEERS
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
        return access.role(request) in self.readers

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

    def get_urls(self) -> list[Any]:
        urls = [self.route("", self.changelist_view, "changelist"), *self.more_urls()]
        if self.page_template:
            urls.append(self.route("<str:object_id>/", self.page, "change"))
        if self.page_actions:
            urls.append(self.route("<str:object_id>/<slug:action>/", self.act, "act"))
        return urls

    def more_urls(self) -> list[URLPattern]:
        return []

    def route(self, pattern: str, view: Callable[..., Any], name: str) -> URLPattern:
        """Every address of a section is closed to all but its readers."""

        def for_readers(request: HttpRequest, **parts: str) -> Any:
            if not self.has_view_permission(request):
                raise PermissionDenied
            return view(request, **parts)

        guarded: Callable[..., HttpResponse] = self.admin_site.admin_view(for_readers)
        return path(pattern, guarded, name=f"{self.opts.app_label}_{self.opts.model_name}_{name}")

    def page_context(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        return {}

    def page(self, request: HttpRequest, object_id: str) -> HttpResponse:
        row = self.find(request, object_id)
        allowed = {name for name, action in self.page_actions.items() if access.role(request) in action.roles}
        context = {"original": row, "title": str(row), "allowed": allowed}
        return self.render(request, self.page_template, context | self.page_context(request, row))

    def act(self, request: HttpRequest, object_id: str, action: str) -> HttpResponse:
        row = self.find(request, object_id)
        if action not in self.page_actions:
            raise Http404
        return self.page_actions[action].run(request, row) or redirect(page_url(row))

    def render(self, request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
        request.current_app = self.admin_site.name
        return TemplateResponse(
            request, template, {"opts": self.opts, **self.admin_site.each_context(request), **context}
        )

    def find(self, request: HttpRequest, object_id: str) -> Any:
        if (row := self.get_object(request, unquote(object_id))) is None:
            raise Http404
        return row

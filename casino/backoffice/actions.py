"""What staff can do: POSTs that need a role and a reason, and act once however often a form is sent."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any
from urllib.parse import quote

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotAllowed
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from casino.backoffice import access, submissions
from casino.backoffice.premises import Premise
from casino.backoffice.reasons import require_no_personal_details
from casino.core import clock
from casino.core.refusals import Refusal
from casino.core.staff import Role

ACCEPTED_COOKIE = "accepted_form"  # tells forms.js that it need not keep what was typed


class Unfinished(Exception):
    """An action has done only a part, and has said why. Its form keeps what was typed."""


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=500, error_messages={"required": "Give a reason for the staff log."})


class Lines(forms.CharField):
    """A browser counts a line break as one character, and sends it as two."""

    def to_python(self, value: Any) -> str | None:
        return super().to_python(value and value.replace("\r\n", "\n"))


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
    def values_besides_reason(self) -> dict[str, Any]:
        return {name: value for name, value in self.values.items() if name != "reason"}

    def say(self, message: str) -> None:
        """Once the change has been committed."""
        transaction.on_commit(partial(messages.success, self.request, message))

    def show_once(self, title: str, secret: str, back_to: str, note: str = "") -> HttpResponse:
        """On a page of its own, since a message would pass through a cookie."""
        context = {**admin.site.each_context(self.request), "title": title, "secret": secret, "back_to": back_to}
        return TemplateResponse(self.request, "backoffice/secret.html", context | {"note": note})


@dataclass(frozen=True, slots=True)
class Action:
    """Unfold's own actions run on GET and skip permissions, so the admin has none of those."""

    roles: frozenset[Role]
    perform: Callable[[Any, Act], HttpResponseBase | None]
    form: type[forms.Form] = ReasonForm
    is_idempotent: bool = False  # It is harmless to repeat, so it may use several transactions of its own.
    is_for_the_house: bool = False  # then staff who are confined to brands may not use it
    premise: Premise | None = None  # for an action that could undo what a colleague has done since the page was opened

    def is_open_to(self, request: HttpRequest) -> bool:
        return access.role(request) in self.roles and not (self.is_for_the_house and access.is_confined(request))

    def run(self, request: HttpRequest, subject: object, back_to: str) -> HttpResponseBase:
        return self.attempt(request, subject, back_to) or redirect(back_to)

    def attempt(self, request: HttpRequest, subject: object, back_to: str) -> HttpResponseBase | None:
        """None if it was refused, and a message says why."""
        if not self.is_open_to(request):
            raise PermissionDenied
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        if not (form := self.form(request.POST, request.FILES)).is_valid():
            report_errors(request, form)
            return None
        act = Act(request, request.user.get_username(), form.cleaned_data, clock.now())
        try:
            response = self._perform_once(subject, act) or redirect(back_to)
        except Refusal as refusal:
            if refusal.retry_after:
                raise
            messages.error(request, f"Nothing was changed. {refusal.detail}")
            return None
        except Unfinished:
            return None
        mark_accepted(request, response)
        return response

    def _perform_once(self, subject: object, act: Act) -> HttpResponseBase | None:
        if self.is_idempotent:
            with transaction.atomic():
                self._check(subject, act)
            response = self.perform(subject, act)
            submissions.record_acceptance(act.request)
            return response
        with transaction.atomic():
            if submissions.record_acceptance(act.request):
                self._check(subject, act)
                return self.perform(subject, act)
        messages.info(act.request, submissions.ALREADY_SENT)
        return None

    def _check(self, subject: object, act: Act) -> None:
        require_no_personal_details(act.values.get("reason", ""), about=[subject])
        if self.premise and (seen := act.request.POST.get("seen")):
            self.premise.require_unchanged(subject, seen)


def mark_accepted(request: HttpRequest, response: HttpResponseBase) -> None:
    """The browser then forgets what was typed into the form."""
    response.set_cookie(ACCEPTED_COOKIE, quote(request.path), samesite="Strict", secure=request.is_secure())


def report_errors(request: HttpRequest, form: forms.Form, outcome: str = "Nothing was changed") -> None:
    for name, errors in form.errors.items():
        messages.error(request, f"{outcome}. {form[name].label}: {' '.join(map(str, errors))}")

"""The admin site: who gets in, the log of their comings and goings, and the front page."""

from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from unfold.forms import AuthenticationForm
from unfold.sites import UnfoldAdminSite

from casino.backoffice import access, overview
from casino.core import staff_log
from casino.core.staff import role_of


class SignInForm(AuthenticationForm):  # type: ignore[misc]
    def clean(self) -> Any:
        name = self.cleaned_data.get("username", "")
        try:
            cleaned = super().clean()
        except ValidationError:
            # An unknown name is not logged: people type their passwords into that box.
            known = User.objects.filter(username=name).exists()
            _log(name if known else "(unknown name)", "Failed to sign in")
            raise
        if self.get_user():
            _log(name, "Signed in")
        return cleaned

    def confirm_login_allowed(self, user: User) -> None:
        super().confirm_login_allowed(user)
        if not role_of(user):
            raise ValidationError("This account has no role. `casino staff NAME --role ROLE` gives it one.")


class Site(UnfoldAdminSite):  # type: ignore[misc]
    login_form = SignInForm
    index_template = "backoffice/overview.html"
    index_title = "Overview"

    def has_permission(self, request: HttpRequest) -> bool:
        return access.role(request) is not None

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().index(request, {"content_title": "Overview", **overview.context(request, timezone.now())})

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:index")

    def logout(self, request: HttpRequest, extra_context: Any = None) -> Any:
        if request.method == "POST":
            _log(request.user.get_username(), "Signed out")
        return super().logout(request, extra_context)

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        response = super().password_change(request, extra_context)
        if request.method == "POST" and response.status_code == 302:
            _log(request.user.get_username(), "Changed their password")
        return response


def _log(name: str, action: str) -> None:
    staff_log.record(staff=name, action=action, now=timezone.now())

"""The admin site: who gets in, the log of their comings and goings, and the front page."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.urls.resolvers import RoutePattern
from unfold.sites import UnfoldAdminSite

from casino.backoffice import access, overview, sign_in, submissions
from casino.backoffice.links import referring_page
from casino.core import clock, staff_log

# Django addresses a section by its model's name. These sections keep the address that staff have bookmarked.
ADDRESSES = {"rounds/walletdebit/": "rounds/attempt/"}


class Site(UnfoldAdminSite):  # type: ignore[misc]
    login_form = sign_in.SignInForm
    login_template = "backoffice/sign_in.html"
    index_template = "backoffice/overview.html"
    index_title = "Overview"

    def has_permission(self, request: HttpRequest) -> bool:
        return access.role(request) is not None

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Any:
        """Guard a view. Staff who lack a required second factor can only set one up, or sign out."""

        @wraps(view)
        def unless_unprotected(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            name = request.resolver_match and request.resolver_match.url_name
            if name not in ("second_factor", "logout", "jsi18n") and sign_in.must_set_up_second_factor(request):
                return redirect("admin:second_factor")
            return view(request, *args, **kwargs)

        guarded = super().admin_view(unless_unprotected, cacheable)

        @wraps(guarded)
        def back_to_the_form(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            """Have staff whose session has ended sign in, and return to the page on which they filled in the form."""
            if request.method == "POST" and (page := referring_page(request)) and not self.has_permission(request):
                return redirect_to_login(page)
            return guarded(request, *args, **kwargs)

        return back_to_the_form

    def get_urls(self) -> list[Any]:
        urls: list[Any] = super().get_urls()
        for url in urls:
            if address := ADDRESSES.get(str(url.pattern)):
                url.pattern = RoutePattern(address)
        return urls

    def extra_urls(self) -> list[URLPattern]:
        return [path("second-factor/", self.admin_view(sign_in.second_factor_page), name="second_factor")]

    def login(self, request: HttpRequest, extra_context: Any = None) -> Any:
        response = super().login(request, extra_context)
        if access.DEVICE in request.META:  # the form has accepted them, and their new session exists only now
            request.session[access.DEVICE] = request.META[access.DEVICE]
            submissions.record_acceptance(request)
        return response

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().index(request, {"content_title": "Overview", **overview.context(request, clock.now())})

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
            submissions.record_acceptance(request)
        return response


def _log(name: str, action: str) -> None:
    staff_log.record(staff=name, action=action, now=clock.now())

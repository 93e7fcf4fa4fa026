"""Signing in to the admin, and setting up a second factor."""

from base64 import b32encode
from typing import Any

import segno
from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views import csrf
from unfold.forms import AuthenticationForm
from unfold.widgets import UnfoldAdminTextInputWidget

from casino.backoffice import access, submissions
from casino.backoffice.links import referring_page
from casino.core import clock, rates, second_factor, staff_log
from casino.core.staff import role_of
from casino.players.house import house_settings

_WRONG_CODE = "Give the current code from your authenticator app. After a wrong one, wait a moment before the next."
_REPLACED_TOKEN = "CSRF token from POST incorrect."  # as Django's middleware words it


class SignInForm(AuthenticationForm):  # type: ignore[misc]
    code = forms.CharField(
        label="Code, if you have a second factor",
        required=False,
        max_length=16,
        widget=UnfoldAdminTextInputWidget(attrs={"autocomplete": "one-time-code", "inputmode": "numeric"}),
    )

    def clean(self) -> Any:
        name = self.cleaned_data.get("username", "")
        if not (name and self.cleaned_data.get("password")):  # it must not pass for a success, and clear the count
            return self.cleaned_data
        try:
            with rates.signing_in(self.request, ("staff", name)):
                cleaned = super().clean()
        except ValidationError:
            # An unknown name is not logged: people type their passwords into that box.
            known = User.objects.filter(username=name).exists()
            staff_log.record(staff=name if known else "(unknown name)", action="Failed to sign in", now=clock.now())
            raise
        staff_log.record(staff=name, action="Signed in", now=clock.now())
        return cleaned

    def confirm_login_allowed(self, user: User) -> None:
        super().confirm_login_allowed(user)
        if not role_of(user):
            raise ValidationError("This account has no role. `casino staff NAME --role ROLE` gives it one.")
        device = second_factor.device_of(user)
        if device and not second_factor.accepts(user, self.cleaned_data.get("code", "")):
            raise ValidationError(_WRONG_CODE)
        self.request.META[access.DEVICE] = device


def must_set_up_second_factor(request: HttpRequest) -> bool:
    """Return whether this session lacks a second factor that the server or the house settings require."""
    if request.session.get(access.DEVICE):
        return False
    return settings.REQUIRE_SECOND_FACTOR or house_settings().second_factor_required


def second_factor_page(request: HttpRequest) -> HttpResponse:
    """Show the key to scan, and turn the second factor on once a code and the password confirm that key."""
    user = User.objects.get(username=request.user.get_username())
    context = {
        **admin.site.each_context(request),
        "title": "Second factor",
        "required": must_set_up_second_factor(request),
    }
    if device := second_factor.pending_device(user, request.session.session_key or ""):
        if request.method == "POST":
            return _confirm_second_factor(request, user, device.id)
        picture = segno.make(device.config_url).svg_data_uri(scale=4, light="white")
        context |= {"picture": picture, "secret": b32encode(device.bin_key).decode()}
    return TemplateResponse(request, "backoffice/second_factor.html", context)


def _confirm_second_factor(request: HttpRequest, user: User, device_id: int) -> HttpResponse:
    rates.count("failed sign-ins", ("staff", user.username))
    code = request.POST.get("code", "")[:16]
    if not user.check_password(request.POST.get("password", "")):
        messages.error(request, "That is not your password. The key that you scanned is still the right one.")
    elif not second_factor.confirm(user=user, device_id=device_id, code=code, now=clock.now()):
        messages.error(request, _WRONG_CODE)
    else:
        request.session[access.DEVICE] = device_id
        submissions.record_acceptance(request)
        messages.success(request, "From now on, signing in takes a code too.")
        return redirect("admin:index")
    return redirect("admin:second_factor")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Send staff back to a fresh copy of a page whose token was replaced when they signed in from another tab.

    Any other failure, such as a proxy that hides the host's name, gets Django's usual page.
    """
    if reason == _REPLACED_TOKEN and (page := referring_page(request)):
        messages.warning(request, "You had signed in since that page was opened, so its form was not acted on.")
        return redirect(page)
    return csrf.csrf_failure(request, reason)

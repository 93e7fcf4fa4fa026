"""Staff's second factor: time-based codes from an authenticator app."""

from datetime import datetime

from django.contrib.auth.models import User
from django.db import transaction
from django_otp.plugins.otp_totp.models import TOTPDevice

from casino.core import staff_log


def device_of(user: User) -> int | None:
    """Its id, if they have set one up."""
    found: int | None = TOTPDevice.objects.filter(user=user, confirmed=True).values_list("id", flat=True).first()
    return found


def begin(user: User) -> TOTPDevice:
    """A new secret to show, which counts for nothing until a code confirms it. It replaces any shown before."""
    TOTPDevice.objects.filter(user=user, confirmed=False).delete()
    return TOTPDevice.objects.create(user=user, name="app", confirmed=False)


def confirm(*, user: User, code: str, now: datetime) -> bool:
    with transaction.atomic():
        if device := _accepting(user, code, confirmed=False):
            TOTPDevice.objects.filter(id=device).update(confirmed=True)
            staff_log.record(staff=user.username, action="Set up a second factor", now=now)
    return bool(device)


def accepts(user: User, code: str) -> bool:
    """A code works once, and each wrong one doubles the wait before the next is looked at."""
    with transaction.atomic():
        return bool(_accepting(user, code, confirmed=True))


def remove(user: User) -> None:
    TOTPDevice.objects.filter(user=user).delete()


def _accepting(user: User, code: str, *, confirmed: bool) -> int | None:
    device = TOTPDevice.objects.select_for_update().filter(user=user, confirmed=confirmed).first()
    return device.id if device and device.verify_token(code.replace(" ", "")) else None

"""Staff's second factor: time-based codes from an authenticator app."""

import hashlib
from datetime import datetime

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django_otp.plugins.otp_totp.models import TOTPDevice

from casino.core import staff_log


def device_of(user: User) -> int | None:
    """Its id, if they have set one up."""
    found: int | None = TOTPDevice.objects.filter(user=user, confirmed=True).values_list("id", flat=True).first()
    return found


def pending_device(user: User, session_key: str) -> TOTPDevice | None:
    """Return the device whose key this session is to scan, or None if the user has a second factor already.

    A session keeps its key through reloads, other tabs and wrong codes. Each session has a key of its own, so that
    someone who has only the password cannot read the key that its owner goes on to confirm.
    """
    name = hashlib.sha256(session_key.encode()).hexdigest()
    with transaction.atomic():
        _lock(user)
        if device_of(user):
            return None
        return TOTPDevice.objects.get_or_create(user=user, name=name, confirmed=False)[0]


def confirm(*, user: User, device_id: int, code: str, now: datetime) -> bool:
    """Turn a pending device on if the code is right, and discard the user's other pending devices."""
    with transaction.atomic():
        _lock(user)
        devices = TOTPDevice.objects.filter(user=user)
        if not _verify(devices.filter(id=device_id, confirmed=False), code):
            return False
        devices.filter(id=device_id).update(confirmed=True)
        devices.filter(confirmed=False).delete()
        staff_log.record(staff=user.username, action="Set up a second factor", now=now)
    return True


def accepts(user: User, code: str) -> bool:
    """Check a code at sign-in. A code works once, and each wrong one doubles the wait before the next is looked at."""
    with transaction.atomic():
        return _verify(TOTPDevice.objects.filter(user=user, confirmed=True), code)


def remove(user: User) -> None:
    TOTPDevice.objects.filter(user=user).delete()


def _lock(user: User) -> None:
    User.objects.select_for_update(no_key=True).get(id=user.id)


def _verify(devices: QuerySet[TOTPDevice], code: str) -> bool:
    device = devices.select_for_update().first()
    return bool(device and device.verify_token(code.replace(" ", "")))

"""A brand's webhook endpoint: its URL and secret, and what staff can do about it."""

import base64
import secrets
from datetime import datetime, timedelta

from django.db import transaction

from casino.core import heartbeat, staff_log
from casino.core.refusals import WrongState
from casino.integrations import feed
from casino.integrations.models import Endpoint
from casino.players.models import Brand
from games.seeds.vault import cipher


def any_endpoint() -> bool:
    return Endpoint.in_use.exists()


def roles_needed() -> tuple[str, ...]:
    """The outbox's worker has work only once some brand has a webhook."""
    return (*heartbeat.ROLES, "outbox") if any_endpoint() else heartbeat.ROLES


def point(brand: Brand, url: str, now: datetime) -> None:
    """It gets what happens while it has a URL. Through any change, it keeps its secret and what it has yet to take."""
    endpoint = Endpoint.objects.filter(brand=brand)
    if (endpoint.values_list("url", flat=True).first() or "") == url:
        return
    with transaction.atomic():
        feed.lock_sql().run()
        while feed.number_new_items(now):
            pass
        if not endpoint.update(url=url):
            Endpoint.objects.create(brand=brand, url=url, secret=_new_secret(), due_at=now)


def secret_of(brand: str) -> str | None:
    endpoint = Endpoint.in_use.filter(brand=brand).first()
    return _readable(endpoint.secret) if endpoint else None


def signing_secrets(endpoint: Endpoint, now: datetime) -> list[str]:
    old = [endpoint.old_secret] if endpoint.old_secret and endpoint.overlaps(now) else []
    return list(map(_readable, [endpoint.secret, *old]))


def rotate_secret(*, brand: Brand, overlap: timedelta, staff: str, reason: str, now: datetime) -> str:
    """Returns the new one. For the overlap, each webhook is signed with the old one too."""
    with transaction.atomic():
        endpoint = _locked(brand)
        endpoint.old_secret, endpoint.secret, endpoint.old_secret_until = endpoint.secret, _new_secret(), now + overlap
        endpoint.save(update_fields=["secret", "old_secret", "old_secret_until"])
        after = {"overlap_hours": overlap // timedelta(hours=1)}
        action = "Rotated a webhook's secret"
        staff_log.record(staff=staff, action=action, subject=brand.subject, reason=reason, after=after, now=now)
    return _readable(endpoint.secret)


def send_again(*, brand: Brand, staff: str, reason: str, now: datetime) -> int:
    """Makes the failed deliveries due at once. Returns how many there are."""
    with transaction.atomic():
        count = _locked(brand).deliveries.filter(attempts__gt=0).update(due_at=now)
        action = "Sent failed webhooks again"
        staff_log.record(
            staff=staff, action=action, subject=brand.subject, reason=reason, after={"webhooks": count}, now=now
        )
    return count


def reencrypt_secrets() -> None:
    """Under the first of the seeds' keys."""
    with transaction.atomic():
        for endpoint in Endpoint.objects.select_for_update(no_key=True):
            endpoint.secret = cipher().rotate(bytes(endpoint.secret))
            endpoint.old_secret = endpoint.old_secret and cipher().rotate(bytes(endpoint.old_secret))
            endpoint.save(update_fields=["secret", "old_secret"])


def _locked(brand: Brand) -> Endpoint:
    if not (endpoint := Endpoint.in_use.select_for_update(no_key=True).filter(brand=brand).first()):
        raise WrongState("This brand has no webhook.")
    return endpoint


def _new_secret() -> bytes:
    return cipher().encrypt(secrets.token_bytes(32))


def _readable(encrypted: bytes | memoryview) -> str:
    return "whsec_" + base64.b64encode(cipher().decrypt(bytes(encrypted))).decode()

"""Manages a brand's webhook and wallet: their URLs and secrets, and what staff can do about them."""

import base64
import secrets
from datetime import datetime, timedelta

from django.db import transaction

from casino.core import heartbeat, staff_log
from casino.core.encryption import cipher
from casino.core.refusals import WrongState
from casino.integrations import publishing
from casino.integrations.models import Endpoint, EndpointKind
from casino.integrations.wallets import keys
from casino.players.models import Brand


def roles_needed() -> tuple[str, ...]:
    """Return the roles of worker that must be running. The outbox's is needed once a brand has an endpoint."""
    return (*heartbeat.ROLES, "outbox") if Endpoint.in_use.exists() else heartbeat.ROLES


def find(brand: str, kind: EndpointKind) -> Endpoint | None:
    """Return the brand's webhook or wallet, or None if it has no URL for one."""
    return Endpoint.in_use.filter(brand=brand, kind=kind).first()


def point(brand: Brand, kind: EndpointKind, url: str, now: datetime) -> None:
    """Set an endpoint's URL, or remove it with an empty one.

    A webhook is sent what happens while it has a URL. Through any change, an endpoint keeps its secret and the
    deliveries that it has yet to take.
    """
    endpoint = Endpoint.objects.filter(brand=brand, kind=kind)
    if (endpoint.values_list("url", flat=True).first() or "") == url:
        return
    secret = _new_secret(kind)  # This comes before the lock, because making a wallet's key is slow.
    with transaction.atomic():
        publishing.lock()  # Publishing an item queues its webhook, so earlier items are published first.
        while publishing.publish_batch(now):
            pass
        if not endpoint.update(url=url, gone_since=None, paused_until=None):
            Endpoint.objects.create(
                id=f"{brand.slug}/{kind}", brand=brand, kind=kind, url=url, secret=secret, due_at=now
            )


def secret_of(brand: str, kind: EndpointKind = EndpointKind.WEBHOOK) -> str | None:
    """Return what the brand's systems check our requests with: a shared secret, or our newest public key."""
    endpoint = find(brand, kind)
    return for_checking(endpoint, endpoint.secret) if endpoint else None


def for_checking(endpoint: Endpoint, encrypted: bytes | memoryview) -> str:
    """Decrypt one of an endpoint's secrets, and return it in the form in which the brand checks requests."""
    secret = cipher().decrypt(bytes(encrypted))
    if endpoint.kind == EndpointKind.WALLET:
        return keys.public_pem(secret)
    return "whsec_" + base64.b64encode(secret).decode()


def rotate_secret(
    *,
    brand: Brand,
    kind: EndpointKind = EndpointKind.WEBHOOK,
    overlap: timedelta,
    staff: str,
    reason: str,
    now: datetime,
) -> str:
    """Make a new secret, and return what the operator checks it with.

    For the overlap, a webhook is signed with both secrets. A call to a wallet has one signature, so the old key signs
    until the overlap is over and the wallet has accepted a probe signed with the new key.
    """
    new = _new_secret(kind)
    with transaction.atomic():
        endpoint = _locked(brand, kind)
        if not (kind == EndpointKind.WALLET and endpoint.old_secret):  # A key that never signed must not start to.
            endpoint.old_secret = endpoint.secret
        endpoint.secret, endpoint.old_secret_until = new, now + overlap
        endpoint.save(update_fields=["secret", "old_secret", "old_secret_until"])
        after = {"overlap_hours": overlap // timedelta(hours=1)}
        action = f"Rotated a {kind}'s {'key' if kind == EndpointKind.WALLET else 'secret'}"
        staff_log.record(staff=staff, action=action, subject=brand.subject, reason=reason, after=after, now=now)
    return for_checking(endpoint, new)


def send_again(*, brand: Brand, kind: EndpointKind, staff: str, reason: str, now: datetime) -> int:
    """End any pause, and make the failed deliveries due at once. Return how many there are."""
    with transaction.atomic():
        endpoint = _locked(brand, kind)
        endpoint.gone_since = endpoint.paused_until = None
        endpoint.save(update_fields=["gone_since", "paused_until"])
        count = endpoint.deliveries.filter(attempts__gt=0).update(due_at=now)
        action = f"Sent a {kind}'s failed deliveries again"
        staff_log.record(
            staff=staff, action=action, subject=brand.subject, reason=reason, after={"deliveries": count}, now=now
        )
    return count


def reencrypt_secrets() -> None:
    """Encrypt every endpoint's secrets again, under the first of the seeds' keys."""
    with transaction.atomic():
        for endpoint in Endpoint.objects.select_for_update(no_key=True):
            endpoint.secret = cipher().rotate(bytes(endpoint.secret))
            endpoint.old_secret = endpoint.old_secret and cipher().rotate(bytes(endpoint.old_secret))
            endpoint.save(update_fields=["secret", "old_secret"])


def _locked(brand: Brand, kind: EndpointKind) -> Endpoint:
    if not (endpoint := Endpoint.in_use.select_for_update(no_key=True).filter(brand=brand, kind=kind).first()):
        raise WrongState(f"This brand has no {kind}.")
    return endpoint


def _new_secret(kind: EndpointKind) -> bytes:
    return cipher().encrypt(keys.generate() if kind == EndpointKind.WALLET else secrets.token_bytes(32))

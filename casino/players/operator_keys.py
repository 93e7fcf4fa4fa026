"""The keys of the operator's own systems. Only their hashes are stored."""

import secrets
from datetime import datetime

from django.db import transaction

from casino.core import staff_log
from casino.players.credentials import hash_of
from casino.players.models import OperatorKey


def issue_operator_key(*, name: str, staff: str, reason: str = "", now: datetime) -> str:
    key = f"ok_{secrets.token_urlsafe(32)}"
    with transaction.atomic():
        OperatorKey.objects.create(name=name, key_hash=hash_of(key), created_at=now)
        staff_log.record(staff=staff, action="Created an operator key", subject=name, reason=reason, now=now)
    return key


def revoke_operator_key(*, key_id: int, staff: str, reason: str, now: datetime) -> None:
    with transaction.atomic():
        if OperatorKey.objects.filter(id=key_id, revoked_at=None).update(revoked_at=now):
            name = OperatorKey.objects.get(id=key_id).name
            staff_log.record(staff=staff, action="Revoked an operator key", subject=name, reason=reason, now=now)


def is_operator_key(key: str) -> bool:
    return OperatorKey.objects.filter(key_hash=hash_of(key), revoked_at=None).exists()

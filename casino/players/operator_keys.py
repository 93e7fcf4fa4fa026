"""The keys of the operator's own systems. Only their hashes are stored."""

import secrets
from datetime import datetime

from django.conf import settings
from django.db import transaction

from casino.core import staff_log
from casino.core.refusals import WrongState
from casino.players.credentials import hash_of
from casino.players.models import OperatorKey


def issue_operator_key(*, name: str, moves_coins: bool = True, staff: str, reason: str = "", now: datetime) -> str:
    key = f"ok_{secrets.token_urlsafe(32)}"
    with transaction.atomic():
        row = OperatorKey.objects.create(
            name=name, key_hash=hash_of(key), ending=key[-4:], created_at=now, created_by=staff, moves_coins=moves_coins
        )
        staff_log.record(staff=staff, action="Created an operator key", subject=row, reason=reason, now=now)
    return key


def let_move_coins(*, key_id: int, staff: str, reason: str, now: datetime) -> None:
    """Its maker knows the key, so alone they could pass any adjustment as a credit."""
    row = OperatorKey.objects.filter(id=key_id)
    if (key := row.get()).revoked_at:
        raise WrongState("It has been revoked.")
    if staff == key.created_by and settings.SECOND_APPROVAL:
        raise WrongState("You made this key, so another operator must approve it.")
    action = "Let an operator key move coins"
    staff_log.change(row, {"moves_coins": True}, staff=staff, action=action, subject=key, reason=reason, now=now)


def revoke_operator_key(*, key_id: int, staff: str, reason: str, now: datetime) -> None:
    with transaction.atomic():
        if OperatorKey.objects.filter(id=key_id, revoked_at=None).update(revoked_at=now):
            key = OperatorKey.objects.get(id=key_id)
            staff_log.record(staff=staff, action="Revoked an operator key", subject=key, reason=reason, now=now)


def find_operator_key(key: str) -> OperatorKey | None:
    return OperatorKey.objects.filter(key_hash=hash_of(key), revoked_at=None).first()

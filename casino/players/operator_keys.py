"""The keys of the operator's own systems. Only their hashes are stored."""

import secrets
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import transaction

from casino.core import journal, staff_log
from casino.core.refusals import Forbidden, Invalid, WrongState
from casino.players.credentials import hash_of
from casino.players.journal_entries import KeyRevoked
from casino.players.models import DEFAULT_BRAND, OperatorKey, Scope

PREFIX_LENGTH = 9
USE_NOTED_EVERY = timedelta(minutes=1)


def scopes_for(brand: str) -> list[str]:
    """The metrics are the whole system's."""
    return [each for each in Scope.values if each != Scope.METRICS or brand == DEFAULT_BRAND]


def issue_operator_key(
    *,
    name: str,
    brand: str = DEFAULT_BRAND,
    scopes: Collection[str] = (),
    moves_coins: bool = True,
    staff: str,
    reason: str = "",
    now: datetime,
) -> str:
    """With no scopes named, it has all that its brand's keys can."""
    if not set(scopes) <= set(possible := scopes_for(brand)):
        raise Invalid({"scope": [f"Only a key of the brand {DEFAULT_BRAND} can have {Scope.METRICS}."]})
    key = f"ok_{secrets.token_urlsafe(32)}"
    with transaction.atomic():
        row = OperatorKey.objects.create(
            name=name,
            brand_id=brand,
            scopes=[each for each in possible if each in (scopes or possible)],
            key_hash=hash_of(key),
            prefix=key[:PREFIX_LENGTH],
            created_at=now,
            created_by=staff,
            moves_coins=moves_coins,
        )
        staff_log.record(
            staff=staff,
            action="Created an operator key",
            subject=row,
            reason=reason,
            after={"brand": brand, "scopes": " ".join(row.scopes)},
            now=now,
        )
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
            journal.write(f"operator key {key.id} {key.prefix}", partial(KeyRevoked, bytes(key.key_hash)))
            staff_log.record(staff=staff, action="Revoked an operator key", subject=key, reason=reason, now=now)


def find_operator_key(key: str, now: datetime) -> OperatorKey | None:
    """Its use is noted, unless the database cannot be written to just now."""
    found = OperatorKey.objects.select_related("brand").filter(key_hash=hash_of(key), revoked_at=None).first()
    if found and (found.last_used_at is None or found.last_used_at < now - USE_NOTED_EVERY):
        with suppress(DatabaseError):
            OperatorKey.objects.filter(id=found.id).update(last_used_at=now, prefix=key[:PREFIX_LENGTH])
    return found


def require_scope(key: OperatorKey, scope: Scope) -> None:
    if scope not in key.scopes:
        raise Forbidden(f"This needs a key with the scope {scope}, and this one has {', '.join(key.scopes)}.")
    if scope == Scope.FUNDS and not key.moves_coins:
        raise Forbidden("This key cannot move coins until a second operator approves it, under Operator keys.")

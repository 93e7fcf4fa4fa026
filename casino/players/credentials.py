"""Passwords, session tokens and operator keys. Only their hashes are stored."""

import hashlib
import secrets
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.conf import settings
from django.contrib.auth.hashers import check_password, make_password
from django.db import transaction

from casino.core import staff_log
from casino.core.database import release_connection
from casino.core.refusals import Unauthenticated
from casino.core.sql import first_value, run
from casino.players.models import OperatorKey, Player, Session
from casino.players.queries import fold
from ledger.models import Wallet

_PLAYER_OF_TOKEN = "SELECT player_id FROM players_session WHERE token_hash = $1 AND expires_at > $2"


@dataclass(frozen=True, slots=True)
class Token:
    token: str = field(repr=False)
    expires_at: datetime


def sign_in(*, username: str, password: str, now: datetime) -> Token:
    player = Player.objects.filter(folded_username=fold(username)).first()
    release_connection()  # hashing is slow on purpose
    if player is None:
        make_password(password)  # takes as long as a wrong password does
    elif check_password(password, player.password_hash):
        return start_session(player_id=player.id, now=now)
    raise Unauthenticated("The username or the password is wrong.")


def start_session(*, player_id: UUID, now: datetime) -> Token:
    token = Token(f"ps_{secrets.token_urlsafe(32)}", now + settings.SESSION_LIFETIME)
    wallet = Wallet.objects.get(id=player_id)
    Session.objects.filter(player_id=player_id, expires_at__lte=now).delete()
    Session.objects.create(
        token_hash=_hash(token.token),
        player_id=player_id,
        created_at=now,
        expires_at=token.expires_at,
        staked_before=wallet.staked,
        won_before=wallet.won,
    )
    return token


def player_of(token: str, now: datetime) -> UUID | None:
    player_id: UUID | None = first_value(run(_PLAYER_OF_TOKEN, _hash(token), now))
    return player_id


def session_of(token: str) -> Session:
    session = Session.objects.select_related("player__wallet").filter(token_hash=_hash(token)).first()
    if session is None:
        raise Unauthenticated("This session has just ended. Sign in again.")
    return session


def end_session(token: str) -> None:
    Session.objects.filter(token_hash=_hash(token)).delete()


def issue_operator_key(*, name: str, staff: str, now: datetime) -> str:
    key = f"ok_{secrets.token_urlsafe(32)}"
    with transaction.atomic():
        OperatorKey.objects.create(name=name, key_hash=_hash(key), created_at=now)
        staff_log.record(staff=staff, action="Created an operator key", subject=name, now=now)
    return key


def is_operator_key(key: str) -> bool:
    return OperatorKey.objects.filter(key_hash=_hash(key)).exists()


def _hash(secret: str) -> bytes:
    # These secrets are 256 random bits, so a fast hash is enough.
    return hashlib.sha256(secret.encode()).digest()

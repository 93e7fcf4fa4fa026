"""Players' passwords and session tokens. Only their hashes are stored, and a wallet token is stored encrypted."""

import hashlib
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from uuid import UUID

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.contrib.auth.hashers import check_password, make_password
from django.db import transaction
from django.db.models import Q
from msgspec import Struct

from casino.core import staff_log
from casino.core.database import release_connection
from casino.core.encryption import decrypt_text, encrypt_text, reencrypt_column
from casino.core.notifications import notify, player_channel
from casino.core.refusals import IdempotencyKeyReused, Invalid, Unauthenticated
from casino.core.sql import Statement, run, text_array
from casino.players import retry_keys
from casino.players.journal_entries import journal_account
from casino.players.locking import lock_player
from casino.players.models import Player, Session
from casino.players.usernames import fold
from casino.players.wallets import open_account
from ledger.currencies import wallet_id_of
from ledger.models import Wallet

SESSION_ENDED = "This session has just ended. Sign in again."

_LIVE = "FROM players_session WHERE token_hash = ANY($1) AND expires_at > $2 AND last_used_at > $3"
_BRAND = "(SELECT brand_id FROM players_player WHERE id = player_id)"
_LIVE_SESSIONS = f"SELECT token_hash, last_used_at, player_id, {_BRAND}, currency, wallet_token {_LIVE}"
_LIVE_HASHES = f"SELECT token_hash {_LIVE}"


@dataclass(frozen=True, slots=True)
class Token:
    token: str = field(repr=False)
    expires_at: datetime


class Identity(Struct, frozen=True):
    """Whose a token is, and what its session plays in."""

    player_id: UUID
    brand: str
    currency: str
    wallet_token: str | None  # None unless their brand has a wallet of its own

    # An identity is the API's `request.user`, of which DRF's permissions and throttles expect these two.
    is_authenticated = True

    @property
    def pk(self) -> UUID:
        return self.player_id

    @property
    def wallet_id(self) -> UUID:
        return wallet_id_of(self.player_id, self.currency)


def sign_in(*, username: str, password: str, now: datetime) -> Token:
    player = Player.objects.filter(folded_username=fold(username)).first()
    release_connection()  # hashing is slow on purpose
    if player is None:
        make_password(password)  # takes as long as a wrong password does
    elif check_password(password, player.password_hash):
        with transaction.atomic():
            lock_player(player.id)
            is_unchanged = Player.objects.filter(id=player.id, password_hash=player.password_hash).exists()
            if is_unchanged:
                return start_session(player_id=player.id, now=now)
    raise Unauthenticated("The username or the password is wrong.")


def start_session(
    *,
    player_id: UUID,
    currency: str | None = None,
    locale: str | None = None,
    lifetime: timedelta | None = None,
    wallet_token: str | None = None,
    secret: str | None = None,
    now: datetime,
) -> Token:
    token = Token(secret or f"ps_{secrets.token_urlsafe(32)}", now + (lifetime or settings.SESSION_LIFETIME))
    with transaction.atomic():
        (status := lock_player(player_id)).require_not_closed()
        currency = status.currency(currency).code
        wallet = Wallet.objects.get(id=open_account(player_id, currency))
        Session.objects.filter(player_id=player_id).exclude(_is_live(now)).delete()
        Session.objects.create(
            token_hash=hash_of(token.token),
            player_id=player_id,
            created_at=now,
            last_used_at=now,
            expires_at=token.expires_at,
            staked_before=wallet.staked,
            won_before=wallet.won,
            currency=currency,
            locale=locale,
            wallet_token=encrypt_text(wallet_token or "") if status.has_wallet else None,
        )
    return token


def players_of(tokens: Sequence[str], now: datetime, *, is_use: bool = True) -> list[Identity | None]:
    """Return the identity behind each token, or None for a token that has no live session.

    With `is_use`, the look-up keeps the sessions from going idle. That is recorded only now and then, to spare each
    request a write.
    """
    hashes = list(map(hash_of, tokens))
    found = run(_LIVE_SESSIONS, *_live_parameters(hashes, now))
    noted_lately = now - settings.SESSION_IDLE / 20
    if stale := [token_hash for token_hash, last_used_at, *_ in found if is_use and last_used_at < noted_lately]:
        with transaction.atomic():
            unlocked = Session.objects.filter(token_hash__in=stale).select_for_update(skip_locked=True)
            Session.objects.filter(pk__in=unlocked.values("pk")).update(last_used_at=now)
    players = {row[0]: _identity(*row[2:]) for row in found}
    return [players.get(token_hash) for token_hash in hashes]


def still_live_sql(token_hashes: Iterable[bytes], now: datetime) -> Statement[set[bytes]]:
    """Find which of these tokens' sessions have not ended. Unlike `players_of`, this does not count as using them."""
    return Statement(_LIVE_HASHES, *_live_parameters(token_hashes, now), then=lambda rows: {row[0] for row in rows})


def _live_parameters(token_hashes: Iterable[bytes], now: datetime) -> tuple[str, datetime, datetime]:
    return text_array(rf"\x{each.hex()}" for each in token_hashes), now, now - settings.SESSION_IDLE


def _identity(player_id: UUID, brand: str, currency: str, encrypted_wallet_token: str | None) -> Identity | None:
    """Return None if the wallet token cannot be decrypted, which ends this session and no other in its batch."""
    try:
        return Identity(player_id, brand, currency, encrypted_wallet_token and decrypt_text(encrypted_wallet_token))
    except InvalidToken:
        return None


def reencrypt_wallet_tokens() -> None:
    """Encrypt every session's wallet token again, under the first key."""
    reencrypt_column(Session.objects.all(), "wallet_token")


def live_sessions(player_id: UUID, now: datetime) -> int:
    return Session.objects.filter(_is_live(now), player=player_id).count()


def change_password(*, player_id: UUID, token: str, password: str, new_password: str, key: str | None = None) -> None:
    """Change the player's password, and end every session but this token's.

    A repeat with the same idempotency key succeeds without doing anything, although `password` is no longer current.
    """
    try:
        _replace_password(player_id, token, password, new_password, key)
    except Invalid:
        if not retry_keys.was_used(player_id=player_id, operation="change password", key=key):
            raise
        current_hash = Player.objects.get(id=player_id).password_hash
        release_connection()
        if not check_password(new_password, current_hash):
            raise IdempotencyKeyReused("This Idempotency-Key was used for another change. Choose a new one.") from None


def _replace_password(player_id: UUID, token: str, password: str, new_password: str, key: str | None) -> None:
    player = Player.objects.get(id=player_id)
    release_connection()
    if not check_password(password, player.password_hash):
        cause = "That is not your password." if player.username else "You have none: you sign in through the operator."
        raise Invalid({"password": [cause]})
    new_hash = make_password(new_password)
    with transaction.atomic():
        lock_player(player_id)
        is_repeat = retry_keys.claim(player_id=player_id, operation="change password", key=key, resource=player_id)
        unchanged = Player.objects.filter(id=player_id, password_hash=player.password_hash)
        if is_repeat or not unchanged.update(password_hash=new_hash):
            raise Invalid({"password": ["It has just been changed."]})
        end_sessions(player_id, ~Q(token_hash=hash_of(token)))


def revoke_sessions(*, player_id: UUID, staff: str, reason: str, now: datetime) -> None:
    with transaction.atomic():
        lock_player(player_id)
        end_sessions(player_id)
        staff_log.record(staff=staff, action="Revoked a player's sessions", subject=player_id, reason=reason, now=now)


def session_of(token: str) -> Session:
    session = Session.objects.select_related("player__brand").filter(token_hash=hash_of(token)).first()
    if session is None:
        raise Unauthenticated(SESSION_ENDED)
    return session


def sign_out(*, player_id: UUID, token: str) -> None:
    end_sessions(player_id, Q(token_hash=hash_of(token)))


def end_sessions(player_id: UUID, *conditions: Q) -> None:
    Session.objects.filter(*conditions, player=player_id).delete()
    journal_account(player_id, ended_sessions=True)
    notify(player_channel(player_id))


def _is_live(now: datetime) -> Q:
    return Q(expires_at__gt=now, last_used_at__gt=now - settings.SESSION_IDLE)


def hash_of(secret: str) -> bytes:
    # These secrets are 256 random bits, so a fast hash is enough.
    return hashlib.sha256(secret.encode()).digest()

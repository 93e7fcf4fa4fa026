"""Sessions that an operator starts, and the codes that open the client on them."""

import base64
import hmac
import secrets
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db import transaction

from casino.core import origins, staff_log
from casino.core.refusals import IdempotencyKeyReused, Invalid, Unauthenticated
from casino.players import retry_keys
from casino.players.credentials import Token, hash_of, start_session
from casino.players.models import Brand, Launch, OperatorKey, Player

CODE_LIFETIME = timedelta(minutes=5)


@dataclass(frozen=True, slots=True)
class Launched:
    token: str = field(repr=False)
    expires_at: datetime
    game: str | None
    return_url: str | None


def prepare(
    *,
    player: Player,
    currency: str | None = None,
    game: str | None = None,
    locale: str | None = None,
    return_url: str | None = None,
    expires_in: int | None = None,
    wallet_token: str | None = None,
    by: OperatorKey,
    now: datetime,
) -> tuple[Token, str]:
    """A session, and its code."""
    if player.brand.has_wallet and not wallet_token:
        raise Invalid({"wallet_token": ["This brand has a wallet of its own, so each session needs a token for it."]})
    if return_url:
        _require_among_origins(return_url, player.brand)
    code, salt = secrets.token_urlsafe(32), secrets.token_bytes(32)
    with transaction.atomic():
        lifetime = timedelta(seconds=expires_in) if expires_in else None
        token = start_session(
            player_id=player.id,
            currency=currency,
            locale=locale,
            lifetime=lifetime,
            wallet_token=wallet_token,
            secret=_token(code, salt),
            now=now,
        )
        Launch.objects.create(
            code_hash=hash_of(code),
            session_id=hash_of(token.token),
            salt=salt,
            expires_at=min(now + CODE_LIFETIME, token.expires_at),
            game=game,
            return_url=return_url,
        )
        staff_log.record(staff=str(by), action="Started a player's session", subject=player.id, now=now)
    return token, code


def redeem(*, brand: str, code: str, key: str | None = None, now: datetime) -> Launched:
    """Exchange a launch code for its session's token. Only a repeat with the same idempotency key can do so again.

    `brand` is the one whose page asks, so that no other brand's origins can frame the session.
    """
    unexpired = Launch.objects.filter(code_hash=hash_of(code), expires_at__gt=now)
    launch = unexpired.filter(session__player__brand=brand).select_related("session").first()
    if not (launch and _use_up(launch, key)):
        raise Unauthenticated("This link has been used, or is too old. Go back, and open the game again.")
    return Launched(_token(code, bytes(launch.salt)), launch.session.expires_at, launch.game, launch.return_url)


def _use_up(launch: Launch, key: str | None) -> bool:
    """Tie the code to the first request that presents it, and return whether this request is that one or its repeat."""
    player_id = launch.session.player_id
    try:
        with transaction.atomic():
            retry_keys.claim(
                player_id=player_id,
                operation="launch",
                key=bytes(launch.code_hash).hex(),
                request=key or secrets.token_hex(),  # a request without a key has no repeat
                resource=player_id,
            )
    except IdempotencyKeyReused:
        return False
    return True


def _token(code: str, salt: bytes) -> str:
    return "ps_" + base64.urlsafe_b64encode(hmac.digest(salt, code.encode(), "sha256")).decode().rstrip("=")


def _require_among_origins(url: str, brand: Brand) -> None:
    if not ((parts := origins.split(url)) and parts[0] in brand.origins):
        allowed = ", ".join(brand.origins) or "it has none"
        raise Invalid({"return_url": [f"Must be a URL on one of the brand's origins: {allowed}."]})

"""Links with which a player who has forgotten their password chooses a new one, so that staff never know it.

Nothing is stored for a link. Its code is signed over the player's password hash and the staff log's latest entry for a
link of theirs, so it stops working once the password has changed or a newer link has been made.
"""

from contextlib import suppress
from datetime import datetime

from django.contrib.auth.hashers import make_password
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction

from casino.core import clock, staff_log
from casino.core.database import release_connection
from casino.core.ids import parse_id
from casino.core.models import StaffLogEntry
from casino.core.refusals import Unauthenticated, WrongState
from casino.players import retry_keys
from casino.players.credentials import Token, end_sessions, sign_in, start_session
from casino.players.locking import lock_player
from casino.players.models import Player

_MADE = "Made a link for a new password"
_OPERATION = "reset password"
_NO_LONGER_WORKS = "This link has been used, or is too old. Ask support for another."


class _Signatures(PasswordResetTokenGenerator):
    """Django's tokens, which last for `PASSWORD_RESET_TIMEOUT`, made for a player and not for a member of staff."""

    key_salt = __name__

    def _make_hash_value(self, user: Player, timestamp: int) -> str:  # type: ignore[override]
        links = StaffLogEntry.objects.filter(subject=str(user.id), action=_MADE)
        return f"{user.id} {user.password_hash} {links.order_by('id').values_list('id', flat=True).last()} {timestamp}"

    def _now(self) -> datetime:
        return clock.now().replace(tzinfo=None)


def make_code(*, player: Player, staff: str, reason: str, now: datetime) -> str:
    """Return the code for a link. The player's password and sessions stay as they are until the link is used."""
    with transaction.atomic():
        lock_player(player.id).require_not_closed()
        player.refresh_from_db()
        if not player.username:
            raise WrongState("This player has no username, so they have no password.")
        staff_log.record(staff=staff, action=_MADE, subject=player.id, reason=reason, now=now)
        return f"{player.id.hex}.{_Signatures().make_token(player)}"  # type: ignore[arg-type]


def use(*, code: str, new_password: str, key: str | None, now: datetime) -> Token:
    """Set the player's password, end all of their sessions, and start a new one.

    A repeat with the same idempotency key and password only signs the player in.
    """
    player_id, _, signature = code.partition(".")
    if not ((parsed := parse_id(player_id)) and (player := Player.objects.filter(id=parsed).first())):
        raise Unauthenticated(_NO_LONGER_WORKS)
    if _is_valid(player, signature):
        release_connection()  # hashing is slow on purpose
        new_hash = make_password(new_password)
        with transaction.atomic():
            lock_player(player.id)
            player.refresh_from_db()
            if _is_valid(player, signature):
                retry_keys.claim(player_id=player.id, operation=_OPERATION, key=key, resource=player.id)
                Player.objects.filter(id=player.id).update(password_hash=new_hash)
                end_sessions(player.id)
                return start_session(player_id=player.id, now=now)
    if player.username and retry_keys.was_used(player_id=player.id, operation=_OPERATION, key=key):
        with suppress(Unauthenticated):
            return sign_in(username=player.username, password=new_password, now=now)
    raise Unauthenticated(_NO_LONGER_WORKS)


def _is_valid(player: Player, signature: str) -> bool:
    return bool(player.username) and _Signatures().check_token(player, signature)  # type: ignore[arg-type]

"""A new player, ready to play: their account and their first seeds are made in one transaction."""

from datetime import date, datetime
from uuid import UUID

from django.contrib.auth.hashers import make_password
from django.db import transaction

from casino.players import accounts, retry_keys
from casino.players.credentials import Token, start_session
from casino.players.models import OperatorKey, Player
from casino.players.usernames import fold
from games.seeds.operations import start_first_pairs


def register(
    *, username: str, password: str, date_of_birth: date, key: str | None = None, now: datetime
) -> tuple[Player, Token]:
    password_hash = make_password(password)  # slow on purpose, so it comes before the transaction
    with transaction.atomic():
        player = accounts.register(username=username, password_hash=password_hash, date_of_birth=date_of_birth, now=now)
        start_first_pairs([player.id], now)
        retry_keys.claim(player_id=player.id, operation="register", key=key, resource=player.id)
        return player, start_session(player_id=player.id, now=now)


def registered_with(*, username: str, key: str | None) -> UUID | None:
    """Return the id of the player with this username, if a request with this idempotency key registered them."""
    player_id = Player.objects.filter(folded_username=fold(username)).values_list("id", flat=True).first()
    return player_id if player_id and retry_keys.was_used(player_id=player_id, operation="register", key=key) else None


def enrol(
    *, external_id: str, date_of_birth: date, by: OperatorKey | None = None, now: datetime
) -> tuple[Player, bool]:
    with transaction.atomic():
        player, is_new = accounts.enrol(external_id=external_id, date_of_birth=date_of_birth, by=by, now=now)
        if is_new:
            start_first_pairs([player.id], now)
    return player, is_new

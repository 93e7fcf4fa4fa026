"""A new player, ready to play: their account and their first seeds are made in one transaction."""

from datetime import date, datetime

from django.contrib.auth.hashers import make_password
from django.db import transaction

from casino.players import accounts
from casino.players.credentials import Token, start_session
from casino.players.models import OperatorKey, Player
from games.seeds.operations import start_first_pair


def register(*, username: str, password: str, date_of_birth: date, now: datetime) -> tuple[Player, Token]:
    password_hash = make_password(password)  # slow on purpose, so it comes before the transaction
    with transaction.atomic():
        player = accounts.register(username=username, password_hash=password_hash, date_of_birth=date_of_birth, now=now)
        start_first_pair(player_id=player.id, now=now)
        return player, start_session(player_id=player.id, now=now)


def enrol(
    *, external_id: str, date_of_birth: date, by: OperatorKey | None = None, now: datetime
) -> tuple[Player, bool]:
    with transaction.atomic():
        player, is_new = accounts.enrol(external_id=external_id, date_of_birth=date_of_birth, by=by, now=now)
        if is_new:
            start_first_pair(player_id=player.id, now=now)
    return player, is_new

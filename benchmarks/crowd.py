"""Many funded players with limits too high to reach, made by the product's own operations but without HTTP."""

from datetime import date
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

from benchmarks.system import Folder
from casino.players.credentials import start_session
from casino.players.models import LimitKind, LimitRow, Period
from games.onboarding import enrol
from ledger import operations as ledger
from ledger.models import Kind

PLAYERS = 2000
COINS = 10**9
LIMITS = ((LimitKind.STAKE, Period.DAY), (LimitKind.LOSS, Period.WEEK), (LimitKind.MINUTES, Period.MONTH))
AT_A_TIME = 50  # few enough savepoints for PostgreSQL to keep in memory


def gather(players: int) -> list[UUID]:
    crowd: list[UUID] = []
    while len(crowd) < players:
        now = timezone.now()
        with transaction.atomic():
            names = (uuid4().hex for _ in range(min(AT_A_TIME, players - len(crowd))))
            ids = [enrol(external_id=name, date_of_birth=date(1990, 1, 1), now=now)[0].id for name in names]
            ledger.post(ledger.lock(ids), [ledger.Move(each, Kind.CREDIT, COINS) for each in ids], now=now)
            LimitRow.objects.bulk_create(
                LimitRow(wallet_id=each, kind=kind, period=period, amount=COINS)
                for each in ids
                for kind, period in LIMITS
            )
        crowd += ids
    return crowd


def signed_in(system: Folder) -> list[str]:
    """Their tokens."""
    tokens = [start_session(player_id=each, now=timezone.now()).token for each in gather(PLAYERS)]
    system.wait_until_quiet()
    return tokens

"""Many funded players, made by the product's own operations but without HTTP."""

from datetime import date
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

from games.onboarding import enrol
from ledger import operations as ledger
from ledger.models import Kind

AT_A_TIME = 50  # few enough savepoints for PostgreSQL to keep in memory


def gather(players: int) -> list[UUID]:
    crowd: list[UUID] = []
    while len(crowd) < players:
        now = timezone.now()
        with transaction.atomic():
            ids = [
                enrol(external_id=uuid4().hex, date_of_birth=date(1990, 1, 1), now=now)[0].id for _ in range(AT_A_TIME)
            ]
            ledger.post(ledger.lock(ids), [ledger.Move(each, Kind.CREDIT, 10**9) for each in ids], now=now)
        crowd += ids
    return crowd

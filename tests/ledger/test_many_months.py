"""Look-ups in a wallet's transfers read a few rows from each month's partition, however many the months hold."""

from datetime import timedelta
from uuid import UUID, uuid4

import pytest
from django.db import transaction

from benchmarks.history.bounded_work import cost_of
from casino.core import clock
from casino.core.database import bounded_transaction
from casino.players import limits
from ledger import operations as ledger
from ledger.models import Kind, Transfer
from verification import wallets

MONTHS, STAKES_A_MONTH = 4, 500


@pytest.mark.parametrize("has_statistics", [False, True])
def test_a_limit_and_the_audit_read_few_rows_of_earlier_months(player, superuser, has_statistics):
    wallet, start = UUID(player.id), clock.now()
    limits.set_limit(player_id=wallet, kind="stake", period="day", amount=1000, now=start)  # which makes its plan
    for month in range(MONTHS):
        with transaction.atomic():
            stakes = [ledger.Move(wallet, Kind.STAKE, -1, uuid4()) for _ in range(STAKES_A_MONTH)]
            ledger.post(ledger.lock([wallet]), stakes, now=start + timedelta(days=31 * month))
    if has_statistics:
        superuser("ANALYZE ledger_transfer")
    last, found = Transfer.objects.latest("seq"), []

    def read_limit():
        found.extend(limits.in_force_sql([wallet], last.created_at).run()[wallet])

    def audit():
        with bounded_transaction():
            assert [*wallets.check_entries(wallets.entries([last.id])), *wallets.check_wallets([wallet])] == []

    assert cost_of(read_limit).rows < 20
    assert [limit.at_start for limit in found] == [(MONTHS - 1) * STAKES_A_MONTH]
    assert cost_of(audit).rows < 50

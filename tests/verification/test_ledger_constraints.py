"""A repeat in another month's partition gets past the unique indexes, so the audit has to find it."""

from datetime import timedelta
from uuid import uuid4

import pytest

from casino.core import clock
from casino.core.ids import new_id
from ledger.models import Kind, Transfer
from tests.support.audit import findings
from tests.support.play import play_rounds
from verification.models import FindingRow


@pytest.mark.parametrize(
    ("kind", "changes", "detail"),
    [
        (Kind.WELCOME, {}, "has more than one transfer 1."),
        (Kind.DAILY_BONUS, {"seq": 99}, "repeats a day's daily coins."),
        (Kind.STAKE, {"seq": 99}, "entry number 2 was posted more than once."),
        (Kind.WELCOME, {"wallet_id": uuid4()}, "has transfers, but does not exist."),
    ],
)
def test_a_copy_of_a_transfer_in_another_month_is_found(player, kind, changes, detail):
    player.post("wallet/daily-bonus"), play_rounds(player, 1)
    assert findings() == set()
    copy = Transfer.objects.values().get(kind=kind) | changes | {"id": new_id(clock.now() + timedelta(days=40))}
    Transfer.objects.create(**copy)
    findings()
    assert FindingRow.objects.filter(detail__endswith=detail).exists()

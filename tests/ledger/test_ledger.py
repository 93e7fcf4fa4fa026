from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from django.db import IntegrityError, ProgrammingError, connection, transaction

from casino.core.refusals import InsufficientFunds
from ledger import operations as ledger
from ledger.models import Kind, Transfer, Wallet

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)


@pytest.fixture
def wallet(casino):
    wallet_id = uuid4()
    ledger.open_wallets([wallet_id])
    move(wallet_id, Kind.CREDIT, 1000)
    return wallet_id


def move(wallet, kind, change, round_id=None, seconds=0, number=None):
    with transaction.atomic():
        moves = [ledger.Move(wallet, kind, change, round_id, number=number)]
        ledger.post(ledger.lock([wallet]), moves, now=NOON + timedelta(seconds=seconds))


def test_each_transfer_carries_the_running_totals(wallet):
    first = uuid4()
    move(wallet, Kind.STAKE, -100, first, seconds=1)
    move(wallet, Kind.PAYOUT, 150, first, seconds=2)
    move(wallet, Kind.STAKE, -10, uuid4(), seconds=59)
    move(wallet, Kind.STAKE, -20, uuid4(), seconds=60)
    rows = Transfer.objects.order_by("seq").values_list("seq", "house", "amount", "balance", "staked", "won", "minutes")
    assert list(rows) == [
        (1, "promotions", 1000, 1000, 0, 0, 0),
        (2, "games", 100, 900, 100, 0, 1),
        (3, "games", 150, 1050, 100, 150, 1),
        (4, "games", 10, 1040, 110, 150, 1),
        (5, "games", 20, 1020, 130, 150, 2),
    ]
    assert Wallet.objects.get().balance == 1020


def test_a_wallets_time_falls_only_to_return_from_a_clock_that_ran_fast(wallet):
    move(wallet, Kind.CREDIT, 1, seconds=-60), move(wallet, Kind.CREDIT, 1, seconds=-61)
    assert [Transfer.objects.get(seq=seq).created_at for seq in (2, 3)] == [NOON, NOON - timedelta(seconds=61)]


def test_the_last_coin_can_be_staked_and_no_more(wallet):
    with pytest.raises(InsufficientFunds):
        move(wallet, Kind.STAKE, -1001, uuid4())
    move(wallet, Kind.STAKE, -1000, uuid4())
    assert Wallet.objects.get().balance == 0


@pytest.mark.parametrize(
    ("kind", "change", "has_round", "constraint"),
    [
        (Kind.STAKE, -1, True, "entry_posted_once"),
        (Kind.PAYOUT, 1, True, "entry_posted_once"),
        (Kind.DAILY_BONUS, 1, False, "one_daily_bonus_a_day"),
    ],
)
def test_the_database_refuses_a_second(wallet, kind, change, has_round, constraint):
    round_id = uuid4() if has_round else None
    move(wallet, kind, change, round_id)
    with pytest.raises(IntegrityError, match=constraint):
        move(wallet, kind, change, round_id)


def test_a_round_can_stake_again_under_a_new_number(wallet):
    round_id = uuid4()
    move(wallet, Kind.STAKE, -1, round_id), move(wallet, Kind.STAKE, -2, round_id, number=6)
    assert list(Transfer.objects.filter(round=round_id).order_by("seq").values_list("number", flat=True)) == [2, 6]
    with pytest.raises(IntegrityError, match="entry_posted_once"):
        move(wallet, Kind.STAKE, -2, round_id, number=6)


def test_the_database_refuses_to_delete_a_wallet(wallet):
    with pytest.raises(ProgrammingError, match="only be added to"), connection.cursor() as cursor:
        cursor.execute("DELETE FROM ledger_wallet")


@pytest.mark.parametrize(("kind", "change"), [(Kind.ADJUSTMENT, 0), (Kind.CREDIT, -5), (Kind.PAYOUT, 5)])
def test_the_database_refuses_a_transfer_that_makes_no_sense(wallet, kind, change):
    with pytest.raises(IntegrityError, match="violates check constraint"):
        move(wallet, kind, change)


def test_the_database_refuses_an_overdraft(wallet):
    with pytest.raises(IntegrityError, match="wallet_never_overdrawn"):
        Wallet.objects.update(balance=-1)

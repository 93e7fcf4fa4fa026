"""Faults that are planted in the ledger on purpose, to show that the campaign's checks can fail.

Each goes through the ledger, so that every total still adds up.
"""

from collections.abc import Sequence

from django.db import connection, transaction
from django.utils import timezone

from benchmarks.harness.report import say
from casino.core.database import close_pool
from chaos.clients import Books
from chaos.cluster import Cluster
from ledger import operations as ledger
from ledger.models import Kind, Transfer


def charge_a_further_stake_twice(cluster: Cluster, all_books: Sequence[Books]) -> None:
    """Take a further stake of a settled round again, from the last player who has made one."""
    round_id = next(
        round_id
        for books in reversed(all_books)
        for round_id, stakes in list(books.stakes.items())
        if len(stakes) > 1 and round_id in books.payouts
    )
    _allow_repeats(cluster)
    stake = Transfer.objects.filter(kind=Kind.STAKE, round=round_id).latest("seq")
    _post_again(stake)
    say(f"Planted: round {stake.round} is charged its further stake of {stake.amount:,} coins twice")


def pay_a_win_twice(cluster: Cluster, all_books: Sequence[Books]) -> None:
    """Pay a win again, to the first player who has had one."""
    round_id = next(
        round_id
        for books in all_books
        for round_id, payout in list(books.payouts.items())
        if payout and round_id not in books.jackpots
    )
    _allow_repeats(cluster)
    win = Transfer.objects.get(kind=Kind.PAYOUT, round=round_id)
    _post_again(win)
    say(f"Planted: round {win.round} is paid its {win.amount:,} coins twice")


def award_a_jackpot_twice(cluster: Cluster, all_books: Sequence[Books]) -> None:
    """Pay an award again, to a player in the middle of the list, whom the other plants leave alone."""
    middle = len(all_books) // 2
    round_id = next(
        round_id for books in (*all_books[middle:], *all_books[:middle]) for round_id in list(books.jackpots)
    )
    _allow_repeats(cluster)
    award = Transfer.objects.get(kind=Kind.JACKPOT, round=round_id)
    _post_again(award)
    say(f"Planted: round {award.round} is paid its jackpot of {award.amount:,} coins twice")


def _allow_repeats(cluster: Cluster) -> None:
    """Drop the constraint that lets a round use each transfer's number only once."""
    connection.settings_dict["PORT"] = cluster.postgres.port  # The primary may have changed.
    with cluster.sql() as database:
        indexes = database.execute("SELECT indexname FROM pg_indexes WHERE indexname LIKE '%entry_posted_once'")
        for (name,) in indexes.fetchall():
            database.execute(f"DROP INDEX {name}")


def _post_again(transfer: Transfer) -> None:
    change = transfer.amount if transfer.into_wallet else -transfer.amount
    again = ledger.Move(transfer.wallet_id, Kind(transfer.kind), change, transfer.round, number=transfer.number)
    with transaction.atomic():
        ledger.post(ledger.lock([transfer.wallet_id]), [again], now=timezone.now())
    close_pool()

"""Comparing an operator's statement with our books.

The statement's lines go into a `Worksheet`, and our books are read a page at a time. So memory does not grow with the
statement, and no query grows with history.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from itertools import islice
from typing import IO
from uuid import UUID

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Min, OuterRef, Subquery

from casino.core.database import snapshot
from casino.core.days import span_of_days
from casino.core.documents import Unreadable
from casino.core.spreadsheets.amounts import parse_amount
from casino.integrations.wallets import wire
from casino.integrations.wallets.differences import Amounts, BookedBet, StatedTransaction, differences_in
from casino.integrations.wallets.statements import Line, naming_the_line, open_statement
from casino.integrations.wallets.worksheet import Difference, Worksheet
from casino.players.models import Brand
from games.rounds import history
from games.rounds.models import RoundRow, WalletCall, WalletDebit
from ledger.currencies import Currency

PAGE_SIZE = 2000


@dataclass(frozen=True, slots=True)
class Reconciliation:
    line_count: int
    bet_count: int
    difference_count: int
    differences: Iterator[Difference]
    method: list[str]  # sentences that say which columns, lines, unit and period were used


@contextmanager
def reconcile(
    brand: Brand, stream: IO[bytes], amounts: Amounts, since: date | None = None, until: date | None = None
) -> Iterator[Reconciliation]:
    """Compare a statement with the brand's books. The differences can be read until the block ends.

    The statement should have what we first sent on those UTC days. With neither day, it should have all of every bet
    from its first to its last. Raises `Unreadable` before it yields anything.
    """
    with closing(Worksheet()) as worksheet:
        with open_statement(stream, [currency.code for currency in brand.all_currencies]) as statement:
            worksheet.add_lines(statement.lines())
            method = statement.describe()
        if not (worksheet.line_count or since or until):
            raise Unreadable("It has no transactions. To check that none is missing, give the days that it covers.")
        days = span_of_days(since, until) if since or until else None
        comparison = _Comparison(brand, worksheet, amounts, statement.decimal_mark, days)
        with snapshot():
            comparison.compare_stated_bets()
            comparison.compare_other_bets()
        if comparison.trial_count:
            method.append(f"Test transactions left out: {comparison.trial_count:,}.")
        method += [f"Amounts were read in {amounts.in_words}.", _describe_period(since, until, comparison)]
        yield Reconciliation(
            worksheet.line_count, worksheet.bet_count, worksheet.difference_count, worksheet.differences(), method
        )


class _Comparison:
    """Writes each difference between the worksheet's lines and our books into the worksheet. Use it in a snapshot."""

    def __init__(
        self,
        brand: Brand,
        worksheet: Worksheet,
        amounts: Amounts,
        decimal_mark: str | None,
        days: tuple[datetime, datetime] | None,
    ) -> None:
        self._brand = brand
        self._currencies = {currency.code: currency for currency in brand.all_currencies}
        self._worksheet = worksheet
        self._amounts = amounts
        self._decimal_mark = decimal_mark
        self._days = days
        self.first_bet: BookedBet | None = None  # of those that the statement names
        self.last_bet: BookedBet | None = None
        self.trial_count = 0  # of the transactions that `casino wallet check` sent, which are not in our books

    def compare_stated_bets(self) -> None:
        """Compare every line of the statement with the bet that it names."""
        groups = self._worksheet.lines_by_bet()
        while page := list(islice(groups, PAGE_SIZE)):
            # The same change of bits turns a bet's id into a transaction's, and a transaction's into the bet's.
            possible_ids = [
                {
                    wire.transaction_id(key, kind)
                    for key in {line.transaction for line in lines}
                    for kind in wire.TRANSACTIONS
                }
                for lines in page
            ]
            booked = {bet.id: bet for bet in self._booked(list(set[UUID]().union(*possible_ids)))}
            for lines, ids in zip(page, possible_ids, strict=True):
                for bet in (booked[key] for key in ids if key in booked):
                    self.first_bet, self.last_bet = self.first_bet or bet, bet
                    lines = self._compare(bet, lines)
                for line in lines:
                    self._report_unknown(line)

    def compare_other_bets(self) -> None:
        """Compare the bets that the statement should cover, and has no line for."""
        if self._days:
            pages = _bets_with_calls_during(*self._days)
        elif self.first_bet and self.last_bet:
            pages = _bets_between(self.first_bet.id, self.last_bet.id)
        else:
            return
        for ids in pages:
            for bet in self._booked([key for key in ids if not self._worksheet.was_compared(key)]):
                self._compare(bet, [])

    def _compare(self, bet: BookedBet, lines: list[Line]) -> list[Line]:
        """Record the bet's differences, and return those of the lines that are not its transactions."""
        ids = {kind: wire.transaction_id(bet.id, kind) for kind in wire.TRANSACTIONS}
        stated = {
            kind: [self._read(line, bet.currency) for line in lines if line.transaction == key]
            for kind, key in ids.items()
        }
        for kind, line_number, detail in differences_in(bet, stated, self._amounts):
            self._worksheet.add_difference(Difference(bet.adds_to or bet.id, ids[kind], line_number, detail))
        self._worksheet.mark_compared(bet.id)
        return [line for line in lines if line.transaction not in ids.values()]

    def _report_unknown(self, line: Line) -> None:
        # Its amount is not needed, but one that cannot be read shows that the whole file is in doubt.
        self._read(line, self._currencies.get(line.currency.upper()) or self._brand.currency())
        if wire.is_trial(line.transaction):
            self.trial_count += 1
            return
        detail = "We sent this brand no such transaction."
        self._worksheet.add_difference(Difference(None, line.transaction, line.number, detail))

    def _read(self, line: Line, currency: Currency) -> StatedTransaction:
        """Give the line's amount its value, now that its currency and the file's decimal mark are known."""
        if not (written := parse_amount(line.amount)):
            return StatedTransaction(line.number, None, (line.currency,))
        with naming_the_line(line.number):
            value = self._amounts.value_of(written, currency, self._decimal_mark)
        return StatedTransaction(line.number, value, (line.currency, written.unit))

    def _booked(self, ids: Sequence[UUID]) -> Iterator[BookedBet]:
        """Yield the brand's bets that have these ids."""
        payout = Subquery(RoundRow.objects.filter(id=OuterRef("id")).values("payout"))
        rows = WalletDebit.objects.filter(id__in=ids, player__brand=self._brand).annotate(payout=payout)
        columns = ["id", "created_at", "status", "currency", "stake", "payout", "adds_to"]
        if self._days:
            first_calls = WalletCall.objects.filter(attempt=OuterRef("id")).values("kind").alias(first=Min("at"))
            rows = rows.annotate(sent=ArraySubquery(first_calls.filter(first__range=self._days).values("kind")))
            columns.append("sent")
        found = list(rows.values(*columns))
        archived = history.archived_rows([row["id"] for row in found if row["payout"] is None])
        for row in found:
            if round_ := archived.get(row["id"]):
                row["payout"] = round_.payout
            row["currency"] = self._currencies[row["currency"]]
            yield BookedBet(**row)


def _bets_between(first: UUID, last: UUID) -> Iterator[list[UUID]]:
    """Yield pages of the ids of every brand's bets after the first, up to the last."""
    ids = WalletDebit.objects.filter(id__lte=last).order_by("id").values_list("id", flat=True)
    while page := list(ids.filter(id__gt=first)[:PAGE_SIZE]):
        yield page
        first = page[-1]


def _bets_with_calls_during(start: datetime, end: datetime) -> Iterator[list[UUID]]:
    """Yield pages of the ids of every brand's bets that had a call in that time. An id can be on several pages."""
    calls = WalletCall.objects.filter(at__lte=end).order_by("at", "request_uuid")
    remaining = calls.filter(at__gte=start)
    while page := list(remaining.values_list("at", "request_uuid", "attempt")[:PAGE_SIZE]):
        yield list({attempt for _, _, attempt in page})
        last_time, last_request, _ = page[-1]
        remaining = calls.filter(at__gte=last_time).exclude(at=last_time, request_uuid__lte=last_request)


def _describe_period(since: date | None, until: date | None, comparison: _Comparison) -> str:
    if since or until:
        return f"Period: what we first sent from {since or 'the beginning'} to {until or 'now'}, in UTC days."
    if not (comparison.first_bet and comparison.last_bet):
        return "Period: none, since no days were given and it names none of our bets."
    return (
        f"Period: from its first bet, at {comparison.first_bet.created_at:%Y-%m-%d %H:%M:%S} UTC, to its last, at "
        f"{comparison.last_bet.created_at:%Y-%m-%d %H:%M:%S} UTC. Give its days to check before and after those too."
    )

"""Holding an operator's statement against our books."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from uuid import UUID

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Min, OuterRef, Q, Subquery

from casino.core.database import snapshot
from casino.integrations.wallets import statements, wire
from casino.integrations.wallets.statements import Line
from casino.integrations.wallets.wire import BET, ROLLBACK, WIN
from casino.players.models import Brand
from games.rounds.models import Attempt, AttemptStatus, RoundRow, WalletCall
from games.rounds.queries import span_of_days
from ledger.currencies import Currency

AT_A_TIME = 3000


class Amounts(StrEnum):
    """What a statement's amounts count."""

    WIRE = "wire"  # hundred-thousandths, as they are sent
    SMALLEST = "smallest"
    UNITS = "units"

    def of(self, amount: int, currency: Currency) -> Decimal:
        if self is Amounts.WIRE:
            return Decimal(wire.to_wire(amount, currency))
        return Decimal(currency.in_units(amount) if self is Amounts.UNITS else amount)


@dataclass(frozen=True, slots=True)
class Difference:
    round: UUID | None
    transaction: UUID
    line: int | None
    detail: str

    def __str__(self) -> str:
        where = f"Line {self.line}" if self.line else "Not in the statement"
        of_round = f", of round {self.round}" if self.round else ""
        return f"{where}: transaction {self.transaction}{of_round}: {self.detail}"


@dataclass(frozen=True, slots=True)
class Reconciliation:
    lines: int
    bets: int
    differences: list[Difference]


@dataclass(frozen=True, slots=True)
class _Ours:
    id: UUID
    status: str
    currency: Currency
    stake: int
    payout: int | None
    sent: list[str]  # its transactions that were first sent in the statement's days


def reconcile(
    brand: Brand, raw: bytes, amounts: Amounts, since: date | None = None, until: date | None = None
) -> Reconciliation:
    """It covers what was first sent on those UTC days or, with neither, all of each bet from its first to its last."""
    lines, is_dated = statements.read(raw, has_decimals=amounts is Amounts.UNITS), bool(since or until)
    days = span_of_days(since, until)
    by_transaction = defaultdict(list)
    for line in lines:
        by_transaction[line.transaction].append(line)
    with snapshot():
        ours = {each.id: each for each in _named_in(brand, list(by_transaction), days)}
        if is_dated:
            covered = Q(id__in=WalletCall.objects.filter(at__range=days).values("attempt"))
        else:
            covered = Q(id__range=(min(ours), max(ours))) if ours else Q()
        ours |= {each.id: each for each in _books(brand, covered, days)}
    differences = []
    for key, attempt in sorted(ours.items()):
        theirs = {kind: by_transaction.pop(wire.transaction_id(key, kind), []) for kind in wire.TRANSACTIONS}
        for kind, found, detail in _compare(attempt, theirs, amounts, attempt.sent if is_dated else wire.TRANSACTIONS):
            differences.append(Difference(key, wire.transaction_id(key, kind), found.number if found else None, detail))
    for line in (line for unknown in by_transaction.values() for line in unknown):
        differences.append(Difference(None, line.transaction, line.number, "We sent this brand no such transaction."))
    return Reconciliation(len(lines), len(ours), differences)


def _named_in(brand: Brand, transactions: Sequence[UUID], days: tuple[datetime, datetime]) -> Iterator[_Ours]:
    ids = list({wire.transaction_id(each, kind) for each in transactions for kind in wire.TRANSACTIONS})
    for start in range(0, len(ids), AT_A_TIME):
        yield from _books(brand, Q(id__in=ids[start : start + AT_A_TIME]), days)


def _books(brand: Brand, which: Q, days: tuple[datetime, datetime]) -> Iterator[_Ours]:
    payout = Subquery(RoundRow.objects.filter(id=OuterRef("id")).values("payout"))
    firsts = WalletCall.objects.filter(attempt=OuterRef("id")).values("kind").alias(first=Min("at"))
    sent = ArraySubquery(firsts.filter(first__range=days).values("kind"))
    rows = Attempt.objects.filter(which, player__brand=brand).annotate(payout=payout, sent=sent)
    for key, status, code, stake, won, kinds in rows.values_list("id", "status", "currency", "stake", "payout", "sent"):
        yield _Ours(key, status, brand.currency(code), stake, won, kinds)


def _compare(
    ours: _Ours, theirs: dict[str, list[Line]], amounts: Amounts, covered: Sequence[str]
) -> Iterator[tuple[str, Line | None, str]]:
    """`covered` has the kinds of transaction that the statement should have, if they were applied."""
    is_played = ours.payout is not None or ours.status == AttemptStatus.OPENED
    has_no_bet = BET in covered and not theirs[BET]
    due = {BET: ours.stake, WIN: ours.payout, ROLLBACK: 0 if has_no_bet else ours.stake}
    for kind, lines in theirs.items():
        yield from ((kind, again, f"This {kind} is also on line {lines[0].number}.") for again in lines[1:])
        if lines and (problem := _problem_with(lines[0], kind, due[kind], ours, amounts, is_played)):
            yield kind, lines[0], problem
    if is_played:
        for kind in (kind for kind in (BET, WIN) if kind in covered and due[kind] and not theirs[kind]):
            yield kind, None, f"We have a {kind} of {ours.currency.in_words(due[kind] or 0)}. {_state(ours)}"
    is_over = ours.status != AttemptStatus.STANDING
    is_rolled_back = theirs[ROLLBACK] or (ours.status == AttemptStatus.ROLLED_BACK and ROLLBACK not in covered)
    if theirs[BET] and ours.stake and is_over and not (is_played or is_rolled_back):
        yield BET, theirs[BET][0], f"This bet was never played, and has no rollback. {_state(ours)}"


def _problem_with(line: Line, kind: str, due: int | None, ours: _Ours, amounts: Amounts, is_played: bool) -> str:
    if kind == ROLLBACK and is_played:
        return "This bet was played, and we sent no rollback for it."
    if due is None:
        return "We sent no such win: its bet " + ("has not settled." if is_played else "was never played.")
    if line.currency not in ("", ours.currency.code):
        return f"This {kind} was in {ours.currency.code}, not {line.currency[:20]!r}."
    if line.amount == (expected := amounts.of(due, ours.currency)) or (kind == ROLLBACK and line.amount is None):
        return ""
    if kind == ROLLBACK and not due and ours.stake:
        return "This rollback gives back a stake that the statement never took."
    fits = [other for other in Amounts if line.amount == other.of(due, ours.currency)]
    hint = f" It would agree if the amounts are {fits[-1]}." if fits else ""
    stated = "nothing" if line.amount is None else f"{line.amount.normalize():f}"
    return f"This {kind} was of {expected:f}, and the statement has {stated}.{hint}"


def _state(ours: _Ours) -> str:
    return f"By our books it is {AttemptStatus(ours.status).label.lower()}."

"""The rules by which one bet in our books, and a statement's lines for it, agree or differ."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from uuid import UUID

from casino.core.documents import Unreadable, quote
from casino.core.spreadsheets.amounts import WrittenAmount, names_currency
from casino.integrations.wallets import wire
from casino.integrations.wallets.wire import BET, ROLLBACK, WIN
from games.rounds.models import DebitStatus
from ledger.currencies import Currency


class Amounts(StrEnum):
    """What a statement's amounts count."""

    WIRE = "wire"
    SMALLEST = "smallest"
    UNITS = "units"

    @property
    def in_words(self) -> str:
        meanings = {
            Amounts.WIRE: "hundred-thousandths, as they are sent",
            Amounts.SMALLEST: "the currency's smallest unit",
            Amounts.UNITS: "whole units, such as 1.50",
        }
        return f"{meanings[self]} ({self})"

    def of(self, amount: int, currency: Currency) -> Decimal:
        """Convert one of our amounts, which is in the currency's smallest unit, to this unit."""
        if self is Amounts.WIRE:
            return Decimal(wire.to_wire(amount, currency))
        return Decimal(currency.in_units(amount) if self is Amounts.UNITS else amount)

    def value_of(self, written: WrittenAmount, currency: Currency, decimal_mark: str | None) -> Decimal:
        """Return the value of a statement's amount in this unit. Raise `Unreadable` if it is in doubt."""
        if self is Amounts.UNITS:
            return written.value(currency.decimals, decimal_mark)
        value = written.value(0, decimal_mark)
        if value != int(value):
            raise Unreadable(
                f"the amount {quote(written.text)} is not a whole number. If amounts are in whole units, such as "
                '1.50, choose "units" for them.'
            )
        return value


@dataclass(frozen=True, slots=True)
class BookedBet:
    id: UUID
    created_at: datetime
    status: str
    currency: Currency
    stake: int
    payout: int | None
    adds_to: UUID | None = None  # the round, if this is a further stake, which has no win of its own
    sent: Sequence[str] = wire.TRANSACTIONS  # the kinds of transaction that belong to the statement's period

    @property
    def is_played(self) -> bool:
        return self.payout is not None or self.status in (DebitStatus.OPENED, DebitStatus.ADDED)


@dataclass(frozen=True, slots=True)
class StatedTransaction:
    line_number: int
    amount: Decimal | None  # without its sign
    currency_names: tuple[str, ...]  # from its currency's column, and from beside its amount. Each may be empty.


def differences_in(
    bet: BookedBet, stated: Mapping[str, list[StatedTransaction]], amounts: Amounts
) -> Iterator[tuple[str, int | None, str]]:
    """Yield each difference as a kind of transaction, its line's number if it has a line, and a sentence."""
    stake_is_missing = BET in bet.sent and not stated[BET]
    due = {BET: bet.stake, WIN: bet.payout, ROLLBACK: 0 if stake_is_missing else bet.stake}
    for kind, transactions in stated.items():
        for repeat in transactions[1:]:
            yield kind, repeat.line_number, f"This {kind} is also on line {transactions[0].line_number}."
        if transactions and (problem := _problem_with(transactions[0], kind, due[kind], bet, amounts)):
            yield kind, transactions[0].line_number, problem
    if bet.is_played:
        for kind in (BET, WIN):
            if kind in bet.sent and (amount := due[kind]) and not stated[kind]:
                yield kind, None, f"We have a {kind} of {bet.currency.in_words(amount)}. {_state_of(bet)}"
    elif stated[BET] and bet.stake and bet.status != DebitStatus.STANDING and not stated[ROLLBACK]:
        was_rolled_back = bet.status in (DebitStatus.ROLLED_BACK, DebitStatus.UNCONFIRMED)
        if ROLLBACK in bet.sent or not was_rolled_back:
            yield BET, stated[BET][0].line_number, f"This bet was never played, and has no rollback. {_state_of(bet)}"


def _problem_with(stated: StatedTransaction, kind: str, due: int | None, bet: BookedBet, amounts: Amounts) -> str:
    """Return a sentence that says what is wrong with one line, or an empty string."""
    if kind == ROLLBACK and bet.is_played:
        return "This bet was played, and we sent no rollback for it."
    if kind == WIN and bet.adds_to:
        return "We sent no such win: its bet was a further stake, and a round's one win refers to its first bet."
    if due is None:
        return "We sent no such win: its bet " + ("has not settled." if bet.is_played else "was never played.")
    for name in filter(None, stated.currency_names):
        if not names_currency(name, bet.currency.code):
            return f"This {kind} was in {bet.currency.code}, not {quote(name)}."
    expected = amounts.of(due, bet.currency)
    if stated.amount == expected or (kind == ROLLBACK and stated.amount is None):
        return ""
    if kind == ROLLBACK and not due and bet.stake:
        return "This rollback gives back a stake that the statement never took."
    fits = [other for other in Amounts if stated.amount == other.of(due, bet.currency)]
    hint = f" It would agree if the amounts are {fits[-1]}." if fits else ""
    theirs = "nothing" if stated.amount is None else f"{stated.amount.normalize():f}"
    return f"This {kind} was of {expected:f}, and the statement has {theirs}.{hint}"


def _state_of(bet: BookedBet) -> str:
    return f"By our books it is {DebitStatus(bet.status).label.lower()}."

"""Reading an operator's statement: a table with a line for each transaction that its wallet applied."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple
from uuid import UUID

from casino.core.documents import Unreadable, quote
from casino.core.ids import parse_id
from casino.core.spreadsheets import open_sheets
from casino.core.spreadsheets.amounts import is_iso_currency, parse_amount
from casino.core.spreadsheets.headings import Column, HeadedTable
from casino.core.spreadsheets.sheets import Limits, Row

LIMITS = Limits(mebibytes=64, unpacked_mebibytes=64)

TRANSACTION, AMOUNT, CURRENCY = "transaction_uuid", "amount", "currency"
_COLUMNS = (
    Column(TRANSACTION, ("transactionuuid", "transactionid", "transaction", "txid", "txnid", "uuid")),
    Column(AMOUNT, ("amount", "(transaction|txn|tx)amount|amt|valor|importe|montant|betrag", "amount(in)?[a-z]{2,3}")),
    Column(
        CURRENCY,
        ("currency", "currencycode", "ccy|curr?|moeda|moneda|devise|wahrung|valuta", ".*(currency|ccy)(code|iso|id)?"),
        is_required=False,
    ),
)
_SUMMARY_LABEL = re.compile(
    r"(?:(?:grand|sub|net|page|daily)[ -]?)?totals?\b.*|sum(?:me|mary)?\W*|saldo\b.*"
    r"|(?:opening|closing|starting|ending|final) balance\b.*|balance(?: (?:brought|carried) forward)?\W*",
    re.IGNORECASE,
)
_PART_OF_AN_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}|[0-9a-f]{32}", re.IGNORECASE)


class Line(NamedTuple):
    number: int
    transaction: UUID
    amount: str  # as it is written. Its value can depend on the other lines, and on its currency.
    currency: str  # empty if the statement does not say


class Statement:
    """A statement's transactions, which are read one at a time, and then an account of how they were read."""

    def __init__(self, table: HeadedTable, currency_codes: Collection[str]) -> None:
        self._table = table
        self._decimal_marks: set[str] = set()
        words = re.findall(r"[A-Z]*[$€£¥]|[A-Z][A-Z0-9]+", table.cell(table.header, AMOUNT).upper())
        units = [word for word in words if word in currency_codes or is_iso_currency(word) or not word.isalnum()]
        self._heading_currency = (
            units[0] if len(units) == 1 else ""
        )  # as in "Amount (EUR)", "amount_usd" or "Amount ($)"
        self._lines_without_currency = 0

    def lines(self) -> Iterator[Line]:
        """Yield each transaction. Refuse any other row, unless it is plainly a title, a note, a total or a header."""
        table = self._table
        for row in table.rows():
            if transaction := parse_id(table.cell(row, TRANSACTION)):
                yield self._line(row, transaction)
            elif row.number < table.header.number or table.repeats_header(row) or _is_note_or_total(row):
                table.pass_over(row)
            else:
                raise Unreadable(
                    f"Line {row.number}: {quote(table.cell(row, TRANSACTION))} is not a transaction_uuid. Give the one "
                    "that we sent, or delete the line if it is not one of our transactions."
                )

    @property
    def decimal_mark(self) -> str | None:
        """The decimal mark that the amounts show the file to use. It is known once all the lines have been read."""
        return next(iter(self._decimal_marks)) if len(self._decimal_marks) == 1 else None

    def describe(self) -> list[str]:
        """Return sentences that say which columns and lines were used. Call it once all the lines have been read."""
        sentences = self._table.describe()
        if CURRENCY in self._table.places:
            if count := self._lines_without_currency:
                sentences.append(f"Lines whose currency is empty, and so was not checked: {count:,}.")
            return sentences
        if self._heading_currency:
            return [*sentences, f"The currency was taken to be {self._heading_currency}, from the amounts' heading."]
        return [*sentences, "No column is headed currency, so only a currency written beside an amount was checked."]

    def _line(self, row: Row, transaction: UUID) -> Line:
        for cell in row.cells:
            if any(map(_PART_OF_AN_ID.search, cell.splitlines()[1:])):
                raise Unreadable(
                    f"Line {row.number} has a cell that runs over several lines and holds another transaction: "
                    f'{quote(cell)}. Remove the stray " that begins it, or the line break.'
                )
        text = self._table.cell(row, AMOUNT)
        with naming_the_line(row.number):
            amount = parse_amount(text)
        if amount and amount.decimal_mark:
            self._decimal_marks.add(amount.decimal_mark)
        currency = self._table.cell(row, CURRENCY) or self._heading_currency
        self._lines_without_currency += not (currency or (amount and amount.unit))
        return Line(row.number, transaction, text, currency)


@contextmanager
def open_statement(stream: IO[bytes], currency_codes: Collection[str]) -> Iterator[Statement]:
    """Open a statement of a brand that has these currencies. Raises `Unreadable`."""
    with open_sheets(stream, LIMITS, _is_heading) as sheets:
        yield Statement(HeadedTable(sheets, _COLUMNS), currency_codes)


@contextmanager
def naming_the_line(number: int) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise Unreadable(f"Line {number}: {error}") from None


def _is_heading(cell: str) -> bool:
    return any(column.places_in([cell]) for column in _COLUMNS)


def _is_note_or_total(row: Row) -> bool:
    if any(map(_PART_OF_AN_ID.search, row.filled)):
        return False
    first_words = next((cell for cell in row.filled if cell[0].isalpha()), "")  # a date may come before them
    return len(row.filled) == 1 or bool(_SUMMARY_LABEL.fullmatch(first_words))

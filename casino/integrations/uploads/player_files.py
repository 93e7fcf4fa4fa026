"""Reading a spreadsheet that has a row for each player. docs/spreadsheets.md describes the columns."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from difflib import get_close_matches
from functools import partial
from itertools import islice
from typing import IO, Any

from django.db.models.functions import Collate
from msgspec import Struct

from casino.core.days import day_of, last_second_of
from casino.core.documents import MAX_INTEGER, Unreadable, quote
from casino.core.refusals import Invalid, Underage
from casino.core.spreadsheets import open_sheets
from casino.core.spreadsheets.amounts import names_currency, parse_amount
from casino.core.spreadsheets.dates import DateOrder, moment_in, parse_date
from casino.core.spreadsheets.headings import Column, HeadedTable, letters_of
from casino.core.spreadsheets.sheets import Limits, Row, StoredNumber
from casino.integrations.uploads.outcomes import Remark
from casino.players.accounts import ADULT_AGE, EARLIEST_BIRTH, require_adult
from casino.players.models import FOR_GOOD, LONGEST_EXTERNAL_ID, Brand, Player
from ledger.currencies import Currency
from ledger.operations import ROOM_FOR_WINS

LIMITS = Limits(mebibytes=64, unpacked_mebibytes=64)
MOST_ROWS = 500_000
MOST_EXACT_DIGITS = 15  # of a number in a spreadsheet

_ID = Column("external_id", ("externalid", "(user|player|customer|account)id", "id"))
_BORN = Column("date_of_birth", ("dateofbirth", "dob|birthdate|birthday|born"))
_EXCLUDED = Column("excluded_until", ("excludeduntil", "selfexcludeduntil"), is_required=False)

_PERMANENT = ("permanent", "permanently", "forever")
_MADE_A_NUMBER = re.compile(r"[0-9](?:[.,][0-9]+)?E\+[0-9]{2}|[0-9]+\.0", re.IGNORECASE)
_FORMULA_FOR_TEXT = re.compile(r'="([^"]*)"')  # with which an export keeps leading zeros from Excel
_NO_VALUE = ("NULL", "null", "\\N", "NaN", "#N/A", "#REF!", "#VALUE!")
_HEADING_THAT_MATTERS = re.compile("exclu|cool(ing)?off|timeout|banned|blocked|suspend|balance|saldo|coins")
_BARRED = re.compile(r"(self.?)?exclu(ded|sion)|cool(ing)?.?off|banned|blocked|suspended|closed", re.IGNORECASE)


class PlayerRow(Struct, frozen=True, array_like=True):
    """This holds what one row of a spreadsheet says about a player. A campaign's row has only the external id."""

    number: int
    external_id: str
    date_of_birth: date | None = None
    excluded_until: datetime | None = None
    balances: dict[str, int] = {}  # in each currency's smallest unit, leaving out those of zero


@dataclass(slots=True)
class PlayerFile:
    """A file that has been read to its end. Its rows must not be applied if it has any problem."""

    rows: list[PlayerRow] = field(default_factory=list)
    problems: list[Remark] = field(default_factory=list)
    method: list[str] = field(default_factory=list)  # sentences that say what was used, and what was passed over


def named_in(rows: Sequence[PlayerRow], brand: Brand, *, lock: bool) -> dict[str, Player]:
    """Return the brand's players whom these rows name, by external id, with only the columns that an upload needs."""
    # The collation keeps PostgreSQL off the index by brand. Its statistics do not yet know that a new brand is large.
    of_brand = Player.objects.alias(slug=Collate("brand_id", "C")).filter(slug=brand.slug)
    named = of_brand.filter(external_id__any=[row.external_id for row in rows])
    named = named.only("external_id", "date_of_birth", "excluded_until", "status").order_by("id")
    return {each.external_id or "": each for each in (named.select_for_update(no_key=True) if lock else named)}


def read_ids(stream: IO[bytes]) -> PlayerFile:
    """Read a file for its external ids alone. Raise `Unreadable` if it is not such a table."""
    found = PlayerFile()
    with _open_table(stream, [_ID]) as table:
        for row in _rows_of_players(table, found):
            if (values := _read_cells(table, row, {_ID.name: _external_id}, found)) is not None:
                found.rows.append(PlayerRow(row.number, values[_ID.name]))
    return found


def read_players(stream: IO[bytes], brand: Brand, order: DateOrder | None, now: datetime) -> PlayerFile:
    """Read and check a file of players to import. Raise `Unreadable` if it is not such a table."""
    found, first_rows = PlayerFile(), dict[str, int]()
    balances = {_balance_column(brand, currency): currency for currency in brand.all_currencies}
    with _open_table(stream, [_ID, _BORN, _EXCLUDED, *balances]) as table:
        _refuse_misnamed_columns(table, [_EXCLUDED, *balances])
        balances = {column: currency for column, currency in balances.items() if column.name in table.places}
        mark = _decimal_mark(table, balances)
        readers: dict[str, Callable[[str], Any]] = {
            _ID.name: _external_id,
            _BORN.name: lambda cell: _date_of_birth(cell, order, day_of(now, UTC)),
            _EXCLUDED.name: lambda cell: _excluded_until(cell, order, brand, now),
            **{column.name: partial(_balance, brand, currency, mark) for column, currency in balances.items()},
        }
        for row in _rows_of_players(table, found):
            found.problems.extend(_bars_passed_over(table, row))
            values, external_id = _read_cells(table, row, readers, found), _as_text(table.cell(row, _ID.name))
            if external_id and (first := first_rows.setdefault(external_id, row.number)) != row.number:
                found.problems.append(Remark(row.number, f"external_id: {quote(external_id)} is also in row {first}."))
            elif values is not None:
                amounts = {each.code: values[column.name] for column, each in balances.items() if values[column.name]}
                player = PlayerRow(row.number, values[_ID.name], values[_BORN.name], values[_EXCLUDED.name], amounts)
                found.rows.append(player)
    return found


@contextmanager
def _open_table(stream: IO[bytes], columns: Sequence[Column]) -> Iterator[HeadedTable]:
    with open_sheets(stream, LIMITS, lambda cell: any(each.places_in([cell]) for each in columns)) as sheets:
        yield HeadedTable(sheets, columns)


def _rows_of_players(table: HeadedTable, found: PlayerFile) -> Iterator[Row]:
    """Yield each row below the header. At the end, record in `found` how the table was read."""
    count, numeric_ids, heading = 0, 0, table.cell(table.header, _ID.name)

    def count_row() -> None:
        nonlocal count
        if (count := count + 1) > MOST_ROWS:
            raise Unreadable(f"It may have at most {MOST_ROWS:,} players. Split it into several files.")

    def note_ragged(row: Row, problem: str) -> None:
        count_row()
        found.problems.append(Remark(row.number, problem))

    for row in table.rows(on_ragged=note_ragged):
        cell = table.cell(row, _ID.name)
        if row.number < table.header.number or (cell.casefold() == heading.casefold() and table.repeats_header(row)):
            table.pass_over(row)
            continue
        count_row()
        numeric_ids += isinstance(cell, StoredNumber)
        yield row
    if not count:
        raise Unreadable("It has no row below its header.")
    found.method = table.describe()
    if numeric_ids:
        found.method.append(
            f"Ids that the workbook holds as numbers, and so without any leading zeros: {numeric_ids:,}. "
            "If yours have such zeros, format the column as text, and fill it in again."
        )


def _read_cells(
    table: HeadedTable, row: Row, readers: dict[str, Callable[[str], Any]], found: PlayerFile
) -> dict[str, Any] | None:
    """Return each column's value in the row. If any cell has a problem, record them all and return None."""
    values = {}
    for name, read in readers.items():
        try:
            values[name] = read(table.cell(row, name))
        except Unreadable as error:
            found.problems.append(Remark(row.number, f"{name}: {error}"))
    return values if len(values) == len(readers) else None


def _balance_column(brand: Brand, currency: Currency) -> Column:
    code = currency.code.lower()
    spellings = (f"balance{code}", f"balancein{code}|{code}balance", *["balance"] * (len(brand.currencies) == 1))
    return Column(f"balance_{currency.code}", spellings, is_required=False, keeps_brackets=True)


def _refuse_misnamed_columns(table: HeadedTable, optional: Sequence[Column]) -> None:
    """Refuse a column that seems to hold exclusions or balances, which would be lost if it were passed over."""
    names = [column.name for column in optional]
    codes = [letters_of(name.removeprefix("balance_")) for name in names[1:]]
    for heading in table.unused_headings():
        letters = letters_of(heading, keeps_brackets=True)
        is_near = get_close_matches(letters, list(map(letters_of, names)), cutoff=0.75)
        if is_near or letters in codes or _HEADING_THAT_MATTERS.search(letters):
            raise Unreadable(
                f"The column {quote(heading)} would not be imported. This brand's columns are {', '.join(names)}. "
                "Rename it to one of those, or remove it."
            )


def _bars_passed_over(table: HeadedTable, row: Row) -> Iterator[Remark]:
    """Yield a problem if a column that is not imported, such as a status, says that the player must not play."""
    for place, cell in enumerate(row.cells):
        if _BARRED.fullmatch(cell) and place not in table.places.values() and not table.cell(row, _EXCLUDED.name):
            yield Remark(
                row.number,
                f"Column {place + 1} says {quote(cell)}, but is not imported, so this player would be free to play. "
                f"Give a day or the word permanent under {_EXCLUDED.name}, or leave the row out.",
            )


def _decimal_mark(table: HeadedTable, balances: dict[Column, Currency]) -> str | None:
    """Return the decimal mark that the file's amounts show it to use, if they show exactly one.

    An amount such as 12.50 shows it. Failing that, 1,500 does in a currency that cannot hold one and a half.
    """
    shown, implied = set[str](), set[str]()
    for row in islice(table.rows(on_ragged=lambda *_: None), MOST_ROWS) if balances else ():
        for column, currency in balances.items():
            with suppress(Unreadable):
                if not (cell := table.cell(row, column.name)).isdigit() and (amount := parse_amount(cell)):
                    whole = [mark for mark, value in amount.readings.items() if value == int(value)]
                    if amount.decimal_mark:
                        shown.add(amount.decimal_mark)
                    elif not currency.decimals and len(whole) == 1:
                        implied.update(whole)
    marks = shown or implied
    return marks.pop() if len(marks) == 1 else None


def _as_text(cell: str) -> str:
    return formula[1] if (formula := _FORMULA_FOR_TEXT.fullmatch(cell)) else cell


def _external_id(written: str) -> str:
    if not (cell := _as_text(written)):
        raise Unreadable("it is empty.")
    if cell in _NO_VALUE:
        raise Unreadable(f"{quote(cell)} is what an export writes where it has no value.")
    if cell[0] == "'" and cell[1:].isdigit():
        raise Unreadable(f"{quote(cell)} begins with the apostrophe that marks text in a spreadsheet. Remove it.")
    if len(cell) > LONGEST_EXTERNAL_ID:
        raise Unreadable(f"it may have at most {LONGEST_EXTERNAL_ID} characters.")
    if not cell.isprintable() and any(unicodedata.category(each) == "Cc" for each in cell):
        raise Unreadable(f"{quote(cell)} holds a line break or another control character.")
    if "\ufffd" in cell:
        raise Unreadable(f"{quote(cell)} has a character that could not be read. Save the file as CSV in UTF-8.")
    is_inexact = isinstance(cell, StoredNumber) and not (cell.isdigit() and len(cell) <= MOST_EXACT_DIGITS)
    if is_inexact or _MADE_A_NUMBER.fullmatch(cell):
        raise Unreadable(
            f"a spreadsheet has turned {quote(cell)} into a number, which may have changed it. "
            "Format the column as text, and fill it in again."
        )
    return str(cell)


def _date_of_birth(cell: str, order: DateOrder | None, today: date) -> date:
    if not cell:
        raise Unreadable("it is empty.")
    try:
        require_adult(born := parse_date(cell, order), today)
    except Underage:
        raise Unreadable(f"someone born on {quote(cell)} is under {ADULT_AGE}.") from None
    except Invalid:
        raise Unreadable(f"it must be from {EARLIEST_BIRTH} to today, not {quote(cell)}.") from None
    return born


def _excluded_until(cell: str, order: DateOrder | None, brand: Brand, now: datetime) -> datetime | None:
    """Return the end of the named day in the brand's time zone, or None if the player is not excluded now."""
    if not cell:
        return None
    if cell.casefold() in _PERMANENT:
        return FOR_GOOD
    if not any(map(str.isdigit, cell)):
        raise Unreadable(f"it must be a date, the word permanent, or empty, not {quote(cell)}.")
    if (day := parse_date(cell, order)).year == FOR_GOOD.year:
        return FOR_GOOD
    if day < EARLIEST_BIRTH:
        raise Unreadable(f"{quote(cell)} is too long ago to be right.")
    until = last_second_of(day, brand.zone)
    until = max(until, moment_in(cell, day) or until)  # A time in another zone can lie beyond the brand's day.
    return until if until > now else None


def _balance(brand: Brand, currency: Currency, decimal_mark: str | None, cell: str) -> int:
    if not (written := parse_amount(cell)):
        return 0
    if written.is_negative:
        raise Unreadable(f"{quote(cell)} is below zero.")
    if written.unit and not names_currency(written.unit, currency.code):
        raise Unreadable(f"{quote(cell)} is not an amount in {currency.code}.")
    if not decimal_mark and len(readings := set(written.readings.values())) > 1:
        raise Unreadable(
            f"{quote(cell)} could be {min(readings).normalize():f} or {max(readings):f}. "
            "Save the amounts with no thousands separator, or as .xlsx."
        )
    amount = currency.in_smallest_units(written.value(currency.decimals, decimal_mark))
    if amount is None:
        raise Unreadable(
            f"{quote(cell)} has more decimals than {currency.code}, which has {currency.decimals or 'none'}."
        )
    if amount > MAX_INTEGER - ROOM_FOR_WINS:
        raise Unreadable(f"it may be at most {currency.in_words(MAX_INTEGER - ROOM_FOR_WINS)}.")
    if amount and brand.has_wallet:
        raise Unreadable("this brand's own wallet keeps its balances, so none can be imported.")
    return amount

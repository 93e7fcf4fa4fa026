"""Reading an operator's statement: a CSV file with a line for each transaction that its wallet applied."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from uuid import UUID

from casino.core.documents import Unreadable, quote
from casino.core.ids import parse_id

MOST_MEBIBYTES = 64
HEADER_WITHIN = 30  # lines

_COLUMNS = {
    "transaction_uuid": ("transactionuuid", "transactionid", "transaction", "txid", "txnid", "uuid"),
    "amount": ("amount",),
    "currency": ("currency", "currencycode"),
}
_GROUPED = r"[0-9]{1,3}(?:[%s '’\u00a0\u202f][0-9]{3})+|[0-9]+"


@dataclass(frozen=True, slots=True)
class Line:
    number: int
    transaction: UUID
    amount: Decimal | None  # without its sign
    currency: str  # empty if the statement does not say


def read(raw: bytes, *, has_decimals: bool) -> list[Line]:
    """Columns that it does not need, such as dates and names, are not read at all."""
    if len(raw) > MOST_MEBIBYTES << 20:
        raise Unreadable(f"It may have at most {MOST_MEBIBYTES} MiB. Split it by day.")
    text = raw.decode(json.detect_encoding(raw), "replace")
    try:
        for separator in ",;\t|":
            rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
            for _, row in zip(range(HEADER_WITHIN), rows, strict=False):
                if places := _places(row):
                    return list(_lines(((rows.line_num, each) for each in rows), places, len(row), has_decimals))
    except csv.Error as error:
        raise Unreadable(f"It is not CSV: {error}.") from None
    raise Unreadable(
        "No line near its top names the columns transaction_uuid and amount. Save it as CSV, with a header."
    )


def _places(header: list[str]) -> dict[str, int] | None:
    names = [re.sub(r"\(.*?\)|[^a-z]", "", cell.lower()) for cell in header]
    places = {}
    for column, spellings in _COLUMNS.items():
        if found := next((each for each in spellings if each in names), None):
            if names.count(found) > 1:
                raise Unreadable(f"Two columns are called {column}.")
            places[column] = names.index(found)
    return places if {"transaction_uuid", "amount"} <= places.keys() else None


def _lines(
    rows: Iterator[tuple[int, list[str]]], places: dict[str, int], width: int, has_decimals: bool
) -> Iterator[Line]:
    for number, row in rows:
        cells = {column: "".join(row[place : place + 1]).strip() for column, place in places.items()}
        if not (transaction := parse_id(cells["transaction_uuid"])):
            is_aside = sum(bool(cell.strip()) for cell in row) <= 1 or row[0].strip().lower().startswith(
                ("total", "sum")
            )
            if (is_aside and not re.search("[0-9a-f]{8}-[0-9a-f]{4}", str(row).lower())) or _places(row):
                continue  # an empty line, a note, a total, or the header again
            raise Unreadable(f"Line {number}: {quote(cells['transaction_uuid'])} is not a transaction_uuid.")
        if any(cell.strip() for cell in row[width:]):
            raise Unreadable(
                f"Line {number} has more cells than the header. Put quotes around a cell with a separator."
            )
        yield Line(
            number, transaction, _amount(cells["amount"], number, has_decimals), cells.get("currency", "").upper()
        )


def _amount(cell: str, number: int, has_decimals: bool) -> Decimal | None:
    if not (text := cell.strip("+-−()").strip()):
        return None
    if re.fullmatch(r"[0-9](?:[.,][0-9]{1,20})?[Ee][+-]?[0-9]{1,2}", text):  # as a spreadsheet writes a large number
        return Decimal(text.replace(",", "."))
    readings = set()
    for mark, grouper in (".,", ",."):
        if match := re.fullmatch(f"({_GROUPED % grouper})(?:[{mark}]([0-9]{{1,9}}))?", text[:60]):
            if re.match("0[^0-9]", match[1]):
                continue  # nobody groups thousands behind a zero
            reading = Decimal(f"{re.sub('[^0-9]', '', match[1])}.{match[2] or 0}")
            if has_decimals or (reading == int(reading) and len(match[2] or "") != 3):
                readings.add(reading)
    if len(readings) == 1:
        return readings.pop()
    if readings:
        raise Unreadable(
            f"Line {number}: {quote(cell)} could be read in two ways. "
            "Save amounts with no thousands separator, and not with three decimals."
        )
    wanted = "a number" if has_decimals else "a whole number. If amounts are in whole units, such as 1.50, say so"
    raise Unreadable(f"Line {number}: the amount {quote(cell)} is not {wanted}.")

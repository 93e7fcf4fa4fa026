"""Amounts of money as people and spreadsheets write them: 1,100.50, 1.100,50, €1.10 or 1,10,000."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from decimal import Context, Decimal, InvalidOperation
from functools import cache, lru_cache

from babel import Locale, UnknownLocaleError
from babel.numbers import NumberFormatError, get_currency_symbol, list_currencies, parse_decimal

from casino.core.documents import Unreadable, quote
from casino.core.spreadsheets.sheets import StoredNumber

POINT, COMMA = ".", ","
MOST_CHARACTERS = 60

_FLOAT_PRECISION = Context(prec=15)  # the digits that a spreadsheet's binary numbers hold for sure

# For each decimal mark: the mark that goes with it between thousands, and the locales whose grouping is accepted.
_NOTATIONS = {POINT: (COMMA, ("en_US", "en_IN")), COMMA: (POINT, ("de_DE",))}
_OTHER_GROUP_MARKS = re.compile(r"[\s'’]")
_AMOUNT = re.compile(
    r"(?P<before>[^0-9]*?)"
    r"(?P<digits>(?:(?<![^\W\d])[.,])?[0-9](?:[0-9.,\s'’]*[0-9])?)"  # the dot of a sign such as kr. is no decimal point
    r"(?P<exponent>[Ee][+-]?[0-9]{1,2})?(?P<after>[^0-9]*)"
)
_CENTS = re.compile(r"[0-9]+([.,])[0-9]{1,2}")  # No locale groups digits like this, so its mark is the decimal one.
_NEGATIVE = re.compile(r"(?<![0-9][Ee])[-−–]|\(|\bDR\b")
_SIGNS = re.compile(r"[-+−–()'\s]|\b(?:CR|DR)\b")


@dataclass(frozen=True, slots=True)
class WrittenAmount:
    """An amount without its sign. Some, such as 1.500, have one value with a decimal point and another with a comma."""

    text: str
    readings: dict[str, Decimal]  # by decimal mark
    unit: str  # whatever stands beside the number, such as € or USD
    is_scientific: bool = False

    @property
    def decimal_mark(self) -> str | None:
        """The decimal mark that this amount shows its file to use, if it can be read with only one."""
        return next(iter(self.readings)) if len(self.readings) == 1 else None

    @property
    def is_negative(self) -> bool:
        """Whether it was written with a minus, in brackets, or as a debit."""
        return any(self.readings.values()) and bool(_NEGATIVE.search(unicodedata.normalize("NFKC", self.text)))

    def value(self, decimals: int, file_mark: str | None) -> Decimal:
        """Return the value, given the decimals of its unit, and the decimal mark of the file's other amounts."""
        values = set(self.readings.values())
        if len(values) == 1:
            value = values.pop()
        elif file_mark:
            value = self.readings[file_mark]
        elif decimals == 0:
            value = max(values)
        elif decimals == 3:
            value = min(values)
        else:
            raise Unreadable(
                f"the amount {quote(self.text)} could be read in two ways, as {min(values).normalize():f} or as "
                f"{max(values):f}. Save amounts with no thousands separator and {decimals} decimals, or as .xlsx."
            )
        _, digits, exponent = value.as_tuple()
        written_decimals = -int(exponent)
        if self.is_scientific and written_decimals < decimals:
            raise Unreadable(
                f"the amount {quote(self.text)} has lost its last digits, as when Excel saves a long number. Use the "
                "file as it was exported, or format the column as a number before you save it."
            )
        if written_decimals > decimals and len(digits) > _FLOAT_PRECISION.prec > value.adjusted() + decimals:
            return _FLOAT_PRECISION.plus(value)  # 1.1000000000000001 is the nearest binary number to 1.1
        return value


@lru_cache(maxsize=4096, typed=True)
def parse_amount(cell: str) -> WrittenAmount | None:
    """Return the cell's amount, or None if the cell is empty or a dash. Raise `Unreadable` if it is not a number."""
    if not _SIGNS.sub("", cell):
        return None
    parts = _AMOUNT.fullmatch(unicodedata.normalize("NFKC", cell)) if len(cell) <= MOST_CHARACTERS else None
    if parts:
        digits, exponent = parts["digits"], parts["exponent"] or ""
        if isinstance(cell, StoredNumber) or digits.isdigit():
            readings = dict.fromkeys(_NOTATIONS, Decimal(digits + exponent))
        else:
            readings = _readings(digits, exponent)
        unit = _SIGNS.sub("", parts["before"] + parts["after"])
        if readings and _is_unit(unit):
            return WrittenAmount(cell, readings, unit, is_scientific=bool(exponent))
    raise Unreadable(f"the amount {quote(cell)} is not a number.")


def _is_unit(text: str) -> bool:
    """Return whether the text has only what a currency's code or sign may have. An error such as #DIV/0! has more."""
    return all(each.isalpha() or each == "." or unicodedata.category(each) == "Sc" for each in text)


def _readings(digits: str, exponent: str) -> dict[str, Decimal]:
    """Return the value that the digits have with each decimal mark that they can be read with."""
    if cents := _CENTS.fullmatch(digits):  # Most amounts are so, and Babel takes far longer over them.
        return {cents[1]: Decimal(digits.replace(COMMA, POINT) + exponent)}
    readings = {}
    for mark, (group_mark, locales) in _NOTATIONS.items():
        if group_mark in digits and (_OTHER_GROUP_MARKS.search(digits) or exponent):
            continue
        for locale in locales:
            with suppress(NumberFormatError, InvalidOperation):  # the second is for more digits than a Decimal holds
                value = parse_decimal(_OTHER_GROUP_MARKS.sub(group_mark, digits), locale, strict=True)
                readings[mark] = Decimal(f"{value:f}{exponent}")
                break
    return readings


def is_iso_currency(code: str) -> bool:
    return code in _iso_currencies()


@lru_cache(maxsize=1024)
def names_currency(unit: str, code: str) -> bool:
    """Return whether a code or a sign, such as USD, $ or US$, can stand for the currency with this code."""
    if unicodedata.normalize("NFKC", unit).upper().rstrip(".") == code:
        return True
    if not is_iso_currency(code):
        return unit in ("$", "€", "£", "¥", "R$", "¤")  # a virtual currency has no sign, and is shown with any
    signs = {get_currency_symbol(code, locale) for locale in ("en_US", "en_001")}
    with suppress(UnknownLocaleError, ValueError):
        signs.add(get_currency_symbol(code, Locale.parse(f"und_{code[:2]}")))  # the code begins with its country's
    return unit.rstrip(".") in {sign.rstrip(".") for sign in signs}


@cache
def _iso_currencies() -> frozenset[str]:
    return frozenset(list_currencies())

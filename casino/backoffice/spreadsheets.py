"""Spreadsheets in the admin: the field that takes one, and CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import Any
from uuid import UUID

from django import forms

from casino.core.files import MOST_UPLOAD_MEBIBYTES

ROWS_AT_A_TIME = 500

_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")  # and their full-width twins


class SpreadsheetField(forms.FileField):
    def validate(self, value: Any) -> None:
        super().validate(value)
        if value.size > MOST_UPLOAD_MEBIBYTES << 20:
            raise forms.ValidationError(
                f"It may have at most {MOST_UPLOAD_MEBIBYTES} MiB here. Split it, or use the command line."
            )


def as_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    yield "\ufeff".encode()  # without it, Excel takes UTF-8 for the local code page
    lines = chain([columns], rows)
    while part := list(islice(lines, ROWS_AT_A_TIME)):
        text = io.StringIO()
        # All text is quoted, so that a spreadsheet that splits at semicolons cannot start a cell inside it.
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in part)
        yield text.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, str) and (value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r", "\n"))):
        return f"'{value}"
    return str(value) if isinstance(value, UUID) else value

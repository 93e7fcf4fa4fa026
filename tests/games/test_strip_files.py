"""Reel strips from spreadsheets, as designers save and type them."""

import io
import zipfile

import openpyxl
import pytest

from casino.core.documents import Unreadable
from games.rules import strips
from tests.support.reels import as_columns, machine

STRIPS = machine()["strips"]
COLUMNS = as_columns(STRIPS, ",")


def workbook_of(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name, text in sheets.items():
        sheet = book.create_sheet(name.replace("_", " "))
        for line in text.splitlines():
            sheet.append(line.split(","))
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    "saved",
    [
        as_columns(STRIPS).encode(),
        as_columns(STRIPS, ";").replace("\n", "\r\n").encode("utf-8-sig"),
        f"Reel 1\tReel 2\n{as_columns(STRIPS)}".encode("utf-16"),
        f"Our strips\n\nR1,R2,R3,R4,R5\n{COLUMNS.upper()}\n,,,,\n".encode(),
        COLUMNS.replace(",", " , ").replace("\n", "\n\n").encode(),
        "".join(f",{stop},{line},note\n" for stop, line in enumerate(COLUMNS.splitlines())).encode(),
        workbook_of(Pays="a,5\nb,4", Reels=f"Reel 1,Reel 2\n{COLUMNS}"),
        workbook_of(Other=COLUMNS.replace("a", "b"), Base_strips=COLUMNS),
    ],
    ids=range(8),
)
def test_strips_are_read_however_they_were_saved(saved):
    assert strips.load(machine(strips=None), "base", saved)[0]["strips"] == STRIPS


def test_symbols_that_are_numbers_are_told_from_the_numbers_of_stops():
    document = machine(symbols=[{"id": str(number), "pays": {}} for number in range(1, 5)])
    assert strips.load(document, "base", b"Stop,A,B,C\n1,4,2,1\n2,4,1,3\n3,2,2,2")[0]["strips"][0] == ["4", "4", "2"]
    for saved in (b"Base game\n1,2,3\n4,4,4", b"Length,2,2,2\n,4,4,4\n,1,3,4"):
        with pytest.raises(Unreadable, match="could be a heading"):
            strips.load(document, "base", saved)


def bomb():
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 2**24)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"", "needs a column for each reel"),
        (b"b,a,a\na,wilde,a", 'Row 2, column 2: the rules have no symbol "wilde". Did you mean "wild"'),
        (b"b,a,a\na,,a\na,a,a", "Row 2, column 2 is empty"),
        (b"A,B,C\na,a,a", "Row 1 could be a heading"),
        (b"b,a,a\n" * 201, "over 200 stops"),
        (b"a" * (2**20 + 1), "at most 1 MiB"),
        (b"PK\3\4 broken", "not a workbook"),
        (bomb(), "Unpacked, it may have at most 10 MiB"),
        (workbook_of(One=COLUMNS, Two=COLUMNS), 'Call one "Base strips"'),
        (workbook_of(Free_strips=COLUMNS), 'Call one "Base strips"'),
        (b"none,a,none\nb,a,a", 'Row 1, column 1: the rules have no symbol "none"'),
        (b"b,5,a,1,a,2\nc,1,a,9,b,1", "Column 2 looks like weights"),
        (b"Reel 2,Reel 1,Reel 3\nb,a,a", "not in order"),
    ],
    ids=range(13),
)
def test_strips_that_cannot_be_read_name_the_cause(saved, cause):
    with pytest.raises(Unreadable, match=cause):
        strips.load(machine(), "base", saved)

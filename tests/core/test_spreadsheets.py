"""The reader of CSV files and workbooks, and of the amounts in them."""

import io
import zipfile
from datetime import date
from decimal import Decimal
from functools import partial
from random import Random

import openpyxl
import pytest
import xlsxwriter
from babel.numbers import format_currency

from casino.core.documents import Unreadable
from casino.core.spreadsheets import open_sheets, text_files
from casino.core.spreadsheets.amounts import names_currency, parse_amount
from casino.core.spreadsheets.sheets import Limits, StoredNumber
from tests.support.spreadsheets import FILES, saved_by_libreoffice, workbook_of


def rows_of(raw):
    with open_sheets(io.BytesIO(raw), Limits(1, 10), {"id", "name"}.__contains__) as sheets:
        return [tuple(row) for row in sheets[0].rows()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize(("separator", "line_end"), [(",", "\n"), (";", "\r\n"), ("\t", "\r"), ("|", "\n")])
def test_text_is_read_in_each_encoding_and_with_each_separator(encoding, separator, line_end):
    text = 'Players, all; of them\n\nid~name\n007~ Limão \n01/02/2027~"€1,10; ""£2"""\n~\n'
    assert rows_of(text.replace("~", separator).replace("\n", line_end).encode(encoding))[1:] == [
        (3, ["id", "name"]),
        (4, ["007", "Limão"]),
        (5, ["01/02/2027", '€1,10; "£2"']),
    ]


@pytest.mark.parametrize("name", ["€1,10", "★", "é", "🍒", "Вишня", "桜"])
def test_valid_utf_8_is_never_taken_for_another_encoding(name):
    raw = f"id;name\n019b0000-0000-7000-8000-000000000011;{name}\n".encode()
    assert rows_of(raw)[1][1][1] == name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_sample_of_a_long_file_does_not_end_inside_a_character(monkeypatch, encoding):
    for size in range(40, 50):
        monkeypatch.setattr(text_files, "SAMPLE_BYTES", size)
        assert rows_of(("id,name\n" + "1,桜桜桜\n" * 20).encode(encoding))[-1] == (21, ["1", "桜桜桜"])


def test_a_note_may_have_line_breaks_and_rows_keep_their_lines_numbers():
    assert rows_of(b'id,name,note\n1,a,"first, and\nsecond"\n2,b,5" wide')[1:] == [
        (2, ["1", "a", "first, and\nsecond"]),
        (4, ["2", "b", '5" wide']),
    ]


def test_a_workbooks_cells_are_text_and_keep_their_places():
    values = ["007", 7, 1.5, date(2027, 2, 1), True, 1e20]
    [(number, cells)] = rows_of(workbook_of(Players=[[], [], [None, *values]]))
    assert (number, cells) == (3, ["", "007", "7", "1.5", "2027-02-01", "TRUE", "1e+20"])
    assert [cell for cell in cells if isinstance(cell, StoredNumber)] == ["7", "1.5", "1e+20"]


def test_a_formulas_error_is_not_an_empty_cell():
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        book.add_worksheet().write_formula("A1", "=1/0", None, "#DIV/0!")
    assert rows_of(saved.getvalue()) == [(1, ["#DIV/0!"])]


def with_a_cell_at(address):
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        sheet = book.add_worksheet("Reels")
        sheet.write("A1", "id"), sheet.write(address, "stray")
    return saved.getvalue()


def zip_of(name, content):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return saved.getvalue()


REFUSED = {
    "too large": (b"a\n" * (2**19 + 1), "at most 1 MiB"),
    "a long line": (b"id,name\n" + b"," * 200_000, "Line 2 is longer than 100,000 characters"),
    "a picture": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "neither text nor a workbook"),
    "an unclosed quote": (b'id,name\n1,"a\n2,b\n', 'Line 2 has a " that is not closed'),
    "an unclosed quote in a long file": (b'id,name\n1,"a\n' + b"2,b\n" * 50_000, 'Line 2 has a " that is not closed'),
    "two stray quotes": (b'id,name\n1,"a\n2,b\n3,c"\n', "joins lines 2 to 4 into one row"),
    "a cut workbook": (workbook_of(One="id,name")[:2000], "not a workbook"),
    "a cut .xls": (saved_by_libreoffice("strips.xls")[0].read_bytes()[:3000], "not a workbook"),
    "another archive": (zip_of("statement.csv", "id,name"), "not a workbook"),
    "a zip bomb": (zip_of("xl/workbook.xml", " " * 2**24), "Unpacked, it may have at most 10 MiB"),
    "the last cell of all": (partial(with_a_cell_at, "XFD1048576"), 'too many cells, as far as its sheet "Reels"'),
    "a far cell that exhausts memory": (partial(with_a_cell_at, "CA1000000"), "too many cells"),
    "the same in .ods": ((FILES / "farthest-cell.ods").read_bytes(), "too many cells"),
    "a far cell that fits in memory": (partial(with_a_cell_at, "F1000000"), "may span 5,000,000"),
    **{file.name: (file.read_bytes(), "too many cells") for file in saved_by_libreoffice("far-away-cell")},
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(name):
    content, cause = REFUSED[name]
    raw = content() if callable(content) else content  # those that are slow to make are not made during collection
    with pytest.raises(Unreadable, match=cause):
        rows_of(raw)


@pytest.mark.parametrize(
    ("cell", "decimals", "file_mark", "value", "unit"),
    [
        ("€1.10", 2, None, "1.1", "€"),
        ("-R$ 1.234,50", 2, None, "1234.5", "R$"),
        ("(1 234,5 EUR)", 2, None, "1234.5", "EUR"),
        ("1'234.50 DR", 2, None, "1234.5", ""),
        ("1,10,000", 0, None, "110000", ""),
        ("1,10,000", 2, None, "110000", ""),
        ("1.1000000000000001", 2, None, "1.1", ""),
        ("0.30000000000000004", 2, None, "0.3", ""),
        ("12345678901234567.000", 2, None, "12345678901234567", ""),
        (".5", 2, None, "0.5", ""),
        ("0.500", 2, None, "0.5", ""),
        ("1.500", 3, None, "1.5", ""),
        ("1,500", 3, ".", "1500", ""),
        ("1.500", 0, None, "1500", ""),
        ("100.000", 0, ".", "100", ""),
        ("1.500", 2, ",", "1500", ""),
        ("1 500", 2, None, "1500", ""),
        (StoredNumber("1.234"), 2, ",", "1.234", ""),
        (StoredNumber("1e-05"), 5, None, "0.00001", ""),
        ("1.23457E+05", 0, None, "123457", ""),
        ("kr.50", 2, None, "50", "kr."),
        ("$.50", 2, None, "0.5", "$"),
        ("1.5k", 2, None, "1.5", "k"),
    ],
)
def test_an_amount_has_its_value_and_keeps_what_stands_beside_it(cell, decimals, file_mark, value, unit):
    amount = parse_amount(cell)
    assert (amount.value(decimals, file_mark), amount.unit) == (Decimal(value), unit)


@pytest.mark.parametrize(
    ("cell", "decimals", "cause"),
    [
        ("1.23457E+11", 0, "lost its last digits, as when Excel"),
        ("1,23457E+11", 2, "lost its last digits"),
        (StoredNumber("1.23456789012346e+17"), 0, "lost its last digits"),
        ("1.500", 2, "two ways, as 1.5 or as 1500"),
        *(
            (cell, 2, "is not a number")
            for cell in ("lots", "NaN", "#DIV/0!", "Err:502", "5%", "###", "1,2,3", "1.2.3", "1 5", "1_000")
        ),
        ("2027-01-31", 0, "is not a number"),
        ("1" + ",111" * 12, 0, "is not a number"),
        ("9" * 5000, 0, "is not a number"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_amount_in_doubt_is_refused(cell, decimals, cause):
    with pytest.raises(Unreadable, match=cause):
        parse_amount(cell).value(decimals, None)


@pytest.mark.parametrize(
    ("locale", "code"),
    [
        *(("en_US", "USD"), ("en_CA", "CAD"), ("en_IN", "INR"), ("pt_BR", "BRL"), ("de_DE", "EUR"), ("fr_FR", "EUR")),
        *(("en_AU", "AUD"), ("pl_PL", "PLN"), ("sv_SE", "SEK"), ("da_DK", "DKK"), ("nl_NL", "EUR"), ("es_MX", "MXN")),
    ],
)
def test_an_amount_in_a_countrys_own_style_is_read_back(locale, code):
    chance = Random(locale)
    for digits in range(1, 13):
        value = Decimal(chance.randrange(10**digits)) / 100
        amount = parse_amount(format_currency(-value, code, locale=locale))
        assert (amount.value(2, None), names_currency(amount.unit, code)) == (value, True), amount
        assert not names_currency(amount.unit, "GBP")


def test_a_formula_that_was_never_calculated_is_refused_and_not_read_as_an_empty_cell():
    book = openpyxl.Workbook()
    for row in (["id", "name"], [1, "a"], [2, "=B2"]):
        book.active.append(row)
    book.save(saved := io.BytesIO())
    with pytest.raises(Unreadable, match="Cell B3 has a formula that has never been calculated"):
        rows_of(saved.getvalue())

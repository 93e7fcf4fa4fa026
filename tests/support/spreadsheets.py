"""Spreadsheets for tests.

The files in `spreadsheet_files/libreoffice` were saved by LibreOffice Calc with `soffice --headless --convert-to`. Each
has the same statement or the same strips, in the format, locale, separator and encoding that its name gives.
"""

import io
from pathlib import Path

import xlsxwriter

FILES = Path(__file__).with_name("spreadsheet_files")


def saved_by_libreoffice(stem):
    files = sorted((FILES / "libreoffice").glob(f"{stem}*"))
    assert files
    return files


def workbook_of(**sheets):
    """Return an .xlsx file. Each sheet is CSV text, or a list of rows of values."""
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved, {"in_memory": True, "default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name.replace("_", " "))
            for number, row in enumerate(rows.splitlines() if isinstance(rows, str) else rows):
                sheet.write_row(number, 0, row.split(",") if isinstance(row, str) else row)
    return saved.getvalue()

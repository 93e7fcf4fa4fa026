"""The time and the peak memory of `casino wallet reconcile`, on the largest statements that it takes.

The books hold bets that were rolled back, made in SQL. The statement has a line for each bet and for each rollback, in
random order, and its lines are as short as they can be, so that there are as many as possible.
"""

import csv
from argparse import Namespace
from itertools import islice
from pathlib import Path

import xlsxwriter

from benchmarks.harness import crowd
from benchmarks.harness.costs import cost_of_command
from benchmarks.harness.report import say, target
from benchmarks.harness.system import System

BETS = 715_000  # whose statement has 60 MiB
WORKBOOK_LINES = 400_000  # which unpack to nearly the limit
MOST_BYTES = 300 * 10**6

# Bet number n has an id that ends in a zero, so its bet's transaction ends in 1, and its rollback's in 3.
BOOK_BETS = """
    INSERT INTO rounds_attempt (id, player_id, key, game, currency, stake, wallet_token, created_at, status)
    SELECT ('019b' || lpad(to_hex(n), 8, '0') || left(md5(n::text), 19) || '0')::uuid, %s, n, 'bingo', 'GC',
        100 + n %% 900, '', now(), 'rolled_back'
    FROM generate_series(1, %s) n
"""
STATEMENT = """
    COPY (
        SELECT left(id::text, 35) || ending AS transaction_uuid, '€' || stake AS amount
        FROM rounds_attempt, unnest(ARRAY['1', '3']) ending ORDER BY random()
    ) TO STDOUT (FORMAT csv, HEADER)
"""


def measure(system: System, options: Namespace) -> None:
    for brand in ("acme", "other"):
        crowd.with_wallet(brand, f"http://127.0.0.1:{system.port}/never-called")
    [player] = crowd.gather(1, "acme")
    statement, workbook = system.data / "statement.csv", system.data / "statement.xlsx"
    with system.sql() as database:
        database.execute(BOOK_BETS, [player, BETS])
        database.execute("ANALYZE rounds_attempt")
        with database.cursor().copy(STATEMENT) as parts, statement.open("wb") as file:
            file.writelines(parts)
    _save_top_as_workbook(statement, workbook)
    size = f"{statement.stat().st_size / 2**20:.0f} MiB"
    _reconcile(system, f"A statement of {size} that agrees", "acme", statement, differences="none")
    _reconcile(system, "The same, with every line a difference", "other", statement, differences=f"{2 * BETS:,}")
    _reconcile(system, "A workbook, with every line a difference", "other", workbook, differences=f"{WORKBOOK_LINES:,}")


def _save_top_as_workbook(statement: Path, workbook: Path) -> None:
    with statement.open(encoding="utf-8") as lines, xlsxwriter.Workbook(workbook, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate(islice(csv.reader(lines), WORKBOOK_LINES + 1)):
            sheet.write_row(number, 0, cells)


def _reconcile(system: System, name: str, brand: str, file: Path, *, differences: str) -> None:
    """Run the command, and report its time and its peak memory."""
    cost = cost_of_command(system, "wallet", "reconcile", brand, str(file), "--amounts=units")
    _, summary = cost.last_lines[-1]
    say(f"{name}: {cost.peak_bytes / 1e6:.0f} MB, {cost.seconds:.0f} s ({cost.cpu_seconds:.0f} s of CPU). {summary}")
    is_right = summary.endswith(f"Differences: {differences}.")
    target(f"{name}, in under {MOST_BYTES // 10**6} MB", met=is_right and cost.peak_bytes < MOST_BYTES)

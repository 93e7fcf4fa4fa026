"""The working notes of one reconciliation, kept in a temporary SQLite file.

A statement can have over a million lines in any order, and each can be a difference. On disk they can be grouped by
bet, and the differences sorted by line, in the same few megabytes whatever the statement's size.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from uuid import UUID

from casino.core.spreadsheets.sheets import StoredNumber
from casino.integrations.wallets.statements import Line

_SCHEMA = """
    CREATE TABLE lines (bet BLOB, number INTEGER, id BLOB, amount TEXT, is_stored_number INTEGER, currency TEXT);
    CREATE TABLE compared (bet BLOB PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE differences (round BLOB, id BLOB, line INTEGER, detail TEXT);
"""


@dataclass(frozen=True, slots=True)
class Difference:
    round: UUID | None
    transaction: UUID
    line: int | None
    detail: str

    def __str__(self) -> str:
        where = f"Line {self.line}" if self.line else "Not in the statement"
        of_round = f", of round {self.round}" if self.round else ""
        return f"{where}: transaction {self.transaction}{of_round}: {self.detail}"


class Worksheet:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")  # with no name, the file is private and is deleted as it closes
        self._database.executescript(_SCHEMA)
        self.line_count = self.bet_count = self.difference_count = 0

    def close(self) -> None:
        self._database.close()

    def add_lines(self, lines: Iterable[Line]) -> None:
        rows = (
            (_bet_key(key), number, key.bytes, str(amount), isinstance(amount, StoredNumber), str(currency))
            for number, key, amount, currency in lines
        )
        self.line_count += self._database.executemany("INSERT INTO lines VALUES (?, ?, ?, ?, ?, ?)", rows).rowcount

    def lines_by_bet(self) -> Iterator[list[Line]]:
        """Yield each bet's lines together, in the order of the bets' ids, which is the order in time."""
        rows = self._database.execute("SELECT * FROM lines ORDER BY bet, number")
        for _, rows_of_bet in groupby(rows, itemgetter(0)):
            yield [
                Line(number, UUID(bytes=key), StoredNumber(amount) if is_stored_number else amount, currency)
                for _, number, key, amount, is_stored_number, currency in rows_of_bet
            ]

    def was_compared(self, bet: UUID) -> bool:
        return bool(self._database.execute("SELECT 1 FROM compared WHERE bet = ?", [bet.bytes]).fetchone())

    def mark_compared(self, bet: UUID) -> None:
        self._database.execute("INSERT INTO compared VALUES (?)", [bet.bytes])
        self.bet_count += 1

    def add_difference(self, difference: Difference) -> None:
        round_id = difference.round.bytes if difference.round else None
        row = (round_id, difference.transaction.bytes, difference.line, difference.detail)
        self._database.execute("INSERT INTO differences VALUES (?, ?, ?, ?)", row)
        self.difference_count += 1

    def differences(self) -> Iterator[Difference]:
        """Yield the differences in the order of their lines, and then the transactions that the statement lacks."""
        rows = self._database.execute("SELECT * FROM differences ORDER BY line IS NULL, line, id")
        for round_id, key, line, detail in rows:
            yield Difference(UUID(bytes=round_id) if round_id else None, UUID(bytes=key), line, detail)


def _bet_key(transaction: UUID) -> bytes:
    """Return what the ids of one bet's transactions share: all but the two bits that `wire.transaction_id` changes."""
    return (transaction.int >> 2).to_bytes(16)

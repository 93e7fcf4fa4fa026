"""Writes a tiny slot machine in the format of Stake Engine's math SDK, so that there is something to import.

    python examples/books/write_books.py FOLDER

The machine has three reels of three symbols, and pays for the middle row. Its books are every result of that row, so
each mode's return can be worked out by hand. `bonus` plays ten winning boards, for the price of 50 base stakes.
"""

import json
import sys
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import zstandard

SYMBOLS = {"CHERRY": 3, "LEMON": 3, "BELL": 2, "STAR": 1, "SEVEN": 1}  # with each one's weight on a reel
THREE_PAY100 = {"CHERRY": 500, "LEMON": 500, "BELL": 2000, "STAR": 5000, "SEVEN": 10_000}
PAIR_PAY100 = 220  # for a pair on the first two reels, if the third reel differs


class Book(NamedTuple):
    id: int
    weight: int
    pay100: int
    events: list[dict[str, Any]]


def write_folder(folder: Path, modes: dict[str, tuple[float, Iterable[Book]]]) -> None:
    """Write `index.json`, and the two files of each mode. `modes` has each one's cost and books, by its name."""
    folder.mkdir(parents=True, exist_ok=True)
    listed = []
    for name, (cost, books) in modes.items():
        files = {"events": f"books_{name}.jsonl.zst", "weights": f"lookUpTable_{name}_0.csv"}
        listed.append({"name": name, "cost": cost, **files})
        with zstandard.open(folder / files["events"], "wt") as lines, (folder / files["weights"]).open("w") as rows:
            for book in books:
                lines.write(json.dumps({"id": book.id, "payoutMultiplier": book.pay100, "events": book.events}) + "\n")
                rows.write(f"{book.id},{book.weight},{book.pay100}\n")
    (folder / "index.json").write_text(json.dumps({"modes": listed}, indent=2))


def write_example(folder: Path) -> None:
    rows = product(SYMBOLS, repeat=3)
    base = [
        _book(number, SYMBOLS[row[0]] * SYMBOLS[row[1]] * SYMBOLS[row[2]], [row]) for number, row in enumerate(rows)
    ]
    pairs = [("BELL", "BELL", "STAR"), ("LEMON", "LEMON", "SEVEN"), ("STAR", "STAR", "CHERRY")] * 3
    weights = {"CHERRY": 15, "LEMON": 15, "BELL": 45, "STAR": 15, "SEVEN": 10}
    bonus = [_book(number, weight, [*pairs, [name] * 3]) for number, (name, weight) in enumerate(weights.items())]
    write_folder(folder, {"base": (1.0, base), "bonus": (50.0, bonus)})


def _book(number: int, weight: int, middle_rows: Sequence[Sequence[str]]) -> Book:
    events: list[dict[str, Any]] = []
    total, names = 0, list(SYMBOLS)
    for row in middle_rows:
        reels = [[{"name": names[(names.index(name) + shift) % len(names)]} for shift in (-1, 0, 1)] for name in row]
        total += THREE_PAY100[row[0]] if len(set(row)) == 1 else PAIR_PAY100 * (row[0] == row[1])
        events += [{"type": "reveal", "board": reels}, {"type": "setTotalWin", "amount": total}]
    events.append({"type": "finalWin", "amount": total})
    return Book(number, weight, total, [{"index": index, **event} for index, event in enumerate(events)])


if __name__ == "__main__":
    write_example(Path(sys.argv[1]))

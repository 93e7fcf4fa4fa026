"""What applying a spreadsheet's rows did, or would do."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from msgspec import Struct, field

BATCH_SIZE = 500  # rows in one transaction, which is short enough for the players whom it locks to go on betting

T = TypeVar("T")


class Remark(Struct, frozen=True, array_like=True):
    """A problem with a row, or the reason why a row was passed over."""

    row: int
    text: str
    external_id: str = ""

    def __str__(self) -> str:
        return f"Row {self.row}: {self.text}"


class Outcome(Struct):
    counts: dict[str, int] = field(default_factory=dict)  # each under a label for people, in the order of showing
    amounts: dict[str, int] = field(default_factory=dict)  # of the balances imported, by currency
    passed_over: list[Remark] = field(default_factory=list)

    def add(self, other: "Outcome") -> None:
        for sums, more in ((self.counts, other.counts), (self.amounts, other.amounts)):
            sums.update({name: sums.get(name, 0) + amount for name, amount in more.items()})
        self.passed_over += other.passed_over


def batches(rows: Sequence[T]) -> Iterator[Sequence[T]]:
    for start in range(0, len(rows), BATCH_SIZE):
        yield rows[start : start + BATCH_SIZE]

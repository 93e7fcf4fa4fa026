"""A bound on the work of pricing. It counts operations, not time, so a document gets one answer everywhere."""

from dataclasses import dataclass

from games.sdk import NoPrice

ONE_MINUTE = 40 * 10**9  # in units of about a nanosecond, with room for a slower core


class TooLarge(NoPrice):
    """Counting a figure exactly would take too long, or too much memory. The sheet simulates that figure instead."""


@dataclass
class Budget:
    left: int = ONE_MINUTE

    def require(self, units: int, what: str) -> None:
        if units > self.left:
            raise TooLarge(f"It is too large to count: {what}. Use shorter strips, or fewer rows, lines or wilds.")

    def spend(self, units: int, what: str) -> None:
        self.require(units, what)
        self.left -= units

"""The 75-ball bingo card, for any game that is played on it. A card lists its 25 cells row by row."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations
from math import comb

from games.sdk.stream import Stream

SIDE = 5
BINGO_BALLS = 75
FREE_CELL = 12
FREE_STAR = 0
"""What a card has in its centre, which is always marked."""

BINGO_LINES: tuple[tuple[int, ...], ...] = (
    *(tuple(range(row * SIDE, (row + 1) * SIDE)) for row in range(SIDE)),
    *(tuple(range(column, SIDE * SIDE, SIDE)) for column in range(SIDE)),
    (0, 6, 12, 18, 24),
    (4, 8, 12, 16, 20),
)
"""The cells of the five rows, the five columns and the two diagonals."""


def deal_bingo_card(stream: Stream) -> tuple[int, ...]:
    """Draw five numbers for each column from its own fifteen, and then put the free star in the centre."""
    span = BINGO_BALLS // SIDE
    columns = [stream.take(range(first, first + span), SIDE) for first in range(1, BINGO_BALLS, span)]
    card = [column[row] for row in range(SIDE) for column in columns]
    card[FREE_CELL] = FREE_STAR
    return tuple(card)


@cache
def bingo_line_chances(balls: int) -> tuple[Fraction, ...]:
    """Return the chance that a card has exactly 0, 1, … 12 complete lines after this many balls.

    It is exact, by inclusion and exclusion over the 4,096 sets of lines.
    """
    counts = range(len(BINGO_LINES) + 1)
    draws = [_draws_completing_sets(size, balls) for size in counts]
    exactly = (sum((-1) ** (size - n) * comb(size, n) * draws[size] for size in counts[n:]) for n in counts)
    return tuple(Fraction(ways, comb(BINGO_BALLS, balls)) for ways in exactly)


def _draws_completing_sets(size: int, balls: int) -> int:
    """Count, for every set of `size` lines, the draws that complete at least those lines."""
    needs = _sets_by_cells_needed(size).items()
    return sum(sets * comb(BINGO_BALLS - cells, balls - cells) for cells, sets in needs if cells <= balls)


@cache
def _sets_by_cells_needed(size: int) -> Counter[int]:
    return Counter(len(set().union(*lines) - {FREE_CELL}) for lines in combinations(BINGO_LINES, size))

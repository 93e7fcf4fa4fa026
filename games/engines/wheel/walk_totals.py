"""The exact distribution of a walk's prize, roll by roll. It loads NumPy, so only pricing imports it."""

from collections import Counter
from collections.abc import Iterable
from itertools import product

import numpy as np
from numpy.typing import NDArray

from games.engines.wheel.walk import FACES, Tax, Token, Walk
from games.sdk import NoPrice

MOST_HELD = 50_000_000  # counts at one time, which bounds the memory
MOST_WORK = 10**10  # counts added, for all a wheel's walks: well under a minute

Ways = NDArray[np.int64]
"""How many sequences of rolls give each total. All of them together number 36^10 at most, which fits."""


def totals_of(walks: Iterable[Walk]) -> dict[Walk, Counter[int]]:
    found, work = {}, 0
    for walk in dict.fromkeys(walks):
        going: dict[Token | None, Ways] = {Token(walk.rolls): np.ones(1, np.int64)}  # None once a walk is over
        for roll in range(1, walk.max_rolls + 1):
            held = sum(map(len, going.values()))
            if held > MOST_HELD or (work := work + (held + 2000 * len(going)) * FACES**2 // 2) > MOST_WORK:
                advice = "Use fewer rolls, smaller numbers, or more squares so that the factor doubles less often."
                raise NoPrice(f"A walk is too large to price in a minute. {advice}", ("spots",))
            going = _after_a_roll(walk, going, is_last=roll == walk.max_rolls)
        totals = np.flatnonzero(going[None])
        found[walk] = Counter(dict(zip(totals.tolist(), going[None][totals].tolist(), strict=True)))
    return found


def _after_a_roll(walk: Walk, going: dict[Token | None, Ways], *, is_last: bool) -> dict[Token | None, Ways]:
    after: dict[Token | None, Ways] = {None: going.pop(None) * FACES**2} if None in going else {}
    while going:
        token, ways = going.popitem()
        assert token
        moves = Counter(token.rolled(walk, *dice) for dice in product(range(1, FACES + 1), repeat=2))
        for (moved, change), rolls in moves.items():
            start, added = (0, _taxed(ways, change)) if isinstance(change, Tax) else (change, ways)
            key, end = None if is_last or not moved.rolls_left else moved, start + len(added)
            if len(held := after.get(key, ways[:0])) < end:
                held = after[key] = np.concatenate([held, np.zeros(end - len(held), np.int64)])
            held[start:end] += rolls * added
    return after


def _taxed(ways: Ways, tax: Tax) -> Ways:
    totals = np.arange(len(ways))
    left = totals - totals * tax.percent // 100  # which never skips a number
    return np.add.reduceat(ways, np.flatnonzero(np.diff(left, prepend=-1)))

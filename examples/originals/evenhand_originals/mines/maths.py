"""The exact figures."""

from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from math import comb
from typing import NamedTuple

from games.sdk import BetReturn, Sheet, TopAward, WorstPlay

from .rules import Rules


class Stop(NamedTuple):
    """The plan to cash out after so many safe tiles.

    Closed tiles are all alike, so every way to play is a mix of such plans, and lies between the best and the worst.
    """

    safe: int
    chance: Fraction
    pays: Fraction

    @property
    def rtp(self) -> Fraction:
        return self.chance * self.pays


def stops(rules: Rules, mines: int) -> list[Stop]:
    return [
        Stop(safe, Fraction(comb(rules.tiles - mines, safe), comb(rules.tiles, safe)), Fraction(pay100, 100))
        for safe, pay100 in rules.ladder(mines).items()
    ]


@lru_cache  # a simulation asks at every move
def best_stop(rules: Rules, mines: int) -> Stop:
    """The stop that loses least to rounding; of equals, the earliest."""
    return max(stops(rules, mines), key=lambda stop: stop.rtp)


def bet_return(rules: Rules, mines: int) -> BetReturn:
    best, every = best_stop(rules, mines), stops(rules, mines)
    return replace(
        BetReturn.of(str(mines), [(best.chance, best.pays), (1 - best.chance, Fraction(0))]),
        top_award=TopAward(every[-1].pays, every[-1].chance),
        mean_bonus=best.rtp,  # every round waits for its player, so one that waits is worth what any round is
        worst_play=WorstPlay(
            lowest_rtp=min(stop.rtp for stop in every),
            highest_mean_square=max(stop.chance * stop.pays**2 for stop in every),
        ),
    )


def sheet(rules: Rules) -> Sheet:
    return Sheet(bets=tuple(bet_return(rules, mines) for mines in rules.mine_counts), breakdowns=())


def most_paid(rules: Rules) -> Fraction:
    return Fraction(max(max(rules.ladder(mines).values()) for mines in rules.mine_counts), 100)


def first_mine_chances(rules: Rules) -> dict[str, Fraction]:
    return {f"Tile {tile + 1}": Fraction(1, rules.tiles) for tile in range(rules.tiles)}
